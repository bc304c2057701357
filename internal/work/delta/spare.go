package delta

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path"
	"time"

	"planwatchd/internal/base/safefile"
)

// spareName follows from the change alone, so that an Apply finds what a killed one left.
// It lies in the nearest folder that is there on both sides, which is on the same file system.
func spareName(f File, transient map[string]bool) string {
	folder := path.Dir(f.Path)
	for transient[folder] {
		folder = path.Dir(folder)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%x%x", f.Path, f.Before.Sum[:], f.After.Sum[:]))
	return path.Join(folder, fmt.Sprintf(".planwatchd-%x", sum[:10]))
}

// part is the name under which content is written. Unlike the spare name, it never holds anything of someone else's.
func (it *item) part() string { return it.spare + ".part" }

// third holds the displaced file during an exchange that is done by three renames.
func (it *item) third() string { return it.spare + ".old" }

func (a *applier) removePart(it *item) error {
	if !a.tree.exists(it.part()) {
		return nil
	}
	return a.tree.remove(it.part())
}

// recoverExchange finishes or undoes an exchange by three renames that was cut short.
func (a *applier) recoverExchange(it *item) error {
	if !a.tree.exists(it.third()) {
		return nil
	}
	if a.tree.exists(it.spare) {
		if err := a.tree.publish(it.third(), it.Path); !errors.Is(err, fs.ErrExist) {
			return err
		}
		if err := a.clearSpare(it); err != nil {
			return err
		}
	}
	return a.tree.renamePrivate(it.third(), it.spare)
}

// readClosed reads a path once no program has it open for writing. Such a program would go on writing to the file
// after it had lost its name. If one stays, the version comes with ErrBusy.
func (a *applier) readClosed(p string) (Version, error) {
	const pause = 5 * time.Millisecond
	for {
		v, hasWriter, err := a.tree.version(p)
		switch {
		case err != nil:
			return Version{Type: special}, err
		case !hasWriter:
			return v, nil
		case a.patience <= 0:
			return v, safefile.ErrBusy
		}
		wait := max(pause, a.patience/20)
		a.patience -= wait
		time.Sleep(wait)
	}
}

// checkDisplaced reports whether there is a displaced file that may be deleted. Any other is a conflict.
func (a *applier) checkDisplaced(it *item) (disposable bool, err error) {
	v, err := a.readClosed(it.spare)
	if err != nil || v.Type == Absent {
		return false, err
	}
	if v != it.Before && v != it.After {
		a.conflicts[it.Path] = true
		return false, nil
	}
	return true, nil
}

// deleteDisplaced reads the file once more just before it goes, since not every system shows who has it open.
func (a *applier) deleteDisplaced(it *item) error {
	disposable, err := a.checkDisplaced(it)
	if disposable {
		err = a.tree.remove(it.spare)
	}
	return errors.Join(err, a.removePart(it))
}

// isStored reports whether deleting what is at p loses nothing, because it is absent or the delta has its content.
func (a *applier) isStored(it *item, p string) bool {
	v, err := a.readClosed(p)
	return err == nil && (v.Type == Absent || v.hasContent() && (v.sameContent(it.Before) || v.sameContent(it.After)))
}

// clearSpare frees the spare name, and loses nothing.
func (a *applier) clearSpare(it *item) error {
	switch {
	case !a.tree.exists(it.spare):
		return nil
	case a.isStored(it, it.spare):
		return a.tree.remove(it.spare)
	}
	return a.keep(it)
}

// keep gives the file at the spare name a lasting one, and reports that as a conflict.
func (a *applier) keep(it *item) error {
	a.conflicts[it.Path] = true
	if a.tree.sameFile(it.spare, it.Path) { // a move by link and unlink was cut short
		return a.tree.remove(it.spare)
	}
	name := path.Base(it.Path)
	name = fmt.Sprintf("%s.planwatchd-kept-%08x", name[:min(len(name), 200)], rand.Uint32())
	kept := path.Join(path.Dir(it.spare), name)
	if err := a.tree.publish(it.spare, kept); err != nil {
		return err
	}
	a.conflicts[kept] = true
	return nil
}
