package safefile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Sync makes f's data durable by the cheapest call that does. On macOS only
// F_FULLFSYNC does, and [os.File.Sync] uses it.
func Sync(f *os.File) error { return f.Sync() }

func (host) lease(*os.File, openers) error        { return errors.ErrUnsupported }
func (host) unlease(*os.File)                     {}
func (host) writerWaiting(*os.File) bool          { return false }
func (host) reserve(*os.File, int64, int64) error { return errors.ErrUnsupported }

func (host) exchange(a, b string) error {
	return renameWith(a, b, func() error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) })
}

func (host) renameNew(from, to string) error {
	return renameWith(from, to, func() error { return unix.RenamexNp(from, to, unix.RENAME_EXCL) })
}
