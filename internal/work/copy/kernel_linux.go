package workcopy

import (
	"os"

	"golang.org/x/sys/unix"
)

// clone makes a reflink of source. If it fails, it may leave an empty file.
func (f folder) clone(name string, source *os.File) error {
	return f.create(name, 0o600, func(file *os.File) error {
		return unix.IoctlFileClone(int(file.Fd()), int(source.Fd()))
	})
}

// flush writes the folder's file system to disk.
func (f folder) flush() error { return unix.Syncfs(f.fd) }
