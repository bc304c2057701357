package workcopy

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/work/git"
)

// A scan is the checkout as it is now, with what git makes of each path.
type scan struct {
	*listing
	checkout folder
	// repos has the repositories by their top. That of "" is always there, if only with the user's ignore rules.
	repos      map[string]git.Description
	earlier    map[string]git.Description // the repos of the last scan
	tracked    map[string]bool            // files, and the folders that hold them
	rules      ignoreRules
	answers    answers
	leftBehind []LeftBehind
}

// Survey says what Sync would leave behind. It makes nothing.
func Survey(ctx context.Context, o Options) ([]LeftBehind, error) {
	c := Open(o)
	checkout, err := openFolder(c.Top())
	if err != nil {
		return nil, err
	}
	defer checkout.close()
	s, err := c.scan(ctx, checkout, &manifest{})
	if err != nil {
		return nil, c.explain(err)
	}
	in := &cursor{top: checkout}
	defer in.close()
	for _, e := range s.entries {
		f, name, err := in.at(e.Path)
		if err == nil && e.isFile() && errors.Is(unix.Faccessat(f.fd, name, unix.R_OK, 0), unix.EACCES) {
			s.leave(e, e.Status.onDisk, Unreadable)
		}
	}
	return s.sortedLeftBehind(), nil
}

// scan lists the checkout, without what stays behind. Previous spares it questions to git.
func (c *Copy) scan(ctx context.Context, checkout folder, previous *manifest) (*scan, error) {
	s := &scan{
		checkout: checkout,
		earlier:  c.learned.repos,
		answers:  c.learned.answers,
		repos:    map[string]git.Description{},
		rules:    ignoreRules{map[string]git.Excludes{}, map[string]string{}},
	}
	var gitErr, err error
	var asking sync.WaitGroup
	asking.Go(func() { gitErr = s.addTop(ctx) })
	s.listing, err = c.walk(ctx, checkout, false)
	asking.Wait()
	if err := errors.Join(err, gitErr); err != nil {
		return nil, err
	}
	if err := s.classify(ctx, previous); err != nil {
		return nil, err
	}
	for _, path := range s.unreadable {
		s.leftBehind = append(s.leftBehind, LeftBehind{Path: path, Why: Unreadable})
	}
	s.applyLimit(c.options.Limit)
	c.learned.repos = s.repos
	return s, nil
}

func (s *scan) addTop(ctx context.Context) (err error) {
	repo := git.Repo{Dir: s.checkout.path}
	var d git.Description
	if repo.IsTop() && !isHome(repo.Dir) {
		d, err = repo.Describe(ctx, s.earlier[""])
	} else {
		d.Excludes, err = repo.Excludes(ctx, false)
	}
	if isRefusal(ctx, err) {
		return fault.New(fault.Failed, "cannot copy %s, since git fails there: %v", text.Escape(repo.Dir), err).
			WithHint("run git status in that folder, and correct what it reports")
	}
	s.tracked = make(map[string]bool, len(d.Blobs))
	s.addRepo("", d)
	return err
}

// isRefusal reports whether git ran to its end and failed.
func isRefusal(ctx context.Context, err error) bool {
	_, exited := errors.AsType[*exec.ExitError](err)
	return exited && ctx.Err() == nil
}

func (s *scan) addRepo(top string, d git.Description) {
	s.repos[top] = d
	s.rules.Regions[top] = d.Excludes
	for path := range d.Index.All {
		for path = join(top, path); path != "" && !s.tracked[path]; path, _ = split(path) {
			s.tracked[path] = true
		}
	}
}

// addRules takes in a folder's repository and its ignore file. A repository that git refuses is a plain folder.
func (s *scan) addRules(ctx context.Context, dir *entry) error {
	if repo := (git.Repo{Dir: s.checkout.path + "/" + dir.Path}); dir != s.top && dir.hasGit && repo.IsTop() {
		d, err := repo.Describe(ctx, s.earlier[dir.Path])
		if err == nil {
			s.addRepo(dir.Path, d)
		} else if !isRefusal(ctx, err) {
			return err
		}
		for above := dir; above != s.top; above = above.parent {
			above.Tracked = s.tracked[above.Path]
		}
	}
	if slices.ContainsFunc(dir.children, isIgnoreFile) {
		s.rules.Files[dir.Path] = readRules(s.checkout, join(dir.Path, ignoreFile))
	}
	return nil
}

// classify finds what git tracks and ignores, one level at a time.
func (s *scan) classify(ctx context.Context, previous *manifest) error {
	m := newMatcher(s.rules, s.answers)
	defer m.close()
	sameRules := true
	for level := []*entry{s.top}; len(level) > 0; {
		var next, undecided []*entry
		for _, dir := range level {
			if dir.IgnoredAt == 0 {
				if err := s.addRules(ctx, dir); err != nil {
					return err
				}
				sameRules = sameRules && s.rules.sameAt(previous.Rules, dir.Path)
			}
			for _, e := range dir.children {
				if !s.decide(e, previous, sameRules) {
					undecided = append(undecided, e)
				}
				if e.isFolder() {
					next = append(next, e)
				}
			}
		}
		if err := m.mark(ctx, undecided); err != nil {
			return err
		}
		level = next
	}
	return nil
}

// decide classifies an entry if that needs no question to git.
func (s *scan) decide(e *entry, previous *manifest, sameRules bool) bool {
	e.Tracked = s.tracked[e.Path]
	if e.Tracked {
		return true
	}
	if e.parent.IgnoredAt > 0 {
		e.IgnoredAt = e.parent.IgnoredAt
		return true
	}
	old := previous.byPath[e.Path]
	if !sameRules || old == nil || old.Tracked || old.isFolder() != e.isFolder() {
		return false
	}
	if old.IgnoredAt > 0 {
		e.IgnoredAt = len(e.Path)
	}
	return true
}

// leave has an entry stay behind, from the next flatten on.
func (s *scan) leave(e *entry, bytes int64, why Cause) {
	e.excluded = true
	s.leftBehind = append(s.leftBehind, LeftBehind{e.Path, bytes, why})
}

func (s *scan) sortedLeftBehind() []LeftBehind {
	slices.SortFunc(s.leftBehind, func(a, b LeftBehind) int { return strings.Compare(a.Path, b.Path) })
	return s.leftBehind
}

// compareWithHead sets Committed for the copied entries. It returns the committed blob of each path that lacks it.
func (s *scan) compareWithHead(entries map[string]*entry) (edited map[string]string) {
	edited = map[string]string{}
	for top, repo := range s.repos {
		for path, id := range repo.Blobs {
			path = join(top, path)
			if e := entries[path]; e != nil && e.Blob == id {
				e.Committed = true
			} else {
				edited[path] = id
			}
		}
	}
	return edited
}
