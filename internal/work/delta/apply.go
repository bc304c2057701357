package delta

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"planwatchd/internal/base/safefile"
)

const (
	// few is the number of paths up to which syncing each is quicker than syncing their file system.
	few = 16
	// lateWriterWait is how long a displaced file is left before it is read for the last time.
	// A program that looked its name up just before may yet open it.
	lateWriterWait = 10 * time.Millisecond
)

// errConflict ends an attempt whose conflicts have been noted.
var errConflict = errors.New("conflict")

// Apply makes dir hold a prepared delta, durably. After a kill, call it again with the same delta file: it keeps
// a journal beside that file while it works.
//
// If someone changes a path meanwhile, so that it holds neither side, their bytes stay, whatever Apply had written is
// put back, and the path is a conflict. If two of their versions compete for a path, the earlier gets the name
// PATH.planwatchd-kept-*, which is among the conflicts too. After an error it likewise puts back what it can.
// What an Apply that ran to its end has written is not put back by another.
//
// It writes all new contents under temporary names, then swaps them in, and deletes what they displaced only when
// it has compared both that and dir with the delta.
func Apply(ctx context.Context, d *Delta, dir string) (conflicts []string, err error) {
	return apply(ctx, d, dir, false)
}

// ApplyToScratch is Apply for a folder in which nobody else writes, and whose files need not outlast a power cut.
func ApplyToScratch(ctx context.Context, d *Delta, dir string) (conflicts []string, err error) {
	return apply(ctx, d, dir, true)
}

func apply(ctx context.Context, d *Delta, dir string, isScratch bool) (conflicts []string, err error) {
	t, err := openTree(dir, d.Files)
	if err != nil {
		return nil, err
	}
	defer t.close()
	t.isScratch = isScratch
	return newApplier(d, t).run(ctx)
}

type applier struct {
	delta   *Delta
	tree    *tree
	journal journal
	items   []*item // by path
	// folders has those whose entries change.
	folders   map[string]bool
	conflicts map[string]bool
	// patience is what is left of the time to wait for programs to close files.
	patience time.Duration
}

// An item is a path on its way from one side to the other.
type item struct {
	File
	// spare is a temporary name. It holds the new content just before the swap, and the displaced one after it.
	spare string
	// now is what the path held when it was last read.
	now Version
}

func newApplier(d *Delta, t *tree) *applier {
	a := &applier{delta: d, tree: t, folders: map[string]bool{}, conflicts: map[string]bool{}, patience: 2 * time.Second}
	transient := map[string]bool{} // folders that come or go
	for _, f := range d.Files {
		transient[f.Path] = (f.Before.Type == Folder) != (f.After.Type == Folder)
		a.items = append(a.items, &item{File: f, spare: spareName(f, transient)})
		a.folders[path.Dir(f.Path)] = true
	}
	return a
}

func (a *applier) run(ctx context.Context) (conflicts []string, err error) {
	err = a.resumeJournal()
	if err == nil {
		err = a.survey(ctx)
	}
	if err == nil {
		err = a.forward(ctx)
	}
	var errBack error
	if err != nil && a.journal.begun {
		errBack = a.rollBack()
	}
	if errors.Is(err, errConflict) {
		err = nil
	}
	if errBack != nil {
		err = errors.Join(err, fmt.Errorf("not everything could be put back: %w", errBack))
	}
	return slices.Sorted(maps.Keys(a.conflicts)), err
}

// each visits the items in order, with no folder left open from earlier.
func (a *applier) each(verb string, items []*item, visit func(*item) error) error {
	a.tree.forget()
	for _, it := range items {
		if err := visit(it); err != nil {
			return explain(verb, it.Path, err)
		}
	}
	return nil
}

func (a *applier) stopIfConflicts(err error) error {
	if err == nil && len(a.conflicts) > 0 {
		return errConflict
	}
	return err
}

// survey reads every path. Each must hold one of the sides.
func (a *applier) survey(ctx context.Context) error {
	return a.stopIfConflicts(a.each("read", a.items, func(it *item) (err error) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := a.recoverExchange(it); err != nil {
			return err
		}
		it.now, err = a.readClosed(it.Path)
		switch {
		case it.holds(After):
			return nil
		case errors.Is(err, safefile.ErrBusy):
			return explain("replace", it.Path, err)
		case err != nil:
			return err
		case !it.holds(Before) && !it.isHalfway():
			a.conflicts[it.Path] = true
		}
		return nil
	}))
}

// holds reports whether the path held a side. The mode counts only where it must: a changed mode of Before is someone's
// edit, but some file systems do not store the mode that we give After. The modes of folders are in the journal.
func (it *item) holds(side Side) bool {
	want := it.Version(side)
	if want.Type == Folder || side == After && !it.Before.sameContent(it.After) {
		return it.now.sameContent(want)
	}
	return it.now == want
}

// isHalfway reports whether the path is empty between being a folder and being a file or a link.
func (it *item) isHalfway() bool {
	return it.now.Type == Absent && it.Before.Type != Absent && it.After.Type != Absent &&
		it.Before.hasContent() != it.After.hasContent()
}

func (a *applier) forward(ctx context.Context) error {
	if err := a.beginJournal(); err != nil {
		return err
	}
	pending := slices.DeleteFunc(slices.Clone(a.items), func(it *item) bool { return it.holds(After) })
	err := a.each("write", pending, func(it *item) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := a.clearSpare(it); err != nil {
			return err
		}
		return a.stage(it, After)
	})
	if err := a.stopIfConflicts(err); err != nil {
		return err
	}
	if err := a.swap(pending, After); err != nil {
		return err
	}
	if err := a.stopIfConflicts(a.each("replace", a.items, a.verify)); err != nil {
		return err
	}
	if err := a.stopIfConflicts(a.each("replace", a.items, a.deleteDisplaced)); err != nil {
		return err
	}
	return a.endJournal(After)
}

// verify checks that a path holds After, and that what this displaced was Before.
func (a *applier) verify(it *item) error {
	now, _, err := a.tree.version(it.Path)
	if err != nil {
		return err
	}
	occupied := now.Type == Folder && it.Before.Type == Folder && it.After.Type == Absent
	if !now.sameContent(it.After) && !occupied {
		a.conflicts[it.Path] = true
	}
	_, err = a.checkDisplaced(it)
	return err
}

func (a *applier) sync() error {
	a.tree.forget()
	return a.tree.syncFolders(a.folders, len(a.items) > few)
}
