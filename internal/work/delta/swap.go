package delta

import (
	"errors"
	"io/fs"
	"slices"
	"syscall"
	"time"
)

// stage writes the content of a side under the item's part name.
func (a *applier) stage(it *item, side Side) error {
	if err := a.removePart(it); err != nil || !it.Version(side).hasContent() {
		return err
	}
	err := a.tree.create(it.part(), a.delta.content(it.File, side), it.Path, len(a.items) <= few)
	if errors.Is(err, fs.ErrNotExist) { // someone has removed its folder
		a.conflicts[it.Path] = true
		return nil
	}
	return err
}

// swap durably takes items to a side, whose contents have been staged. It deletes only empty folders: all else that
// it displaces gets the spare name. A path that someone has just changed is passed over, and found when it is verified.
func (a *applier) swap(items []*item, to Side) error {
	if len(items) == 0 {
		return a.sync() // a killed Apply may not have
	}
	var failure error
	note := func(it *item, err error) {
		raced := errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
		if !raced && failure == nil {
			failure = explain("write", it.Path, err)
		}
	}
	proceed := func() bool { return failure == nil || to == Before } // as much as possible is put back
	failure = a.sync()
	for _, it := range slices.Backward(items) {
		if proceed() {
			note(it, a.vacate(it, it.Version(to)))
		}
	}
	now := time.Now() // one for all, so that make sees no order among them
	for _, it := range items {
		if proceed() {
			note(it, a.place(it, it.Version(to), now))
		}
	}
	displaces := slices.ContainsFunc(items, func(it *item) bool { return it.now.hasContent() })
	if a.tree.isScratch || !displaces {
		return errors.Join(failure, a.sync())
	}
	late := time.After(lateWriterWait)
	err := errors.Join(failure, a.sync())
	<-late
	return err
}

// vacate frees a path whose occupant cannot be exchanged for what is wanted.
func (a *applier) vacate(it *item, want Version) error {
	switch {
	case it.now.Type == Folder && want.Type != Folder:
		return a.tree.removeFolder(it.Path)
	case it.now.hasContent() && !want.hasContent():
		return a.tree.renamePrivate(it.Path, it.spare)
	}
	return nil
}

func (a *applier) place(it *item, want Version, now time.Time) error {
	if want.Type == Folder {
		return a.tree.makeFolder(it.Path, want.Mode|ownerAccess)
	}
	if !want.hasContent() {
		return nil
	}
	source := it.part()
	if !a.tree.exists(source) {
		source = it.spare // the displaced file goes back
	}
	a.tree.touch(source, now)
	if !it.now.hasContent() {
		return a.tree.publish(source, it.Path)
	}
	if source != it.spare {
		if err := a.tree.renamePrivate(source, it.spare); err != nil {
			return err
		}
	}
	err := a.tree.exchange(it.spare, it.Path, it.third())
	if err != nil {
		return errors.Join(a.recoverExchange(it), err)
	}
	return nil
}
