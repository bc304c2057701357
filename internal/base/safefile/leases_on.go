//go:build linux && !noleases

package safefile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const hasLeases = true

// The kernel announces a waiting opener with SIGIO, which Go programs ignore.
func (host) lease(f *os.File, against openers) error {
	kind := unix.F_RDLCK
	if against == everyone {
		kind = unix.F_WRLCK
	}
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETLEASE, kind)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, unix.EAGAIN) && !onNetworkFileSystem(f):
		return pathError("open", f.Name(), ErrBusy)
	default:
		return errors.ErrUnsupported
	}
}

// onNetworkFileSystem reports whether f is on a file system that also answers EAGAIN when
// the server has not delegated the file, which waiting does not cure.
func onNetworkFileSystem(f *os.File) bool {
	var stat unix.Statfs_t
	if unix.Fstatfs(int(f.Fd()), &stat) != nil {
		return false
	}
	switch uint32(stat.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		return true
	default:
		return false
	}
}

func (host) unlease(f *os.File) {
	_, _ = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
}

func (host) writerWaiting(f *os.File) bool {
	kind, err := unix.FcntlInt(f.Fd(), unix.F_GETLEASE, 0)
	return err != nil || kind == unix.F_UNLCK
}

func (host) reserve(f *os.File, offset, n int64) error {
	err := retryOnEINTR(func() error {
		return unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_KEEP_SIZE, offset, n)
	})
	if err != nil {
		return pathError("write", f.Name(), err)
	}
	return nil
}
