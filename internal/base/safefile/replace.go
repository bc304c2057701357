package safefile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path/filepath"
	"time"
)

// readerWait is how long readers get to close a file before it is swapped away
// from under them. Writing in place is safer, and most readers are brief.
const readerWait = 200 * time.Millisecond

// Replace durably changes the content of path from old to next. The caller
// holds [LockDir] and has saved old, for an interruption can leave the file [Torn].
//
// It returns [ErrChanged] if the file does not hold old, [ErrBusy] if a writer
// keeps it open until ctx ends, and [fs.ErrPermission] if it is read-only, even
// to root. If old equals next it does nothing.
//
// Under a write lease it compares and writes in place, which loses no edit.
// Where a reader stays or there are no leases, it swaps a new file in, and back
// out if the displaced one has changed, with any lines that were appended between
// the two swaps. Without leases, a program that opened the file before the swap
// and first writes after Replace returns goes unseen.
//
// keep, which may be nil, is given each edit that a swap displaces, now or in
// an earlier, killed call. An edit that is neither back at path nor safe with
// keep stays beside it as NAME.planwatchd-kept-*.
func Replace(ctx context.Context, path string, old, next []byte, keep func(displaced []byte) error) error {
	return replacement{kernel: host{}, path: path, old: old, next: next, keep: keep}.run(ctx)
}

// ReplacePrefix is [Replace] for a file that someone keeps appending to. If the
// file holds old and then more, the rest stays, as if it had been appended just
// afterwards. That needs a lease or a swap, and old and next must end in a newline.
//
// An interruption can leave a state that [Torn] does not know, so try Replace first.
func ReplacePrefix(ctx context.Context, path string, old, next []byte, keep func(displaced []byte) error) error {
	wholeLines := endsLine(old) && endsLine(next)
	return replacement{kernel: host{}, path: path, old: old, next: next, keep: keep, keepsAppended: wholeLines}.run(ctx)
}

type replacement struct {
	kernel        kernel
	path          string
	old, next     []byte
	keep          func(displaced []byte) error
	keepsAppended bool // what was appended after old stays; see ReplacePrefix
}

// run tries the safest method first: in place under a lease, then a swap, then in
// place with no lease to rely on.
func (r replacement) run(ctx context.Context) error {
	if bytes.Equal(r.old, r.next) {
		return nil
	}
	// A leftover that cannot be cleared is safe where it is, and stops only a swap.
	_, _ = r.clearSwapFile(r.old, r.next, nil)

	began := time.Now()
	return retry(ctx, ErrBusy, func() error {
		err := r.inPlace()
		stalled := errors.Is(err, ErrBusy) && time.Since(began) >= readerWait
		if stalled || errors.Is(err, errNoLease) {
			err = r.swap()
		}
		if errors.Is(err, errNoSwap) {
			// Unlike a rename, this cannot lose an atomic save or strand an open descriptor.
			err = r.inPlaceAsLastResort(stalled)
		}
		return err
	})
}

var (
	errNoLease = errors.New("no leases here")
	errNoSwap  = errors.New("no swapping here")
)

// inPlace writes under a lease that keeps everyone out, or returns errNoLease.
func (r replacement) inPlace() error {
	g, err := openGuard(r.kernel, r.path, everyone)
	if err != nil {
		return err
	}
	defer g.close()
	if !g.leased || r.kernel.shared(filepath.Dir(r.path)) {
		return errNoLease
	}
	if _, err := r.absorbAppended(g); err != nil {
		return err
	}
	return r.write(g)
}

// inPlaceAsLastResort writes in place although others may be writing too. On a
// share it still takes the lease, which keeps out the writers on this side.
func (r replacement) inPlaceAsLastResort(stalled bool) error {
	g, err := openGuard(r.kernel, r.path, everyone)
	if stalled && errors.Is(err, ErrBusy) { // a reader, for a writer would have stopped the swap
		g, err = openUnguarded(r.kernel, r.path)
	}
	if err != nil {
		return err
	}
	defer g.close()
	return r.write(g)
}

// checkReplaceable checks that the guarded file is the one to be replaced, and may be.
func (r replacement) checkReplaceable(g *guard) error {
	if g.info.Mode()&0o222 == 0 {
		return g.failure(fs.ErrPermission)
	}
	return g.checkContent(r.path, r.old)
}

func (r replacement) write(g *guard) error {
	if err := r.checkReplaceable(g); err != nil {
		return err
	}
	if growth := len(r.next) - len(r.old); growth > 0 {
		err := r.kernel.reserve(g.file, int64(len(r.old)), int64(growth))
		if err != nil && !unsupported(err) {
			return err
		}
	}
	err := r.kernel.overwrite(g.file, padded(r.next, len(r.old)))
	if err == nil && len(r.next) < len(r.old) {
		err = r.kernel.truncate(g.file, int64(len(r.next)))
	}
	if err != nil {
		return r.restoreOld(g, err)
	}
	// An atomic save may have taken the name meanwhile. Its edit is safe, but ours is not in it.
	if err := g.checkName(r.path); err != nil {
		return err
	}
	g.release()
	err = r.kernel.sync(g.file)
	if err != nil && r.markDirty(g) != nil {
		return fmt.Errorf("%w; save the file again once the disk is mended", err)
	}
	return err
}

// markDirty writes the file's content over itself. After a failed sync the kernel takes the lost pages for written,
// and later writes skip what reads as unchanged, so nothing else would bring them to the disk.
func (r replacement) markDirty(g *guard) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	err := retry(ctx, ErrBusy, func() error { return r.kernel.lease(g.file, everyone) })
	if errors.Is(err, ErrBusy) {
		return err
	}
	g.leased = err == nil
	data, err := io.ReadAll(io.NewSectionReader(g.file, 0, math.MaxInt64))
	if err != nil {
		return err
	}
	return r.kernel.writeWhole(g.file, data)
}

// restoreOld puts the old content back after a failed write. Its own write may fail
// at the same offset, by which point it has restored every damaged byte. So it
// ignores errors and checks the content instead.
func (r replacement) restoreOld(g *guard, cause error) error {
	_ = r.kernel.truncate(g.file, int64(len(r.old)))
	_ = r.kernel.overwrite(g.file, r.old)
	if g.checkContent(r.path, r.old) != nil {
		return fmt.Errorf("%w; the file is left partly written", cause)
	}
	return cause
}
