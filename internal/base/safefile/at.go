package safefile

import (
	"errors"
	"os"
)

// At is a name in an open folder. Unlike a path, it cannot be redirected by a link that appears above it.
type At struct {
	Dir  *os.File
	Name string
}

// FD returns the folder's descriptor.
func (a At) FD() int { return int(a.Dir.Fd()) }

// ExchangeAt atomically swaps two names. It returns [errors.ErrUnsupported] where the file system cannot.
func ExchangeAt(a, b At) error {
	return renameWith(a.Name, b.Name, func() error { return renameAt(a, b, exchangeFlag) })
}

// RenameNewAt renames unless to exists. It returns [errors.ErrUnsupported] where the file system cannot.
func RenameNewAt(from, to At) error {
	return renameWith(from.Name, to.Name, func() error { return renameAt(from, to, noReplaceFlag) })
}

// HasWriter reports whether a program is known to have f's file open for writing. Only a lease can tell,
// so the answer is false on macOS, on network file systems and for another user's file. f must be read-only.
func HasWriter(f *os.File) bool {
	err := host{}.lease(f, writers)
	if err == nil {
		host{}.unlease(f)
	}
	return errors.Is(err, ErrBusy)
}
