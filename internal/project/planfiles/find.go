package planfiles

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
)

// Bounds on a scan of the plan folders.
const (
	maxPlanDirs = 256
	sniffBytes  = 4 << 10
)

// IsMarkdown reports whether a file name could be a plan's.
func IsMarkdown(name string) bool { return strings.EqualFold(filepath.Ext(name), ".md") }

// Scan is what the watched places of a project hold.
type Scan struct {
	Files []*File
	Dirs  []string // absolute: where a plan, or a folder for plans, can appear
	Kept  []string // absolute: edits that an interrupted write had to leave beside a plan

	Skipped skips
}

// Scan reads the plans in the root and in the plan folders with their subfolders.
func (w Workspace) Scan() (Scan, error) {
	found, err := w.scan(nil, nil)
	w.Link(found.Files, found.Files)
	return found, err
}

// Beside returns the plans that Scan would, for a caller that has read one of them and does
// not want it parsed again. It does not check their depends-on.
func (w Workspace) Beside(known *File) ([]*File, error) {
	return w.Until(known, nil)
}

// Until is Beside, but reads no further once a plan has passed a test. That plan is the last.
func (w Workspace) Until(known *File, enough func(*File) bool) ([]*File, error) {
	found, err := w.scan(known, enough)
	return found.Files, err
}

func (w Workspace) scan(known *File, enough func(*File) bool) (Scan, error) {
	entries, err := readDir(w.Root, func(name string) bool {
		leadsToPlans := func(dir string) bool { return Within(name, dir) }
		return IsMarkdown(name) || isKeptEdit(name) || slices.ContainsFunc(w.PlanDirs, leadsToPlans)
	})
	if err != nil {
		return Scan{}, err
	}
	s := &scanner{Workspace: w, Scan: Scan{Dirs: []string{w.Root}}, known: known}
	s.enough = enough
	s.taken = map[string]bool{}
	s.read("", w.Root, entries)
	for _, dir := range w.PlanDirs {
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return Within(e.Name(), dir) }) {
			s.planDir(dir)
		}
	}
	return s.Scan, nil
}

// readDir returns the wanted entries in order. A root may have very many others.
func readDir(dir string, wanted func(name string) bool) ([]fs.DirEntry, error) {
	f, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	entries, err := f.ReadDir(-1)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !wanted(e.Name()) })
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

func isKeptEdit(name string) bool { return strings.Contains(name, ".planwatchd-kept-") }

type scanner struct {
	Workspace
	Scan
	known  *File            // may be nil
	enough func(*File) bool // may be nil
	done   bool             // a plan was enough
	taken  map[string]bool  // the paths and targets of Files
}

// planDir scans a plan folder. While it is missing, its nearest parent is watched instead.
func (s *scanner) planDir(dir string) {
	for nearest := dir; nearest != "."; nearest = filepath.Dir(nearest) {
		target, err := s.Resolve(nearest)
		switch {
		case err != nil:
			if nearest == dir {
				s.skipUnresolved(dir, err)
			}
			continue
		case nearest == dir:
			s.walk(dir, target)
		case !slices.Contains(s.Dirs, target) && isDir(target):
			s.Dirs = append(s.Dirs, target)
		}
		return
	}
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (s *scanner) walk(dir, target string) {
	if s.done || s.InHistory(dir) || target == s.Root {
		return
	}
	if len(s.Dirs) >= maxPlanDirs {
		s.skipBeyondLimit(dir)
		return
	}
	entries, err := os.ReadDir(target)
	if err != nil {
		s.skipUnresolved(dir, err)
		return
	}
	if slices.ContainsFunc(entries, marksRoot) {
		s.Skipped.add(skipNestedRoot(s.Abs(dir)))
		return
	}
	if !slices.Contains(s.Dirs, target) {
		s.Dirs = append(s.Dirs, target)
	}
	s.read(dir, target, entries)
	for _, e := range entries {
		if e.IsDir() && e.Name() != "node_modules" {
			s.walk(filepath.Join(dir, e.Name()), filepath.Join(target, e.Name()))
		}
		s.Skipped.addIfLinkToFolder(target, e)
	}
}

func (s *scanner) read(dir, target string, entries []fs.DirEntry) {
	for _, e := range entries {
		if isKeptEdit(e.Name()) {
			s.Kept = append(s.Kept, filepath.Join(target, e.Name()))
		}
		if s.done || !IsMarkdown(e.Name()) {
			continue
		}
		path := filepath.Join(dir, e.Name())
		file := filepath.Join(target, e.Name())
		var err error
		if e.Type()&fs.ModeSymlink != 0 {
			file, err = s.Resolve(path)
		}
		var f *File
		if err == nil {
			f, err = s.load(path, file, false, s.known)
		}
		if _, named := format.ByName(path); named && err != nil && !errors.Is(err, fs.ErrNotExist) {
			f = &File{Path: path, Document: unreadable(err)}
		} else if dir != "" || errors.Is(err, fs.ErrPermission) { // a root's CLAUDE.md is often a link
			s.skipUnresolved(path, err)
		}
		if f != nil && !s.taken[f.Path] && !s.taken[f.target] {
			s.taken[f.Path] = true
			s.taken[f.target] = f.target != ""
			s.Files = append(s.Files, f)
			s.done = s.enough != nil && s.enough(f)
		}
	}
}

// Search finds the plans anywhere in the project, other than those
// already found and those that git ignores.
func (w Workspace) Search(ctx context.Context, found []*File) []*File {
	paths, _ := w.Git().ListFiles(ctx) // a search is a best effort
	var files []*File
	taken := map[string]bool{}
	for _, f := range found {
		taken[f.target] = true
	}
	for _, path := range paths {
		if !IsMarkdown(path) || filepath.Base(path) == plan.AndOrFile || w.InHistory(path) {
			continue
		}
		target, err := w.Resolve(path)
		if err != nil || taken[target] {
			continue
		}
		if f, _ := w.load(path, target, false, nil); f != nil {
			taken[target] = true
			files = append(files, f)
		}
	}
	w.Link(files, slices.Concat(found, files))
	return files
}
