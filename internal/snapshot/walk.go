package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/git"
	"planwatchd/internal/lazyregexp"
)

// besidePlan matches the working files that safefile puts beside a plan while it writes it.
var besidePlan = lazyregexp.New(`.\.planwatchd-(swap|(tmp|kept)-[0-9a-f]{12})$`)

// A walker lists the paths of some views, without reading their content.
type walker struct {
	tree     *tree
	manifest *manifest
	cover    cover // all but the whole tree under today's rules
	// today applies today's rules, which the walk collects as it goes. It is nil if they are not asked for.
	today   *matcher
	indexes map[string]git.Index // by the repository's folder
}

// A region is a part of the tree in which one repository, or none, decides what is ignored.
type region struct {
	top      string
	hasRules bool     // false without a git that works
	tracked  []string // from top, sorted
	worktree string   // the other worktree that this is in, if any
}

func (r *region) tracks(path string) bool {
	rel := path[len(join(r.top, "")):]
	if _, ok := slices.BinarySearch(r.tracked, rel); ok {
		return true
	}
	i, _ := slices.BinarySearch(r.tracked, rel+"/")
	return i < len(r.tracked) && within(rel, r.tracked[i])
}

// walk lists own, for which it notes today's ignore rules, and the earlier views.
func (v *Vault) walk(ctx context.Context, t *tree, own view, earlier []view) (*walker, error) {
	w := &walker{
		tree:     t,
		manifest: &manifest{header: header{Taken: time.Now(), Skip: v.skip, Repositories: map[string]repository{}}},
		cover:    newCover(append([]view{{Named: own.Named}}, earlier...)...),
		indexes:  map[string]git.Index{},
	}
	if own.Whole {
		own.Rules = ignoreRules{map[string]git.Excludes{}, map[string]string{}, map[string]bool{}}
		w.today = newMatcher(own.Rules)
	}
	top, err := t.stat(".")
	if err == nil {
		err = w.visitFolder(ctx, top, &region{}, own.Whole)
	}
	w.manifest.Views = addViews([]view{own}, earlier...)
	return w, err
}

// visitFolder adds a folder and what it holds. IsToday says that today's rules include it.
func (w *walker) visitFolder(ctx context.Context, e entry, in *region, isToday bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var names []string
	d, err := w.tree.folder(e.Path)
	if err == nil {
		names, err = d.names()
	}
	e.Unread = errors.Is(err, fs.ErrPermission)
	if gone(err) {
		return nil
	} else if err != nil && !e.Unread {
		return fmt.Errorf("reading %s: %w", e.Path, err)
	}
	slices.Sort(names)
	if e.Path == "." || slices.Contains(names, ".git") {
		in = w.enterRepository(ctx, e.Path, in, isToday)
	}
	isToday = isToday && in.worktree == ""
	if isToday && in.hasRules && slices.Contains(names, ".gitignore") {
		w.readIgnoreFile(e.Path)
	}
	self := len(w.manifest.entries)
	w.manifest.entries = append(w.manifest.entries, e)
	for _, name := range names {
		if strings.HasPrefix(name, workingPrefix) {
			continue
		}
		count := len(w.manifest.entries)
		if err := w.visit(ctx, d, name, in, isToday); err != nil {
			return err
		}
		if len(w.manifest.entries) == count {
			w.manifest.entries[self].HoldsMore = true
		}
	}
	if isToday && in.top == e.Path {
		w.trackMissing(in, w.manifest.entries[self+1:])
	}
	return ctx.Err()
}

func (w *walker) visit(ctx context.Context, d directory, name string, in *region, isToday bool) error {
	if name == ".git" || strings.Contains(name, ".planwatchd-") && besidePlan.MatchString(name) {
		return nil
	}
	if !isToday && len(w.cover.wholes) == 0 && !w.cover.reaches(join(d.path, name), false) {
		return nil
	}
	e, err := d.stat(name)
	switch {
	case gone(err) || slices.Contains(w.manifest.Skip, e.Path):
		return nil
	case err != nil:
		return fmt.Errorf("reading %s: %w", e.Path, err)
	case e.Kind == absent || in.worktree != "" && !w.cover.namesPartOf(in.worktree, e.Path):
		return nil
	}
	if isToday && w.today.excludes(e.Path, e.Kind == folder) {
		isToday = in.tracks(e.Path)
		if isToday {
			w.today.track(e.Path)
		}
	}
	switch {
	case !isToday && !w.cover.reaches(e.Path, e.Kind == folder):
	case e.Kind == folder:
		return w.visitFolder(ctx, e, in, isToday)
	default:
		w.manifest.entries = append(w.manifest.entries, e)
	}
	return nil
}

func (w *walker) readIgnoreFile(dir string) {
	path := join(dir, ".gitignore")
	if e, _ := w.tree.stat(path); e.Kind != file || e.Stamp.Size > git.MaxExcludeFile {
		return
	}
	if f, _, err := w.tree.openFile(path); err == nil {
		defer f.Close()
		text, _ := io.ReadAll(f) // git, too, goes on without a file that it cannot read
		w.today.rules.Files[dir] = string(text)
	}
}

// trackMissing has the tracked files that are not on disk count too, should they come back.
func (w *walker) trackMissing(in *region, found []entry) {
	for _, rel := range in.tracked {
		path := join(in.top, rel)
		for len(found) > 0 && found[0].Path < path {
			found = found[1:]
		}
		// The two orders differ a little, which only has us test a few files that are there.
		if seen := len(found) > 0 && found[0].Path == path; !seen && w.today.excludes(path, false) {
			w.today.track(path)
		}
	}
}

// enterRepository notes the state of the repository at the root or in a folder with a .git, and returns its region.
func (w *walker) enterRepository(ctx context.Context, dir string, in *region, isToday bool) *region {
	repo := git.Repo{Dir: w.tree.abs(dir)}
	switch {
	case dir != "." && repo.IsLinkedWorktree():
		w.manifest.Worktrees = append(w.manifest.Worktrees, dir)
		return &region{worktree: dir}
	case in.worktree != "" || dir != "." && !repo.IsTop() || !isToday && !w.cover.inWhole(dir, true):
		return in
	}
	governed := repo.Governs(ctx)
	found := inspect(ctx, repo, governed)
	if governed {
		w.manifest.Repositories[dir] = repository{Head: found.head, Unread: found.err != nil}
	}
	if found.err != nil {
		found = inspection{err: found.err}
	} else if governed {
		w.indexes[dir] = found.index
	}
	in = &region{top: dir, hasRules: found.err == nil}
	if isToday {
		w.today.rules.Tops[dir] = found.excludes
		count := strings.Count(string(found.index), "\x00")
		in.tracked = make([]string, 0, count)
		w.manifest.entries = slices.Grow(w.manifest.entries, count+count/4)
		for path := range found.index.All {
			in.tracked = append(in.tracked, path)
		}
	}
	return in
}
