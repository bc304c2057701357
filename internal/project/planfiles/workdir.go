package planfiles

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// WorkDir is the folder where a plan's work happens: commands and agents start there, and the paths
// that the plan names are relative to it. It is absolute, and free of links.
type WorkDir string

// Probe looks at a path or pattern that a plan names. inside is false for one
// about which nothing can be said, such as one outside the folder.
func (d WorkDir) Probe(pattern string) (exists bool, modified time.Time, inside bool) {
	w := Workspace{Root: string(d)}
	if !filepath.IsLocal(pattern) {
		return false, modified, false
	}
	path := pattern
	if !w.Exists(path) && strings.Contains(pattern, "*") {
		matches, _ := fs.Glob(os.DirFS(w.Root), pattern)
		if len(matches) == 0 {
			return false, modified, !strings.Contains(pattern, "**")
		}
		path = matches[0]
	}
	target, err := w.Resolve(path)
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(target)
	}
	if err != nil {
		return false, modified, errors.Is(err, fs.ErrNotExist)
	}
	return true, info.ModTime(), true
}

// Programs returns a search for programs on a PATH, as from the folder. It compares names itself, since the
// file systems of macOS would also take "Touch" for touch.
func (d WorkDir) Programs(searchPath string) func(program string) bool {
	executable := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Mode().IsRegular() && syscall.Access(path, 1) == nil
	}
	known := map[string]bool{}
	onPath := func(program string) bool {
		if strings.Contains(program, "/") {
			return executable(absIn(string(d), program))
		}
		return slices.ContainsFunc(filepath.SplitList(searchPath), func(dir string) bool {
			dir = absIn(string(d), dir)
			if !executable(filepath.Join(dir, program)) {
				return false
			}
			entries, err := os.ReadDir(dir)
			return err != nil || slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == program })
		})
	}
	return func(program string) bool {
		found, asked := known[program]
		if !asked {
			found = onPath(program)
			known[program] = found
		}
		return found
	}
}

func absIn(root, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(root, path)
}
