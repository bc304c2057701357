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

// swapFile returns the path of the file that is exchanged with r.path. The name is fixed, so that the next call
// finds a file left by a killed process.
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
	_ = r.kernel.remove(r.swapFile()) // if this fails, the next call removes it
	// The swap updated the folder's mtime. Touch the file, so that the folder does not look newer than this write.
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
	if r.preserve(swapFile, known) {
		return "", r.kernel.remove(swapFile)
	}
	return r.keepSwapFile()
}

func (r replacement) keepSwapFile() (kept string, err error) {
	kept = sibling(r.path, withRandomSuffix("kept"))
	return kept, r.kernel.rename(r.swapFile(), kept)
}

// preserve passes the content of the file to keep, unless it is one of the known contents. It reports whether the
// file may now be deleted: its content is safe elsewhere, and it has no writer.
func (r replacement) preserve(path string, known [][]byte) bool {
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
