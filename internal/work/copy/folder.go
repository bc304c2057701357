package workcopy

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"planwatchd/internal/work/delta"
)

// A folder is an open directory. Its methods take one name, and never follow a link.
type folder struct {
	fd   int
	path string // for messages
}

const folderFlags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC

// openFolder opens a path that is ours or the user's, and so follows links.
func openFolder(path string) (folder, error) {
	fd, err := unix.Open(path, folderFlags, 0)
	if err != nil {
		return folder{}, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return folder{fd, path}, nil
}

func (f folder) close() { _ = unix.Close(f.fd) }

// call makes a system call on a name, again if a signal interrupts it.
func (f folder) call(op, name string, do func() error) error {
	for {
		if err := do(); err == nil {
			return nil
		} else if !errors.Is(err, unix.EINTR) {
			return &fs.PathError{Op: op, Path: f.path + "/" + name, Err: err}
		}
	}
}

func (f folder) openAt(name string, flags int, mode fs.FileMode) (fd int, err error) {
	err = f.call("open", name, func() (err error) {
		fd, err = unix.Openat(f.fd, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, uint32(mode))
		return err
	})
	return fd, err
}

// descend opens the folder at a path below this one, or this one anew for "".
func (f folder) descend(path string) (folder, error) {
	if path == "" {
		fd, err := f.openAt(".", folderFlags, 0)
		return folder{fd, f.path}, err
	}
	return f.follow(path, func(f folder, name string) (folder, error) {
		fd, err := f.openAt(name, folderFlags, 0)
		return folder{fd, f.path + "/" + name}, err
	})
}

// follow opens each folder of a path in turn, and returns the last.
func (f folder) follow(path string, open func(f folder, name string) (folder, error)) (folder, error) {
	name, rest, hasMore := strings.Cut(path, "/")
	next, err := open(f, name)
	if err != nil || !hasMore {
		return next, err
	}
	defer next.close()
	return next.follow(rest, open)
}

// names lists the folder. It can be called once.
func (f folder) names(buffer []byte) (names []string, err error) {
	for n := 1; n > 0 && err == nil; {
		err = f.call("list", "", func() (err error) {
			n, err = unix.ReadDirent(f.fd, buffer)
			return err
		})
		_, _, names = unix.ParseDirent(buffer[:max(n, 0)], -1, names)
	}
	return names, err
}

func (f folder) stat(name string) (status, error) {
	var st unix.Stat_t
	err := f.call("stat", name, func() error { return unix.Fstatat(f.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) })
	return statusOf(&st), err
}

func (f folder) readLink(name string) (string, error) {
	var buffer [4096]byte
	var n int
	err := f.call("readlink", name, func() (err error) {
		n, err = unix.Readlinkat(f.fd, name, buffer[:])
		return err
	})
	return string(buffer[:max(n, 0)]), err
}

// open opens a regular file to read. Anything else counts as missing.
func (f folder) open(name string) (*os.File, status, error) {
	fd, err := f.openAt(name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if err != nil {
		return nil, status{}, err
	}
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFREG {
		_ = unix.Close(fd)
		return nil, status{}, &fs.PathError{Op: "open", Path: f.path + "/" + name, Err: unix.ENOENT}
	}
	return os.NewFile(uintptr(fd), f.path+"/"+name), statusOf(&st), nil
}

// create makes a new file with exactly this mode, and has fill write it.
func (f folder) create(name string, mode fs.FileMode, fill func(*os.File) error) error {
	fd, err := f.openAt(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, mode)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), f.path+"/"+name)
	return errors.Join(fill(file), file.Chmod(mode), file.Close())
}

func (f folder) write(name string, mode fs.FileMode, data []byte) error {
	return f.create(name, mode, func(file *os.File) error {
		_, err := file.Write(data)
		return err
	})
}

func (f folder) link(name, target string) error {
	return f.call("symlink", name, func() error { return unix.Symlinkat(target, f.fd, name) })
}

// chmod is for a name that has just been seen to be no link.
func (f folder) chmod(name string, mode fs.FileMode) error {
	return f.call("chmod", name, func() error {
		err := unix.Fchmodat(f.fd, name, uint32(mode), unix.AT_SYMLINK_NOFOLLOW)
		if errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.EPERM) { // Linux before 6.6, or a container's filter
			err = unix.Fchmodat(f.fd, name, uint32(mode), 0)
		}
		return err
	})
}

// setTime sets a file's time, and returns its new stamp.
func (f folder) setTime(name string, t time.Time) (stamp, error) {
	at := unix.NsecToTimespec(t.UnixNano())
	err := f.call("set the time of", name, func() error {
		return unix.UtimesNanoAt(f.fd, name, []unix.Timespec{at, at}, unix.AT_SYMLINK_NOFOLLOW)
	})
	if err != nil {
		return stamp{}, err
	}
	st, err := f.stat(name)
	return st.Stamp, err
}

// unlock gives back the access that we need, if the agent has taken it away. A failure shows in what follows.
func (f folder) unlock(name string, st status) {
	if mode := st.usableMode(); mode != st.Mode {
		_ = f.chmod(name, mode)
	}
}

// enter opens a folder of ours.
func (f folder) enter(name string) (folder, error) {
	if st, err := f.stat(name); err == nil && st.Type == delta.Folder {
		f.unlock(name, st)
	}
	return f.descend(name)
}

// ensure opens a folder of ours, which it makes in place of anything else.
func (f folder) ensure(name string) (folder, error) {
	if st, err := f.stat(name); err != nil || st.Type != delta.Folder {
		if err := f.remove(name); err != nil {
			return folder{}, err
		}
		if err := f.mkdir(name); err != nil {
			return folder{}, err
		}
	}
	return f.enter(name)
}

// ensurePath is ensure for each name of a path.
func (f folder) ensurePath(path string) (folder, error) { return f.follow(path, folder.ensure) }

func (f folder) mkdir(name string) error {
	return f.call("mkdir", name, func() error { return unix.Mkdirat(f.fd, name, 0o700) })
}

// remove deletes whatever has the name, with all that it holds.
func (f folder) remove(name string) error {
	err := f.call("remove", name, func() error { return unix.Unlinkat(f.fd, name, 0) })
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	inner, openErr := f.enter(name)
	if openErr != nil {
		return err
	}
	defer inner.close()
	if err := inner.keepOnly(func(string) bool { return false }); err != nil {
		return err
	}
	return f.call("remove", name, func() error { return unix.Unlinkat(f.fd, name, unix.AT_REMOVEDIR) })
}

// keepOnly removes the folder's other entries.
func (f folder) keepOnly(keep func(name string) bool) error {
	names, err := f.names(make([]byte, 8<<10))
	for _, name := range names {
		if err == nil && !keep(name) {
			err = f.remove(name)
		}
	}
	return err
}

// isGone reports whether an error says that a path no longer leads to what it did.
func isGone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}
