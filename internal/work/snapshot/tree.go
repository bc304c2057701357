package snapshot

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"planwatchd/internal/base/safefile"
)

// A tree reaches the files under a folder. Its os.Root keeps it inside. Since that follows a link
// which stays inside, and we must follow none, folders are opened one name at a time.
type tree struct {
	root *os.Root
	open []directory // the way to the folder that was used last
}

// A directory is an open folder.
type directory struct {
	path string
	file *os.File
	fd   int
}

func openTree(dir string) (*tree, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	top, err := root.Open(".")
	if err != nil {
		root.Close()
		return nil, err
	}
	return &tree{root, []directory{{".", top, int(top.Fd())}}}, nil
}

func (t *tree) close() {
	t.forget()
	t.open[0].file.Close()
	t.root.Close()
}

// forget closes the folders below the top, which may have been removed.
func (t *tree) forget() { _, _ = t.folder(".") }

// folder opens a folder. It stays open until one that is not under it is asked for.
func (t *tree) folder(path string) (directory, error) {
	last := t.open[len(t.open)-1]
	for !within(last.path, path) {
		last.file.Close()
		t.open = t.open[:len(t.open)-1]
		last = t.open[len(t.open)-1]
	}
	if last.path == path {
		return last, nil
	}
	parent, name, err := t.parent(path)
	if err != nil {
		return directory{}, err
	}
	f, err := parent.open(name, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return directory{}, err
	}
	d := directory{path, f, int(f.Fd())}
	t.open = append(t.open, d)
	return d, nil
}

// parent opens the folder that holds a path, and returns the path's name in there.
func (t *tree) parent(path string) (directory, string, error) {
	dir, name := split(path)
	d, err := t.folder(dir)
	return d, name, err
}

// stat returns what is at a path, without its content.
func (t *tree) stat(path string) (entry, error) {
	d, name, err := t.parent(path)
	if err != nil {
		return entry{Path: path}, err
	}
	return d.stat(name)
}

// openFile opens a regular file for reading, and returns its entry as of then.
func (t *tree) openFile(path string) (*os.File, entry, error) {
	d, name, err := t.parent(path)
	if err != nil {
		return nil, entry{}, err
	}
	f, err := d.open(name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY) // in case it has just become something else
	if err != nil {
		return nil, entry{}, err
	}
	var st unix.Stat_t
	err = unix.Fstat(int(f.Fd()), &st)
	e := newEntry(path, &st)
	if err == nil && e.Kind != file {
		err = safefile.ErrNotRegular
	}
	if err != nil {
		f.Close()
		return nil, entry{}, err
	}
	return f, e, nil
}

func (t *tree) abs(path string) string { return filepath.Join(t.root.Name(), path) }

func (d directory) open(name string, flags int) (*os.File, error) {
	var fd int
	err := uninterrupted(func() (err error) {
		fd, err = unix.Openat(d.fd, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600)
		return err
	})
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), join(d.path, name)), nil
}

func (d directory) create(name string) (*os.File, error) {
	return d.open(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
}

func (d directory) stat(name string) (entry, error) {
	path := join(d.path, name)
	var st unix.Stat_t
	if err := uninterrupted(func() error { return unix.Fstatat(d.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) }); err != nil {
		return entry{Path: path}, err
	}
	e := newEntry(path, &st)
	if e.Kind != link {
		return e, nil
	}
	target := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(d.fd, name, target)
	e.Link = string(target[:max(n, 0)])
	return e, err
}

// names lists the folder. It fails unless we may also look at what is in it.
func (d directory) names() ([]string, error) {
	if _, err := d.stat("."); err != nil {
		return nil, err
	}
	if _, err := d.file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	return d.file.Readdirnames(-1)
}

func (d directory) remove(name string) error { return unix.Unlinkat(d.fd, name, 0) }

// rename moves a name, and fails with fs.ErrExist rather than replace another.
func (d directory) rename(name string, to directory, newName string) error {
	err := uninterrupted(func() error { return renameExclusive(d.fd, name, to.fd, newName) })
	if !unsupported(err) {
		return err
	}
	if _, err := to.stat(newName); !errors.Is(err, fs.ErrNotExist) {
		return fs.ErrExist
	}
	return unix.Renameat(d.fd, name, to.fd, newName)
}

// publish is rename for a name that only we use, which a hard link can move safely on more file systems.
func (d directory) publish(private, name string) error {
	err := uninterrupted(func() error { return renameExclusive(d.fd, private, d.fd, name) })
	if !unsupported(err) {
		return err
	}
	if unix.Linkat(d.fd, private, d.fd, name, 0) == nil {
		return d.remove(private)
	}
	return d.rename(private, d, name)
}

func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// unsupported includes EINVAL, which is how most file systems decline a call or a flag.
func unsupported(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, unix.EINVAL)
}

// gone reports whether an error means that a path is no longer what it was a moment ago.
func gone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) ||
		errors.Is(err, safefile.ErrNotRegular)
}

func syncIfPossible(f *os.File) error {
	if err := f.Sync(); !unsupported(err) {
		return err
	}
	return nil
}

// sync makes files and folders durable: a few one by one, and many at once where the system can.
// It passes over those that are gone or closed to us.
func (t *tree) sync(paths map[string]bool) error {
	const few = 32
	if len(paths) > few && syncFileSystem(t.open[0].fd) == nil {
		top, _ := deviceOf(t.open[0].fd, ".")
		return t.syncEach(paths, func(d directory, name string) bool {
			device, err := deviceOf(d.fd, name)
			return err == nil && device != top
		})
	}
	return t.syncEach(paths, func(directory, string) bool { return true })
}

func (t *tree) syncEach(paths map[string]bool, needed func(d directory, name string) bool) error {
	for path := range paths {
		d, name, err := t.parent(path)
		if err != nil || !needed(d, name) {
			continue
		}
		if e, _ := d.stat(name); e.Kind != file && e.Kind != folder {
			continue
		}
		if f, err := d.open(name, unix.O_RDONLY|unix.O_NONBLOCK); err == nil {
			if err := errors.Join(syncIfPossible(f), f.Close()); err != nil {
				return err
			}
		}
	}
	return nil
}

func deviceOf(dir int, name string) (uint64, error) {
	var st unix.Stat_t
	err := unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	return uint64(st.Dev), err //nolint:unconvert // 32 bits on macOS
}
