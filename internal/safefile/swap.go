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
	err = r.catchUp(g, func() error { return r.checkReplaceable(g) }, func([]byte) error { return nil })
	if err != nil {
		return err
	}
	if err := writeSynced(r.spare(), r.next, 0o600, g.info); err != nil {
		return explainSwap(err)
	}
	synced := len(r.next)
	// Writing the spare is slow, so check again: that is cheaper than swapping back.
	err = r.catchUp(g,
		func() error { return g.checkUntouched(r.path, r.old) },
		func(rest []byte) error { return appendTo(r.spare(), rest) })
	if err == nil {
		err = explainSwap(r.kernel.exchange(r.spare(), r.path))
	}
	if err != nil {
		_ = r.kernel.remove(r.spare())
		return err
	}
	err = g.confirmDisposable(r.spare(), r.old)
	if err == nil && len(r.next) > synced {
		err = errors.Join(syncAppended(r.path), g.checkUntouched(r.spare(), r.old))
	}
	if err != nil {
		return r.swapBack(g, err)
	}
	_ = r.kernel.remove(r.spare()) // or else the next call does
	// The swap has changed the folder, which must not look like a change made after this write.
	_ = unix.Lutimes(r.path, nil)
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

// swapBack returns the displaced file to its name, and with it the lines appended to the file
// that we swapped in. If that one has been otherwise edited or removed, the later change stays instead.
func (r replacement) swapBack(g *guard, cause error) error {
	displaced, _, _ := Read(r.spare(), maxDisplaced)
	current, _, err := Read(r.path, maxDisplaced)
	swappedBack := err == nil && r.isNextOrMore(current) && r.kernel.exchange(r.spare(), r.path) == nil
	g.release()
	safe := r.next
	quiet := true
	if swappedBack {
		if !bytes.HasPrefix(displaced, r.old) {
			time.Sleep(lateWriterWait) // a save in place may be half done, and would write over what we append
		}
		safe, quiet = r.carryBack()
	} else {
		cause = g.failure(ErrChanged)
		time.Sleep(lateWriterWait)
	}
	if swappedBack && r.keep != nil && len(displaced) > 0 && !bytes.Equal(displaced, r.old) {
		_ = r.keep(displaced) // the edit is back at path, so a failure loses nothing
	}
	if err := syncFolderOf(r.path); err != nil {
		return err
	}
	var kept string
	if quiet {
		kept, err = r.clearSpare(r.old, safe)
	} else {
		kept, err = r.setSpareAside()
	}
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
	if r.isRedundant(spare, known) {
		return "", r.kernel.remove(spare)
	}
	return r.setSpareAside()
}

func (r replacement) setSpareAside() (kept string, err error) {
	kept = sibling(r.path, withRandomSuffix("kept"))
	return kept, r.kernel.rename(r.spare(), kept)
}

// isRedundant reports whether the file has no writer, and holds one of
// the known contents or one that keep has taken.
func (r replacement) isRedundant(path string, known [][]byte) bool {
	g, err := openGuard(r.kernel, path, writers)
	if err != nil {
		return false
	}
	defer g.close()
	data, err := io.ReadAll(io.LimitReader(g.file, maxDisplaced))
	if err != nil {
		return false
	}
	isKnown := slices.ContainsFunc(known, func(k []byte) bool { return bytes.Equal(k, data) })
	safe := isKnown || r.keep != nil && r.keep(data) == nil
	return safe && g.checkUntouched(path, data) == nil
}

func keptIn(path string, err error) error {
	return fmt.Errorf("%w; another version is kept in %s", err, path)
}
