package safefile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"
)

// lateWriterWait is how long a file stays watched between losing its name and
// being deleted. A program that looked the name up just before may yet write to
// it, and no lease shows such a program until its open is nearly done.
const lateWriterWait = 10 * time.Millisecond

// A guard is an open file, under a lease if the system has them.
type guard struct {
	kernel kernel
	file   *os.File
	info   fs.FileInfo
	leased bool
}

// openGuard opens path, for writing too if everyone is to be kept out. It
// returns ErrBusy if one of those to be kept out has the file open.
func openGuard(k kernel, path string, against openers) (*guard, error) {
	flag := os.O_RDONLY
	if against == everyone {
		flag = os.O_RDWR
	}
	f, info, err := openRegular(path, flag)
	if err != nil {
		return nil, err
	}
	err = k.lease(f, against)
	if errors.Is(err, ErrBusy) {
		f.Close()
		return nil, err
	}
	return &guard{kernel: k, file: f, info: info, leased: err == nil}, nil
}

// openUnguarded opens path for writing, and keeps nobody out.
func openUnguarded(k kernel, path string) (*guard, error) {
	f, info, err := openRegular(path, os.O_RDWR)
	if err != nil {
		return nil, err
	}
	return &guard{kernel: k, file: f, info: info}, nil
}

// release ends the lease. Closing would not while a child between fork and
// exec shares the descriptor.
func (g *guard) release() {
	if g.leased {
		g.kernel.unlease(g.file)
		g.leased = false
	}
}

func (g *guard) close() {
	g.release()
	g.file.Close()
}

// checkContent returns ErrChanged unless the file has this content and this name.
func (g *guard) checkContent(path string, want []byte) error {
	got := make([]byte, len(want)+1)
	n, err := g.file.ReadAt(got, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if !bytes.Equal(got[:n], want) {
		return g.failure(ErrChanged)
	}
	return g.checkName(path)
}

// checkName returns ErrChanged unless path names the file. Leases do not stop renames.
func (g *guard) checkName(path string) error {
	info, err := os.Lstat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err != nil || !os.SameFile(info, g.info) {
		return g.failure(ErrChanged)
	}
	return nil
}

// checkUntouched is checkContent for a file guarded against writers, and also
// returns ErrBusy if one is waiting to get in.
func (g *guard) checkUntouched(path string, want []byte) error {
	if err := g.checkContent(path, want); err != nil {
		return err
	}
	if g.leased && g.kernel.writerWaiting(g.file) {
		return g.failure(ErrBusy)
	}
	return nil
}

// confirmDisposable returns nil if the file, just renamed to path, may be deleted.
// It makes the rename durable, waits out lateWriterWait and checks again. A change
// that is already visible is reported without the wait.
func (g *guard) confirmDisposable(path string, want []byte) error {
	until := time.Now().Add(lateWriterWait)
	if err := g.checkUntouched(path, want); err != nil {
		return err
	}
	if err := syncFolderOf(path); err != nil {
		return err
	}
	time.Sleep(time.Until(until))
	return g.checkUntouched(path, want)
}

func (g *guard) failure(err error) error {
	return pathError("update", g.file.Name(), err)
}
