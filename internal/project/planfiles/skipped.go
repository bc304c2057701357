package planfiles

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/rules/ledger"
)

// SkipReason says why a place is passed over. The values are public.
type SkipReason string

// The reasons.
const (
	MissingRoot SkipReason = "missing_root"
	Subproject  SkipReason = "subproject"
	Unreadable  SkipReason = "unreadable"
	Link        SkipReason = "link"
	Limit       SkipReason = "limit"
)

// Skip is a place that may hold plans and that we pass over, with the way out.
type Skip struct {
	Path    string     `json:"path"` // absolute
	Reason  SkipReason `json:"reason"`
	Message string     `json:"message"`
	Hint    string     `json:"hint"`
	// Unlikely says that nothing points to a plan there.
	Unlikely bool `json:"-"`
}

// SkipMissing describes a root that is not there.
func SkipMissing(root string) Skip {
	return Skip{
		Path: root, Reason: MissingRoot,
		Message: "the root " + root + " is missing",
		Hint: "the daemon forgets it after " + ledger.ForgetAfterInWords +
			"; `planwatchd remove " + text.ShellWord(root) + "` does so now",
	}
}

func skipUnreadable(path string, err error) Skip {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return Skip{
		Path: path, Reason: Unreadable,
		Message: fmt.Sprintf("cannot read %s: %v", path, err),
		Hint:    "make it readable if plans are kept there",
	}
}

func skipLink(path, why string) Skip {
	return Skip{
		Path: path, Reason: Link,
		Message: path + " is a link " + why + ", so it is not followed",
		Hint:    "replace the link with what it leads to, or name a plan there with --plan",
	}
}

func skipNestedRoot(dir string) Skip {
	return Skip{
		Path: dir, Reason: Subproject,
		Message: dir + " has its own .git or " + plan.AndOrFile + ", so it is a project of its own",
		Hint:    "`planwatchd -C " + text.ShellWord(dir) + " list` shows its plans",
	}
}

func skipSubproject(dir string, plans []string) Skip {
	message := plans[0] + " is"
	if len(plans) > 1 {
		message = fmt.Sprintf("%s and %d more are", plans[0], len(plans)-1)
	}
	return Skip{
		Path: plans[0], Reason: Subproject,
		Message: message + " in a subproject, where plans are not looked for",
		Hint:    "`planwatchd add " + text.ShellWord(dir) + "` makes it a project of its own; or name the plan with --plan",
	}
}

// skips collects what one search passes over.
type skips []Skip

// add notes a skip, unless the same place or the same limit is noted already.
func (s *skips) add(skip Skip) {
	isSame := func(seen Skip) bool { return seen.Path == skip.Path || skip.Reason == Limit && seen.Hint == skip.Hint }
	if !slices.ContainsFunc(*s, isSame) {
		*s = append(*s, skip)
	}
}

// skipUnresolved notes why a path in the root cannot be resolved or read, unless it is simply not there.
func (s *scanner) skipUnresolved(path string, err error) {
	switch {
	case fault.Is(err, fault.OutsideRoot):
		s.Skipped.add(skipLink(s.Abs(s.firstLink(path)), "that leads out of the project"))
	case errors.Is(err, fs.ErrPermission):
		s.Skipped.add(skipUnreadable(s.Abs(path), err))
	}
}

// firstLink returns the link that is nearest to the root on a path, or else the path.
func (w Workspace) firstLink(path string) string {
	link := path
	for above := path; above != "."; above = filepath.Dir(above) {
		if _, err := os.Readlink(w.Abs(above)); err == nil {
			link = above
		}
	}
	return link
}

func (s *scanner) skipBeyondLimit(dir string) {
	s.Skipped.add(Skip{
		Path: s.Abs(dir), Reason: Limit,
		Message: fmt.Sprintf("only %d plan folders are read, so %s and those after it are not", maxPlanDirs, s.Abs(dir)),
		Hint:    "narrow `plan_dirs` in the config, or name a plan there with --plan",
	})
}

// addIfLinkToFolder notes an entry of dir that looks like a folder, and that a walk does not enter.
func (s *skips) addIfLinkToFolder(dir string, e fs.DirEntry) {
	if e.Type()&fs.ModeSymlink != 0 && isDir(filepath.Join(dir, e.Name())) {
		s.add(skipLink(filepath.Join(dir, e.Name()), "to a folder"))
	}
}

// skipUnlisted notes a folder that the search could not read. One on the way to a tool's place may well hold plans.
func (s *placeSearch) skipUnlisted(dir string, err error) {
	skip := skipUnreadable(s.Abs(dir), err)
	_, onTheWay := s.changed[dir]
	skip.Unlikely = !onTheWay && !slices.ContainsFunc(format.OthersFolders(), func(pattern string) bool {
		return Within(filepath.Base(dir), pattern)
	})
	s.Skipped.add(skip)
}

func (s *placeSearch) skipPackages(first string) {
	s.Skipped.add(Skip{
		Path: s.Abs(first), Reason: Limit, Unlikely: true,
		Message: fmt.Sprintf("only %d folders are searched for subprojects' plans, so %s and those after it are not",
			maxPackages, s.Abs(first)),
		Hint: "`planwatchd add DIR` makes a subproject a project of its own; or name the plan with --plan",
	})
}

func (s *placeSearch) skipPlaceFolders(first string) {
	s.Skipped.add(Skip{
		Path: s.Abs(first), Reason: Limit,
		Message: fmt.Sprintf("only %d folders of other tools are read, so %s and those after it are not",
			maxPlaceFolders, s.Abs(first)),
		Hint: "move finished work out of the tool's folder, or name the plan with --plan",
	})
}

func (s *placeSearch) skipOlderFiles(older []Entry) {
	newest := s.Abs(older[0].Path)
	s.Skipped.add(Skip{
		Path: newest, Reason: Limit,
		Message: fmt.Sprintf("only the %d last saved files of other tools are read, which leaves out %d, from %s back",
			maxOthers, len(older), newest),
		Hint: "name an older plan with --plan",
	})
}

// FindSkipped names the places in the root whose plans are passed over. from is the caller's folder, or "".
// isKnown tells the absolute paths that need no mention: a plan that has been named, or a root that has been added.
func (w Workspace) FindSkipped(from string, isKnown func(path string) bool) []Skip {
	scan, err := w.scan(nil, nil)
	if err != nil {
		return nil // whoever reads the plans reports that
	}
	search := w.newPlaceSearch()
	packages := search.packages()
	if w.OtherPlans {
		search.run(packages)
	}
	found := scan.Skipped
	for _, dir := range slices.Concat(w.foldersDownTo(from), packages[1:]) {
		if !search.mayHoldOurs(dir) || w.inAddedRoot(dir, isKnown) {
			continue
		}
		if safefile.Exists(w.Abs(filepath.Join(dir, plan.AndOrFile))) {
			found.add(skipNestedRoot(w.Abs(dir)))
		} else if plans := w.unseenPlans(dir, scan.Files, isKnown); len(plans) > 0 {
			found.add(skipSubproject(w.Abs(dir), plans))
		}
	}
	for _, skip := range search.Skipped {
		found.add(skip)
	}
	return slices.DeleteFunc(found, func(skip Skip) bool {
		target, _ := filepath.EvalSymlinks(skip.Path)
		return isKnown(skip.Path) || skip.Reason == Link && slices.Contains(scan.Dirs, target)
	})
}

// foldersDownTo returns the folders of the root on the way to an absolute path, which may lie deeper than any package.
func (w Workspace) foldersDownTo(path string) (dirs []string) {
	dir, err := w.Rel(path)
	for ; err == nil && dir != "."; dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	slices.Reverse(dirs)
	return dirs
}

func (w Workspace) inAddedRoot(dir string, isKnown func(path string) bool) bool {
	return slices.ContainsFunc(w.foldersDownTo(dir), func(above string) bool { return isKnown(w.Abs(above)) })
}

// mayHoldOurs reports whether a folder has a file with a plan's name or the way to a plan folder, and is no repository.
func (s *placeSearch) mayHoldOurs(dir string) bool {
	if s.InHistory(dir) || safefile.Exists(s.Abs(filepath.Join(dir, ".git"))) {
		return false
	}
	return s.Exists(filepath.Join(dir, plan.AndOrFile)) || slices.ContainsFunc(s.list(dir), func(e fs.DirEntry) bool {
		_, named := format.ByName(e.Name())
		return named || slices.ContainsFunc(s.PlanDirs, func(planDir string) bool { return Within(e.Name(), planDir) })
	})
}

// unseenPlans returns the absolute paths of the plans that a folder would have as a root, and that we have not seen.
func (w Workspace) unseenPlans(dir string, seen []*File, isKnown func(path string) bool) (paths []string) {
	subproject := Workspace{Root: w.Abs(dir), PlanDirs: w.PlanDirs}
	scan, _ := subproject.scan(nil, nil) // the search for packages names a folder that cannot be read
	for _, f := range scan.Files {
		path := subproject.Abs(f.Path)
		if !isKnown(path) && !slices.ContainsFunc(seen, func(s *File) bool { return s.target == f.target }) {
			paths = append(paths, path)
		}
	}
	return paths
}
