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

// swapFile names the other side of a swap. The name is fixed, so that the next
// call finds what a killed one left.
func (r replacement) swapFile() string { return sibling(r.path, "swap") }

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
	if err := writeSynced(r.swapFile(), r.next, 0o600, g.info); err != nil {
		return explainSwap(err)
	}
	synced := len(r.next)
	// Writing the swap file is slow, so check again: that is cheaper than swapping back.
	err = r.catchUp(g,
		func() error { return g.checkUntouched(r.path, r.old) },
		func(rest []byte) error { return appendTo(r.swapFile(), rest) })
	if err == nil {
		err = explainSwap(r.kernel.exchange(r.swapFile(), r.path))
	}
	if err != nil {
		_ = r.kernel.remove(r.swapFile())
		return err
	}
	err = g.confirmDisposable(r.swapFile(), r.old)
	if err == nil && len(r.next) > synced {
		err = errors.Join(syncAppended(r.path), g.checkUntouched(r.swapFile(), r.old))
	}
	if err != nil {
		return r.swapBack(g, err)
	}
	_ = r.kernel.remove(r.swapFile()) // or else the next call does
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
	displaced, _, _ := Read(r.swapFile(), maxDisplaced)
	current, _, err := Read(r.path, maxDisplaced)
	swappedBack := err == nil && r.isNextWithAppends(current) && r.kernel.exchange(r.swapFile(), r.path) == nil
	g.release()
	safe := r.next
	quiet := true
	if swappedBack {
		if !bytes.HasPrefix(displaced, r.old) {
			time.Sleep(lateWriterWait) // a save in place may be half done, and would write over what we append
		}
		safe, quiet = r.copyAppendedBack()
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
		kept, err = r.clearSwapFile(r.old, safe)
	} else {
		kept, err = r.keepSwapFile()
	}
	if err != nil {
		kept = r.swapFile()
	}
	if kept != "" {
		return keptIn(kept, g.failure(ErrChanged))
	}
	return cause
}

// clearSwapFile frees the name of the swap file. The file there is deleted if its content is
// safe elsewhere, and otherwise moves to the name returned.
func (r replacement) clearSwapFile(known ...[]byte) (kept string, err error) {
	swapFile := r.swapFile()
	if _, err := os.Lstat(swapFile); err != nil {
		return "", nil
	}
	if r.isRedundant(swapFile, known) {
		return "", r.kernel.remove(swapFile)
	}
	return r.keepSwapFile()
}

func (r replacement) keepSwapFile() (kept string, err error) {
	kept = sibling(r.path, withRandomSuffix("kept"))
	return kept, r.kernel.rename(r.swapFile(), kept)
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
