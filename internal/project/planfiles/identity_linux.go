package planfiles

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"time"

	"planwatchd/internal/rules/approval"

	"golang.org/x/sys/unix"
)

// Identify says which folder is at a path now.
func Identify(dir string) (approval.Folder, error) {
	copyUp(dir)
	f, err := inodeAndBirth(dir)
	if err != nil {
		return approval.Folder{}, &fs.PathError{Op: "stat", Path: dir, Err: err}
	}
	if f.Born == 0 {
		f.Handle = fileHandle(dir)
	}
	return f, nil
}

// copyUp has an overlay, such as a container's, move a folder to its upper layer. The first
// write in the folder would do that too, and give it a new birth time in the middle of a run.
func copyUp(dir string) {
	var system unix.Statfs_t
	if unix.Statfs(dir, &system) == nil && system.Type == unix.OVERLAYFS_SUPER_MAGIC {
		_ = unix.Chown(dir, -1, -1) // it changes no owner; if it fails, so do writes
	}
}

func inodeAndBirth(dir string) (approval.Folder, error) {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, dir, 0, unix.STATX_INO|unix.STATX_BTIME, &stat)
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) { // an old kernel, or a filter on system calls
		var plain unix.Stat_t
		err = unix.Stat(dir, &plain)
		return approval.Folder{Inode: plain.Ino}, err
	}
	f := approval.Folder{Inode: stat.Ino}
	if stat.Mask&unix.STATX_BTIME != 0 {
		f.Born = time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec)).UnixNano()
	}
	return f, err
}

// fileHandle returns "" if there is none. A handle holds the inode's generation, which changes when it is reused.
func fileHandle(dir string) string {
	handle, _, err := unix.NameToHandleAt(unix.AT_FDCWD, dir, unix.AT_SYMLINK_FOLLOW)
	if err != nil {
		return ""
	}
	return hex.EncodeToString(handle.Bytes())
}
