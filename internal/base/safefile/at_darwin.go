package safefile

import (
	"os"

	"golang.org/x/sys/unix"
)

const (
	exchangeFlag  = unix.RENAME_SWAP
	noReplaceFlag = unix.RENAME_EXCL
)

func renameAt(from, to At, flag uint32) error {
	return unix.RenameatxNp(from.FD(), from.Name, to.FD(), to.Name, flag)
}

// SyncFileSystem makes everything on f's file system durable.
func SyncFileSystem(f *os.File) error {
	if err := unix.Sync(); err != nil {
		return err
	}
	return f.Sync() // empties the disk's own cache
}
