package workcopy

import (
	"os"

	"golang.org/x/sys/unix"
)

// clone makes a reflink of source. If it fails, it may leave an empty file.
func (f folder) clone(name string, source *os.File) error {
	return unix.Fclonefileat(int(source.Fd()), f.fd, name, unix.CLONE_NOOWNERCOPY)
}

// flush writes the folder's file system to disk.
func (f folder) flush() error { return unix.Sync() }
