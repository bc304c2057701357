package planfiles

import (
	"io/fs"
	"syscall"

	"planwatchd/internal/rules/approval"
)

// Identify says which folder is at a path now.
func Identify(dir string) (approval.Folder, error) {
	var stat syscall.Stat_t
	if err := syscall.Stat(dir, &stat); err != nil {
		return approval.Folder{}, &fs.PathError{Op: "stat", Path: dir, Err: err}
	}
	// A file system without birth times gives 0 or -1.
	return approval.Folder{Inode: stat.Ino, Born: max(stat.Birthtimespec.Nano(), 0)}, nil
}
