package planfiles

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
)

// Bounds on a search for other tools' plans.
const (
	maxPackageDepth = 3    // as in packages/@scope/name
	maxPackages     = 500  // the shallowest
	maxPlaceFolders = 2000 // read on the way to the tools' places
	maxOthers       = 500  // the last saved
)

// Entry is a file or a folder that has been found, and not read.
type Entry struct {
	Path    string // in the root
	ModTime time.Time
}

// Places is where other tools keep their plans in a project.
type Places struct {
	Files   []Entry // may be plans; the last saved first
	Folders []Entry // hold such a file, or may come to; the last changed first
	// Packages are the root, as ".", and the folders under it that have a tool's folder of their own.
	Packages []string
	Skipped  skips
}

// OthersPlaces looks for the files that may be other tools' plans, by their paths alone.
// It follows no link to a folder, and enters no other root.
func (w Workspace) OthersPlaces() Places {
	if !w.OtherPlans {
		return Places{}
	}
	s := w.newPlaceSearch()
	s.run(s.packages())
	return s.Places
}

func (w Workspace) newPlaceSearch() *placeSearch {
	return &placeSearch{Workspace: w, listings: map[string][]fs.DirEntry{}, changed: map[string]time.Time{}}
}

// run looks for the tools' places in each package.
func (s *placeSearch) run(packages []string) {
	patterns := format.OthersFolders()
	for _, dir := range packages {
		before := len(s.changed)
		s.collect(dir)
		for _, pattern := range patterns {
			s.follow(dir, strings.Split(pattern, "/"))
		}
		if dir == "." || len(s.changed) > before {
			s.Packages = append(s.Packages, dir)
		}
	}
	for dir, at := range s.changed {
		s.Folders = append(s.Folders, Entry{dir, at})
	}
	slices.SortFunc(s.Folders, newestFirst)
	slices.SortFunc(s.Files, newestFirst)
	s.Files = slices.Compact(s.Files)
	if len(s.Files) > maxOthers {
		s.skipOlderFiles(s.Files[maxOthers:])
		s.Files = s.Files[:maxOthers]
	}
}

func newestFirst(a, b Entry) int {
	if order := b.ModTime.Compare(a.ModTime); order != 0 {
		return order
	}
	return strings.Compare(b.Path, a.Path) // tools number and date their folders
}

// placeSearch is one call of OthersPlaces.
type placeSearch struct {
	Workspace
	Places
	listings map[string][]fs.DirEntry
	changed  map[string]time.Time // by folder
}

// list returns the subfolders, links and Markdown files of a folder. Another root has none.
func (s *placeSearch) list(dir string) []fs.DirEntry {
	entries, listed := s.listings[dir]
	if listed {
		return entries
	}
	entries, err := os.ReadDir(s.Abs(dir))
	if errors.Is(err, fs.ErrPermission) {
		s.skipUnlisted(dir, err)
	}
	if dir != "." && slices.ContainsFunc(entries, marksRoot) {
		entries = nil
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Type().IsRegular() && !IsMarkdown(e.Name()) })
	s.listings[dir] = entries
	return entries
}

func marksRoot(e fs.DirEntry) bool { return e.Name() == ".git" || e.Name() == plan.AndOrFile }

// packages returns the root, and then the folders that may be packages of a monorepo.
func (s *placeSearch) packages() []string {
	dirs := []string{"."}
	for i := 0; i < len(dirs); i++ {
		if strings.Count(dirs[i], "/")+1 == maxPackageDepth {
			break
		}
		for _, e := range s.list(dirs[i]) {
			if !e.IsDir() || !mayBePackage(e.Name()) {
				continue
			}
			if len(dirs) > maxPackages {
				s.skipPackages(filepath.Join(dirs[i], e.Name()))
				return dirs
			}
			dirs = append(dirs, filepath.Join(dirs[i], e.Name()))
		}
	}
	return dirs
}

func mayBePackage(name string) bool {
	borrowedOrMade := []string{
		"node_modules", "vendor", "third_party", "venv", "target", "dist", "build",
		"testdata", "fixtures", "templates",
	}
	return !strings.HasPrefix(name, ".") && !slices.Contains(borrowedOrMade, name)
}

// follow goes down from a folder along what is left of a pattern.
func (s *placeSearch) follow(dir string, pattern []string) {
	if len(pattern) == 0 {
		s.collect(dir)
		return
	}
	for _, e := range s.list(dir) {
		if matches, _ := filepath.Match(pattern[0], e.Name()); !matches {
			continue
		}
		if !e.IsDir() {
			s.Skipped.addIfLinkToFolder(s.Abs(dir), e)
			continue
		}
		below := filepath.Join(dir, e.Name())
		if len(s.changed) >= maxPlaceFolders {
			s.skipPlaceFolders(below)
			return
		}
		if info, err := e.Info(); err == nil {
			s.noteChange(below, info.ModTime())
			s.follow(below, pattern[1:])
		}
	}
}

func (s *placeSearch) collect(dir string) {
	for _, e := range s.list(dir) {
		path := filepath.Join(dir, e.Name())
		if e.IsDir() || !IsMarkdown(e.Name()) || !format.InOthersPlace(path) {
			continue
		}
		if info, err := e.Info(); err == nil {
			s.Files = append(s.Files, Entry{path, info.ModTime()})
			s.noteChange(dir, info.ModTime())
		}
	}
}

func (s *placeSearch) noteChange(dir string, at time.Time) {
	if last, noted := s.changed[dir]; !noted || at.After(last) {
		s.changed[dir] = at
	}
}

// OpenOther reads another tool's plan in that tool's place. It returns nil for any other file.
func (w Workspace) OpenOther(path string) *File {
	if !w.OtherPlans || !format.InOthersPlace(path) {
		return nil
	}
	target, err := w.Resolve(path)
	if err != nil {
		return nil
	}
	if f, _ := w.loadWhole(path, target, false, nil); f != nil && f.NeedsAdoption() {
		return w.inPlace(f)
	}
	return nil
}

// ReadOthers returns the plans among the files of some places, in the order of their paths.
func (w Workspace) ReadOthers(places Places) (files []*File) {
	read := map[string]bool{}
	for _, e := range places.Files {
		if f := w.OpenOther(e.Path); f != nil && !read[f.target] {
			read[f.target] = true
			files = append(files, f)
		}
	}
	slices.SortFunc(files, func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
	return files
}

// NeedsAdoption reports whether the plan is followed only once it is named or adopted.
func (f *File) NeedsAdoption() bool { return f.Plan.Format.NeedsAdoption }
