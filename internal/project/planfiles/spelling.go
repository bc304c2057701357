package planfiles

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// SameFolder reports whether two paths lead to one folder now, as they may through a bind mount or in another case.
func SameFolder(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

// Folders is a set of folders, whatever their spelling.
type Folders []fs.FileInfo

// FoldersAt returns those of the folders that exist.
func FoldersAt(paths []string) (set Folders) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			set = append(set, info)
		}
	}
	return set
}

// Has reports whether the folder at path is in the set.
func (set Folders) Has(path string) bool {
	if len(set) == 0 {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(set, func(member fs.FileInfo) bool { return os.SameFile(member, info) })
}

// IsMissing reports whether there is surely no folder at a path. One that we may not look at is not missing.
func IsMissing(dir string) bool {
	info, err := os.Stat(dir)
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && !info.IsDir()
}

// FormerFolder is Folder for an absolute path that may be missing: it resolves the part that is still there.
func FormerFolder(dir string) string {
	if folder, err := Folder(dir); err == nil {
		return folder
	}
	if dir == filepath.Dir(dir) {
		return dir
	}
	return filepath.Join(FormerFolder(filepath.Dir(dir)), filepath.Base(dir))
}

// respell returns an absolute path that leads through another spelling of the root with the root's own. Any
// other path is returned as it is.
func (w Workspace) respell(path string) string {
	if Within(w.Root, path) {
		return path
	}
	root := FoldersAt([]string{w.Root})
	for above := path; above != filepath.Dir(above); above = filepath.Dir(above) {
		if root.Has(above) {
			return filepath.Join(w.Root, path[len(above):])
		}
	}
	return path
}
