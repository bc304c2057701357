package delta

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"planwatchd/internal/base/safefile"
)

// change runs a call that changes one path.
func (t *tree) change(operation, p string, call func(safefile.At) error) error {
	if err := t.intercept(operation); err != nil {
		return err
	}
	at, err := t.at(p)
	if err != nil {
		return err
	}
	return call(at)
}

// move runs a call that involves two paths.
func (t *tree) move(operation, from, to string, call func(from, to safefile.At) error) error {
	return t.change(operation, from, func(source safefile.At) error {
		target, err := t.at(to)
		if err != nil {
			return err
		}
		return call(source, target)
	})
}

// create writes a new file or link. A file gets the owner of the one at like, as far as that is permitted.
func (t *tree) create(p string, c content, like string, sync bool) error {
	if c.Type == Link {
		target, err := c.read()
		if err != nil {
			return err
		}
		return t.change("create", p, func(at safefile.At) error { return unix.Symlinkat(string(target), at.FD(), at.Name) })
	}
	var file *os.File
	err := t.change("create", p, func(at safefile.At) (err error) {
		file, err = openAt(at, p, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
		return err
	})
	if err != nil {
		return err
	}
	defer file.Close()
	if err := t.intercept("write"); err != nil {
		return err
	}
	if err := c.copyTo(file); err != nil {
		return err
	}
	if _, old, err := t.stat(like); err == nil && file.Chown(int(old.Uid), int(old.Gid)) != nil {
		_ = file.Chown(-1, int(old.Gid))
	}
	_ = file.Chmod(c.Mode) // file systems without modes refuse
	if sync {
		err = t.sync(file, (*os.File).Sync)
	}
	return errors.Join(err, file.Close())
}

func (t *tree) sync(file *os.File, call func(*os.File) error) error {
	err := t.intercept("sync")
	if err == nil && !t.isScratch {
		err = call(file)
	}
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, unix.EINVAL) {
		return nil
	}
	return err
}

// syncFolders makes the names in some folders durable or, with whole set, all of their file systems.
func (t *tree) syncFolders(folders map[string]bool, whole bool) error {
	synced := map[any]bool{} // by device, whose type depends on the system
	for p := range folders {
		dir, err := t.folder(p)
		var stat unix.Stat_t
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
		case !whole:
			err = t.sync(dir, (*os.File).Sync)
		case unix.Fstat(int(dir.Fd()), &stat) != nil || !synced[stat.Dev]:
			synced[stat.Dev] = true
			err = t.sync(dir, safefile.SyncFileSystem)
		}
		if err != nil {
			return explain("write to", p, err)
		}
	}
	return nil
}

// touch sets a file's time, where the file system lets us.
func (t *tree) touch(p string, now time.Time) {
	if at, err := t.at(p); err == nil {
		stamp := unix.NsecToTimespec(now.UnixNano())
		_ = unix.UtimesNanoAt(at.FD(), at.Name, []unix.Timespec{stamp, stamp}, unix.AT_SYMLINK_NOFOLLOW)
	}
}

func (t *tree) remove(p string) error {
	return t.change("remove", p, func(at safefile.At) error { return unix.Unlinkat(at.FD(), at.Name, 0) })
}

func (t *tree) makeFolder(p string, mode fs.FileMode) error {
	return t.change("mkdir", p, func(at safefile.At) error { return unix.Mkdirat(at.FD(), at.Name, uint32(mode)) })
}

// removeFolder fails with fs.ErrExist unless the folder is empty.
func (t *tree) removeFolder(p string) error {
	defer t.forget()
	return t.change("rmdir", p, func(at safefile.At) error { return unix.Unlinkat(at.FD(), at.Name, unix.AT_REMOVEDIR) })
}

// setFolderMode sets the permissions of the folder at p, if there is one. Its setgid and sticky bits stay.
func (t *tree) setFolderMode(p string, mode fs.FileMode) error {
	dir, err := t.folder(p)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	info, err := dir.Stat()
	if err != nil || info.Mode().Perm() == mode {
		return err
	}
	if err := t.intercept("chmod"); err != nil {
		return err
	}
	return dir.Chmod(info.Mode()&^fs.ModePerm | mode)
}

// renamePrivate renames to a name that only we use. It never replaces what is there.
func (t *tree) renamePrivate(from, private string) error {
	if t.exists(private) {
		return fs.ErrExist
	}
	return t.move("rename", from, private, rename)
}

func rename(from, to safefile.At) error { return unix.Renameat(from.FD(), from.Name, to.FD(), to.Name) }

// publish renames from a name that only we use. It never replaces what is at p, whenever that appears.
func (t *tree) publish(private, p string) error {
	err := t.move("rename-new", private, p, safefile.RenameNewAt)
	if !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	err = t.move("link", private, p, func(from, to safefile.At) error {
		return unix.Linkat(from.FD(), from.Name, to.FD(), to.Name, 0)
	})
	switch {
	case err == nil:
		return t.remove(private)
	case errors.Is(err, fs.ErrExist), t.exists(p):
		return fs.ErrExist
	}
	return t.move("rename", private, p, rename) // without hard links either, the look just now is all that can be done
}

// exchange swaps what is at a private name with what is at p. Where the system cannot, it goes by way of a third name.
func (t *tree) exchange(private, p, third string) error {
	err := t.move("exchange", private, p, safefile.ExchangeAt)
	if !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	if err := t.renamePrivate(p, third); err != nil {
		return err
	}
	if err := t.publish(private, p); err != nil {
		return err
	}
	return t.renamePrivate(third, private)
}
