package worklog

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"planwatchd/internal/fault"
	"planwatchd/internal/safefile"
	"planwatchd/internal/workspace"
)

// copyPaths copies the paths, which may be files, folders, links or absent, to
// the folder dir outside the project. The folder appears whole or not at all.
func (s Notes) copyPaths(paths []string, dir string) error {
	partial := dir + ".partial"
	if err := errors.Join(RemoveAll(dir), RemoveAll(partial), os.MkdirAll(partial, 0o700)); err != nil {
		return err
	}
	for _, path := range paths {
		from, err := s.restorable(path)
		if err != nil {
			return err
		}
		if !present(from) && (strings.Contains(path, " ") || strings.HasSuffix(path, ".")) {
			return fault.New(fault.InvalidPlan, "Restore: names %q, which is no file and reads like prose", path).
				WithHint("list only paths, with commas between; a Rollback: command can remove a new file that has such a name")
		}
		if to := filepath.Join(partial, path); present(from) {
			if err := errors.Join(RemoveAll(to), copyAll(from, to)); err != nil {
				return fmt.Errorf("saving %s: %w", path, err)
			}
		}
	}
	return os.Rename(partial, dir)
}

// putBack puts the paths back as copyPaths found them. What is in the way is
// moved under aside, and it reports whether there was anything.
func (s Notes) putBack(paths []string, snapshot, aside string) (displaced bool, err error) {
	for _, path := range paths {
		target, err := s.restorable(path)
		if err != nil {
			return displaced, err
		}
		saved := filepath.Join(snapshot, path)
		if same(saved, target) {
			continue
		}
		if present(target) {
			if err := moveAll(target, filepath.Join(aside, path)); err != nil {
				return displaced, fmt.Errorf("moving %s aside: %w", path, err)
			}
			displaced = true
		}
		if !present(saved) {
			continue
		}
		err = os.MkdirAll(filepath.Dir(target), 0o777)
		if err == nil {
			err = copyAll(saved, target)
		}
		if err != nil {
			return displaced, fmt.Errorf("putting %s back: %w", path, err)
		}
	}
	return displaced, nil
}

// restorable returns where a path really is. The folders above it must not
// lead out of the root or into .git; the path itself may be any link.
func (s Notes) restorable(path string) (string, error) {
	rest := filepath.Base(path)
	for above := filepath.Dir(path); ; above, rest = filepath.Dir(above), filepath.Join(filepath.Base(above), rest) {
		dir, err := s.workspace.Resolve(above)
		switch {
		case err == nil && workspace.Within(s.workspace.Abs(".git"), dir):
			return "", fault.New(fault.OutsideRoot, "%s leads out of the project", path)
		case err == nil:
			return filepath.Join(dir, rest), nil
		case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) || above == ".":
			return "", err
		}
	}
}

// same reports whether two paths hold the same, or are both absent.
func same(a, b string) bool {
	infoA, errA := os.Lstat(a)
	infoB, errB := os.Lstat(b)
	if errA != nil || errB != nil {
		return errA != nil && errB != nil
	}
	if fingerprint(a, infoA) != fingerprint(b, infoB) {
		return false
	}
	if !infoA.IsDir() {
		return true
	}
	inA, errA := os.ReadDir(a)
	inB, errB := os.ReadDir(b)
	if errA != nil || errB != nil || len(inA) != len(inB) {
		return false
	}
	for _, e := range inA {
		if !same(filepath.Join(a, e.Name()), filepath.Join(b, e.Name())) {
			return false
		}
	}
	return true
}

func moveAll(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	for present(to) {
		to += "~"
	}
	err := os.Rename(from, to)
	if errors.Is(err, syscall.EXDEV) {
		err = copyAll(from, to)
		if err == nil {
			err = RemoveAll(from)
		}
	}
	return err
}

// copyAll copies a file, link or folder durably, with its modes and times.
// Sockets, pipes and devices are left out.
func copyAll(from, to string) error {
	info, err := os.Lstat(from)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(to), 0o700)
	}
	switch {
	case err != nil:
		return err
	case info.Mode()&fs.ModeSymlink != 0:
		link, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(link, to)
	case info.IsDir():
		err = copyDir(from, to)
	case info.Mode().IsRegular():
		err = copyFile(from, to)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(os.Chmod(to, info.Mode()), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

func copyDir(from, to string) error {
	entries, err := os.ReadDir(from)
	if err == nil {
		err = os.Mkdir(to, 0o700)
	}
	for i := 0; err == nil && i < len(entries); i++ {
		err = copyAll(filepath.Join(from, entries[i].Name()), filepath.Join(to, entries[i].Name()))
	}
	return err
}

func copyFile(from, to string) error {
	in, err := os.OpenFile(from, os.O_RDONLY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, safefile.Sync(out), out.Close())
}

// RemoveAll is os.RemoveAll for a copy that may hold read-only folders.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, e fs.DirEntry, err error) error {
		if err == nil && e.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what stays in its way
		}
		return nil
	})
	return os.RemoveAll(path)
}
