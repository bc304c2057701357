package safefile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// A kernel makes the calls that change a shared file or decide how to. Tests
// stand in for it to take features away and to act between two calls.
//
// A call that the system or file system lacks returns [errors.ErrUnsupported].
type kernel interface {
	// lease makes others wait to open f's file until unlease. It returns
	// ErrBusy if one of them has it open already.
	lease(f *os.File, against openers) error
	unlease(f *os.File)
	// writerWaiting reports whether a writer is waiting for the lease on f to end.
	writerWaiting(f *os.File) bool
	// shared reports whether dir is on a share (FUSE or 9p), where a lease does not stop writers on the other side.
	shared(dir string) bool

	// reserve allocates n bytes at offset without changing the file's size.
	reserve(f *os.File, offset, n int64) error
	// overwrite skips what the file holds already, and writeWhole does not.
	overwrite(f *os.File, data []byte) error
	writeWhole(f *os.File, data []byte) error
	truncate(f *os.File, size int64) error
	sync(f *os.File) error

	exchange(a, b string) error
	// renameNew renames unless to exists. It is unsupported across file systems.
	renameNew(from, to string) error
	rename(from, to string) error
	link(from, to string) error
	remove(path string) error
}

// openers says whom a lease keeps out.
type openers int

const (
	writers openers = iota
	everyone
)

// host is the real kernel.
type host struct{}

func (host) overwrite(f *os.File, data []byte) error {
	return Patch(f, data, 0)
}

func (host) writeWhole(f *os.File, data []byte) error {
	_, err := f.WriteAt(data, 0)
	return err
}

func (host) sync(f *os.File) error                 { return Sync(f) }
func (host) truncate(f *os.File, size int64) error { return f.Truncate(size) }
func (host) rename(from, to string) error          { return os.Rename(from, to) }
func (host) link(from, to string) error            { return os.Link(from, to) }
func (host) remove(path string) error              { return os.Remove(path) }

// renameWith runs one of the system's special renames.
func renameWith(from, to string, call func() error) error {
	err := retryOnEINTR(call)
	if err == nil {
		return nil
	}
	if unsupported(err) || errors.Is(err, unix.EXDEV) {
		err = errors.ErrUnsupported
	}
	return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
}

// unsupported includes EINVAL, which is how most file systems decline a flag.
func unsupported(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, unix.EINVAL)
}

func retryOnEINTR(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func owner(info fs.FileInfo) (uid, gid int) {
	stat := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid)
}
