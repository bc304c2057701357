package delta

import (
	"cmp"
	"errors"
	"time"
)

// rollBack returns to Before each path that we have taken to After. It goes on past errors, and then leaves
// the displaced files and the journal for another Apply.
func (a *applier) rollBack() error {
	failure := a.unlockFolders()
	tryEach := func(visit func(*item) error) {
		a.tree.forget()
		for _, it := range a.items {
			failure = cmp.Or(failure, explain("restore", it.Path, visit(it)))
		}
	}
	tryEach(a.removePart) // first, since the disk may be full
	var written []*item
	tryEach(func(it *item) error {
		ready, err := a.stageRollback(it)
		if ready {
			written = append(written, it)
		}
		return err
	})
	failure = errors.Join(failure, a.swap(written, Before))
	if failure == nil {
		tryEach(a.rescue)
	}
	if failure != nil {
		return errors.Join(failure, a.setFolderModes(Before))
	}
	return a.endJournal(Before)
}

// stageRollback reports whether a path holds what we wrote, and is ready to go back.
func (a *applier) stageRollback(it *item) (ready bool, err error) {
	if err := a.recoverExchange(it); err != nil {
		return false, err
	}
	it.now, _, err = a.tree.version(it.Path)
	isOurs := !a.journal.Untouched[it.Path] && !it.holds(Before) && (it.holds(After) || it.isHalfway())
	if err != nil || !isOurs {
		return false, err
	}
	if !a.tree.exists(it.spare) { // the displaced file has been deleted already
		err = a.stage(it, Before)
	}
	return err == nil, err
}

// rescue clears the temporary names after a rollback. A new edit that the rollback displaced gets its path back.
func (a *applier) rescue(it *item) error {
	if err := a.removePart(it); err != nil || !a.tree.exists(it.spare) {
		return err
	}
	now, _, err := a.tree.version(it.Path)
	if err != nil {
		return err
	}
	homeless := it.Before.hasContent() && !it.After.hasContent() && !now.hasContent()
	if !homeless && a.isStored(it, it.spare) {
		return a.tree.remove(it.spare)
	}
	a.conflicts[it.Path] = true
	if now.Type == Absent && a.tree.publish(it.spare, it.Path) == nil {
		return nil
	}
	if !now.hasContent() || !a.isStored(it, it.Path) {
		return a.keep(it)
	}
	if err := a.tree.exchange(it.spare, it.Path, it.third()); err != nil {
		return err
	}
	time.Sleep(lateWriterWait)
	return a.clearSpare(it)
}
