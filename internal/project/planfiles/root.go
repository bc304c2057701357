// Package planfiles is all that planwatchd does with plan files: it
// finds, rewrites and archives them. It follows no symlink out of the root and
// opens only regular files. Writing takes a Writer, which holds the root's lock.
package planfiles

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/work/git"
)

// HistoryDir is where a project's finished plans go.
const HistoryDir = ".claude/and-or-history"

// Workspace is a root and the folders in it that hold plans.
type Workspace struct {
	Root     string // absolute, with symlinks resolved
	PlanDirs []string
	// OtherPlans says to look for the plans of other tools.
	OtherPlans bool
	// StateHistory is the absolute path of the folder in our state that takes the finished
	// plans while HistoryDir leads out of the root. The paths of those plans are absolute.
	StateHistory string
	// Overlay gives another tool's plan its keys, and returns what our state holds of it. It may be nil.
	Overlay func(*File) format.Overlay
	// Cache speeds up finding plans in the history. It may be nil.
	Cache Cache
	// LastParse is for a caller that changes no plan. It may be nil.
	LastParse *LastParse
}

// Folder returns dir as an absolute path without symlinks.
func Folder(dir string) (string, error) {
	abs, err := filepath.Abs(dir)
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(abs)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fault.New(fault.NotFound, "there is no folder %s", dir).WithHint("check the path")
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", fault.New(fault.NotFound, "%s is not a folder", dir).
			WithHint("name the project's folder; a plan file goes after --plan")
	}
	return storedSpelling(abs), nil
}

// RootMarks is what makes a folder a root, besides what it holds.
type RootMarks struct {
	Registered, Configured func(dir string) bool
	Home                   string
	PlanDirs               []string
}

// isRootOf reports whether a folder is the root of dir, which is that folder or lies under it.
func (m RootMarks) isRootOf(folder, dir string) bool {
	if safefile.Exists(filepath.Join(folder, plan.AndOrFile)) {
		return true
	}
	marked := safefile.Exists(filepath.Join(folder, ".git")) && (folder == dir || !isShared(folder)) ||
		m.Registered(folder)
	return marked && !m.isOnlyHomeOf(folder, dir) || m.Configured(folder)
}

// isShared reports whether a folder is one such as /tmp, where anyone may leave a .git. An agent's sandbox does.
func isShared(folder string) bool {
	info, err := os.Stat(folder)
	return err == nil && info.Mode()&os.ModeSticky != 0
}

// isOnlyHomeOf reports whether a folder is the home folder, and dir is none of its places for plans.
// A repository there is one of dotfiles, and any session that was started there has registered it.
func (m RootMarks) isOnlyHomeOf(folder, dir string) bool {
	holdsDir := func(planDir string) bool { return Within(filepath.Join(folder, planDir), dir) }
	return folder != dir && SameFolder(folder, m.Home) && !slices.ContainsFunc(m.PlanDirs, holdsDir)
}

// FindRoot returns the nearest folder, from dir upwards, that holds an AND/OR plan or .git,
// or is registered or configured. With none, found is false and the root is dir.
func FindRoot(dir string, marks RootMarks) (root string, found bool, err error) {
	dir, err = Folder(dir)
	if err != nil {
		return "", false, err
	}
	for root = dir; ; root = filepath.Dir(root) {
		if marks.isRootOf(root, dir) {
			return root, true, nil
		}
		if root == filepath.Dir(root) {
			return dir, false, nil
		}
	}
}

// Git returns the repository that the root may be in.
func (w Workspace) Git() git.Repo { return git.Repo{Dir: w.Root} }

// Abs returns the absolute form of a path in the root, or of a plan that is archived in our state.
func (w Workspace) Abs(path string) string {
	if w.InStateHistory(path) {
		return path
	}
	return filepath.Join(w.Root, path)
}

// InStateHistory reports whether path is that of a plan archived in our state.
func (w Workspace) InStateHistory(path string) bool {
	return w.StateHistory != "" && Within(w.StateHistory, filepath.Clean(path))
}

// Exists reports whether anything is at a path in the root.
func (w Workspace) Exists(path string) bool { return safefile.Exists(w.Abs(path)) }

// Within reports whether path is dir or lies under it.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, "/"))
	return ok && (rest == "" || rest[0] == '/')
}

// Resolve follows the symlinks in a path of the root, as long as they stay inside.
func (w Workspace) Resolve(path string) (string, error) {
	// The root has no links, so only the part below it needs looking at.
	below := path
	for filepath.IsLocal(below) && below != "." && existsAndIsNoLink(w.Abs(below)) {
		below = filepath.Dir(below)
	}
	if below == "." {
		return w.Abs(path), nil
	}
	target, err := filepath.EvalSymlinks(w.Abs(path))
	if err == nil && !Within(w.Root, target) {
		return "", outsideRootError(path)
	}
	return target, err
}

func existsAndIsNoLink(path string) bool {
	var stat unix.Stat_t
	return unix.Lstat(path, &stat) == nil && stat.Mode&unix.S_IFMT != unix.S_IFLNK
}

func outsideRootError(path string) error {
	return fault.New(fault.OutsideRoot, "%s leads out of the project", path).
		WithHint("planwatchd touches only what is inside the root")
}

// Rel turns a path that a caller gave, absolute or relative to the root, into a path in the root.
func (w Workspace) Rel(path string) (string, error) {
	rel := filepath.Clean(path)
	if filepath.IsAbs(rel) {
		if dir, err := filepath.EvalSymlinks(filepath.Dir(rel)); err == nil && !Within(w.Root, rel) {
			rel = filepath.Join(dir, filepath.Base(rel))
		}
		rel, _ = filepath.Rel(w.Root, w.respell(rel)) // both are absolute
	}
	if !filepath.IsLocal(rel) {
		return "", outsideRootError(path)
	}
	return rel, nil
}

// makeDir makes a folder in the root, never the root itself, and returns where it really is.
func (w Workspace) makeDir(path string) (string, error) {
	missing := path
	for above := path; above != "."; above = filepath.Dir(above) {
		target, err := w.Resolve(above)
		if fault.Is(err, fault.OutsideRoot) {
			return "", err
		}
		if err != nil {
			continue
		}
		if above == path {
			return target, nil
		}
		// os.Root follows no absolute link, even one that stays inside.
		missing, _ = filepath.Rel(w.Root, target+strings.TrimPrefix(path, above)) // both are absolute
		break
	}
	root, err := os.OpenRoot(w.Root)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := root.MkdirAll(missing, 0o777); err != nil {
		return "", err
	}
	return w.Resolve(path)
}
