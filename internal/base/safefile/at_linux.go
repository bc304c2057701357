package safefile

import (
	"os"

	"golang.org/x/sys/unix"
)

const (
	exchangeFlag  = unix.RENAME_EXCHANGE
	noReplaceFlag = unix.RENAME_NOREPLACE
)

func renameAt(from, to At, flag uint) error {
	return unix.Renameat2(from.FD(), from.Name, to.FD(), to.Name, flag)
}

// SyncFileSystem makes everything on f's file system durable.
func SyncFileSystem(f *os.File) error {
	return retryOnEINTR(func() error { return unix.Syncfs(int(f.Fd())) })
}
