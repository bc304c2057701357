package safefile

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// safeOpenFlags keep an open from following a symlink, waiting on a FIFO or a
// lease, or adopting a terminal.
const safeOpenFlags = unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY

// leaseWait bounds a reader's wait for a lease. Leases last microseconds, so
// only a frozen holder outlasts it.
const leaseWait = 5 * time.Second

// Read returns the content of a regular file, and its state before the read.
// A file of more than limit bytes yields that state and [ErrTooLarge].
func Read(path string, limit int64) ([]byte, fs.FileInfo, error) {
	f, info, err := openToRead(path)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	if info.Size() > limit {
		return nil, info, pathError("read", path, ErrTooLarge)
	}
	data, err := readUpTo(f, info.Size(), min(limit, math.MaxInt64-1)+1)
	if int64(len(data)) > limit {
		return nil, info, pathError("read", path, ErrTooLarge)
	}
	return data, info, err
}

// ReadHead is like [Read], but returns the first n bytes of a longer file.
func ReadHead(path string, n int) ([]byte, fs.FileInfo, error) {
	f, info, err := openToRead(path)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	data, err := readUpTo(f, info.Size(), int64(max(n, 0)))
	return data, info, err
}

// openToRead is openRegular, waiting out a lease.
func openToRead(path string) (*os.File, fs.FileInfo, error) {
	f, info, err := openRegular(path, os.O_RDONLY)
	if !errors.Is(err, ErrBusy) {
		return f, info, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), leaseWait)
	defer cancel()
	err = retry(ctx, ErrBusy, func() (err error) {
		f, info, err = openRegular(path, os.O_RDONLY)
		return err
	})
	return f, info, err
}

// openRegular opens a regular file. It returns ErrBusy if a lease is in the way.
func openRegular(path string, flag int) (*os.File, fs.FileInfo, error) {
	f, err := os.OpenFile(path, flag|safeOpenFlags, 0)
	if err != nil {
		return nil, nil, explainOpen(path, err)
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = pathError("open", path, ErrNotRegular)
	}
	if err != nil {
		f.Close()
		return nil, nil, err
	}
	return f, info, nil
}

func explainOpen(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if errors.Is(err, unix.EWOULDBLOCK) {
		return pathError("open", path, ErrBusy)
	}
	// Each system has its own errors for symlinks, sockets and folders.
	if info, statErr := os.Lstat(path); statErr == nil && !info.Mode().IsRegular() {
		return pathError("open", path, ErrNotRegular)
	}
	return err
}

// readUpTo reads at most limit bytes from a newly opened file. One system call
// is enough if the file still has the expected size.
func readUpTo(f *os.File, size, limit int64) ([]byte, error) {
	data := make([]byte, 0, min(size+1, limit))
	for int64(len(data)) < limit {
		data = slices.Grow(data, 1)
		n, err := f.Read(data[len(data):min(int64(cap(data)), limit)])
		data = data[:len(data)+n]
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if err != nil || int64(len(data)) == size {
			break
		}
	}
	return data, nil
}

// Exists reports whether there is anything at path, even a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
