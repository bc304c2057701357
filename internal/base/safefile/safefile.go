// Package safefile reads, writes and moves files that other programs edit at
// the same time without taking any lock.
//
// Paths are absolute, with symlinks already resolved. No function follows a
// symlink in the last element or blocks on a FIFO. A context bounds only the
// waiting: every operation is tried once, even if its context has ended.
package safefile

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"time"
)

// The errors of this package arrive wrapped; test for them with [errors.Is].
var (
	ErrChanged    = errors.New("changed by another program")
	ErrBusy       = errors.New("in use by another program")
	ErrLocked     = errors.New("locked by another process")
	ErrNotRegular = errors.New("not a regular file")
	ErrTooLarge   = errors.New("file too large")
)

func pathError(op, path string, err error) error {
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// retry calls try until it returns something other than again, or ctx ends.
// The pauses stay short and are jittered, so that a caller that has waited long
// is about as likely to get its turn as one that has just arrived.
func retry(ctx context.Context, again error, try func() error) error {
	const (
		shortest = 200 * time.Microsecond
		longest  = 4 * time.Millisecond
	)
	for pause := shortest; ; pause = min(2*pause, longest) {
		err := try()
		if !errors.Is(err, again) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause/2 + rand.N(pause/2)):
		}
	}
}
