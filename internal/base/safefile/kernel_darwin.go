package safefile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Sync makes f's data durable by the cheapest call that does. On macOS only
// F_FULLFSYNC does, and [os.File.Sync] uses it.
func Sync(f *os.File) error { return f.Sync() }

// syncInOrder gets f to the disk ahead of later writes, without waiting for the disk to
// empty its cache. A later [Sync] of anything on that disk makes f durable too.
func syncInOrder(f *os.File) error {
	err := retryOnEINTR(func() error {
		_, err := unix.FcntlInt(f.Fd(), unix.F_BARRIERFSYNC, 0)
		return err
	})
	if unsupported(err) || errors.Is(err, unix.ENOTTY) {
		return f.Sync()
	}
	if err != nil {
		return pathError("sync", f.Name(), err)
	}
	return nil
}

func (host) shared(string) bool { return false }

func (host) exchange(a, b string) error {
	return renameWith(a, b, func() error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) })
}

func (host) renameNew(from, to string) error {
	return renameWith(from, to, func() error { return unix.RenamexNp(from, to, unix.RENAME_EXCL) })
}
