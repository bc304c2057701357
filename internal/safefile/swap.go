package safefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// maxDisplaced bounds what is read for keep. A larger file stays on disk.
const maxDisplaced = 64 << 20

// spare names the other side of a swap. The name is fixed, so that the next
// call finds what a killed one left.
func (r replacement) spare() string { return sibling(r.path, "swap") }

// swap exchanges the file for a new one, and then looks at what it displaced.
func (r replacement) swap() error {
	g, err := openGuard(r.kernel, r.path, writers)
	if err != nil {
		return err
	}
	defer g.close()
	if err := r.admit(g); err != nil {
		return err
	}
	if err := stage(r.spare(), r.next, 0o600, g.info); err != nil {
		return explainSwap(err)
	}
	// Staging is slow, and a swap not made need not be undone.
	err = g.untouched(r.path, r.old)
	if err == nil {
		err = explainSwap(r.kernel.exchange(r.spare(), r.path))
	}
	if err != nil {
		_ = r.kernel.remove(r.spare())
		return err
	}
	if err := g.disposable(r.spare(), r.old); err != nil {
		return r.swapBack(g, err)
	}
	_ = r.kernel.remove(r.spare()) // or else the next call does
	return nil
}

// explainSwap turns into errNoSwap the failures that leave writing in place
// possible: a read-only or sticky folder, or a file that is a mount point.
func explainSwap(err error) error {
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrPermission) ||
		errors.Is(err, unix.EBUSY) || errors.Is(err, unix.EROFS) {
		return errNoSwap
	}
	return err
}

// swapBack returns the displaced file to its name, unless ours has been edited
// or removed in its turn: then that, the later edit, stays.
func (r replacement) swapBack(g *guard, cause error) error {
	displaced, _, _ := Read(r.spare(), maxDisplaced)
	current, _, err := Read(r.path, int64(len(r.next)))
	back := err == nil && bytes.Equal(current, r.next) && r.kernel.exchange(r.spare(), r.path) == nil
	if !back {
		cause = g.failure(ErrChanged)
	}
	g.release()
	if back && r.keep != nil && len(displaced) > 0 && !bytes.Equal(displaced, r.old) {
		_ = r.keep(displaced) // only a second copy
	}
	if err := syncFolderOf(r.path); err != nil {
		return err
	}
	time.Sleep(linger)
	kept, err := r.clearSpare(r.old, r.next)
	if err != nil {
		kept = r.spare()
	}
	if kept != "" {
		return keptIn(kept, g.failure(ErrChanged))
	}
	return cause
}

// clearSpare frees the spare name. The file there is deleted if its content is
// safe elsewhere, and otherwise moves to the name returned.
func (r replacement) clearSpare(known ...[]byte) (kept string, err error) {
	spare := r.spare()
	if _, err := os.Lstat(spare); err != nil {
		return "", nil
	}
	if r.redundant(spare, known) {
		return "", r.kernel.remove(spare)
	}
	kept = sibling(r.path, unique("kept"))
	return kept, r.kernel.rename(spare, kept)
}

// redundant reports whether the file has no writer, and holds one of
// the known contents or one that keep has taken.
func (r replacement) redundant(path string, known [][]byte) bool {
	g, err := openGuard(r.kernel, path, writers)
	if err != nil {
		return false
	}
	defer g.close()
	data, err := io.ReadAll(io.LimitReader(g.file, maxDisplaced))
	if err != nil {
		return false
	}
	safe := slices.ContainsFunc(known, func(k []byte) bool { return bytes.Equal(k, data) }) ||
		r.keep != nil && r.keep(data) == nil
	return safe && g.untouched(path, data) == nil
}

func keptIn(path string, err error) error {
	return fmt.Errorf("%w; another version is kept in %s", err, path)
}
