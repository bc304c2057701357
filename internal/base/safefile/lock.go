package safefile

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A Lock is an exclusive flock. It ends with Unlock or with the process, and
// child processes do not inherit it.
type Lock struct {
	fd       int
	unlocked sync.Once
}

// LockDir locks the folder itself, which unlike a file in it is not replaced
// by an editor's save. It waits until ctx ends and then returns [ErrLocked].
func LockDir(ctx context.Context, dir string) (*Lock, error) {
	return lock(ctx, dir, unix.O_RDONLY|unix.O_DIRECTORY)
}

// LockFile takes a lock that is held for a process's life, creating the file
// with mode 0600 if needed. It returns [ErrLocked] if another process has it.
//
// It waits a moment first: a holder may be on its way out, and the lock of a
// killed one lasts until a child that it had just forked has called exec.
func LockFile(ctx context.Context, path string) (*Lock, error) {
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	return lock(ctx, path, unix.O_RDWR|unix.O_CREAT)
}

// IsLocked reports whether someone holds the lock that [LockFile] takes. It creates nothing. It briefly takes a
// shared lock, which does not affect other IsLocked calls and only delays LockFile.
func IsLocked(path string) bool {
	fd, err := openForLock(path, unix.O_RDONLY)
	if err != nil {
		return false
	}
	probe := &Lock{fd: fd}
	defer probe.Unlock()
	return errors.Is(flock(fd, unix.LOCK_SH), ErrLocked)
}

// Unlock releases the lock. Further calls, and calls on nil, do nothing.
func (l *Lock) Unlock() {
	if l == nil {
		return
	}
	l.unlocked.Do(func() {
		// Closing is not enough: a child between fork and exec shares the lock.
		_ = unix.Flock(l.fd, unix.LOCK_UN)
		_ = unix.Close(l.fd)
	})
}

func lock(ctx context.Context, path string, flag int) (*Lock, error) {
	fd, err := openForLock(path, flag)
	if err != nil {
		return nil, pathError("lock", path, err)
	}
	// A blocking flock could not be cancelled.
	if err := retry(ctx, ErrLocked, func() error { return flock(fd, unix.LOCK_EX) }); err != nil {
		_ = unix.Close(fd)
		return nil, pathError("lock", path, err)
	}
	return &Lock{fd: fd}, nil
}

func openForLock(path string, flag int) (fd int, err error) {
	err = retryOnEINTR(func() (err error) {
		fd, err = unix.Open(path, flag|safeOpenFlags|unix.O_CLOEXEC, 0o600)
		return err
	})
	return fd, err
}

// flock takes a lock without waiting, or returns ErrLocked.
func flock(fd, kind int) error {
	err := retryOnEINTR(func() error { return unix.Flock(fd, kind|unix.LOCK_NB) })
	if errors.Is(err, unix.EWOULDBLOCK) {
		return ErrLocked
	}
	return err
}
