package safefile

import (
	"context"
	"errors"
	"io/fs"
)

// Move durably renames a file that holds want, across file systems too. The
// folder of to must exist.
//
// It returns [fs.ErrExist] if to is taken, [ErrBusy] if a writer keeps the file
// open until ctx ends, and [ErrChanged] if the content is not want. A file that
// changes on the way is moved back; if from has been made again by then, both
// files stay and the error names the other.
//
// An interrupted move across file systems can leave want under both names, or
// the source beside its old name as NAME.planwatchd-kept-*.
func Move(ctx context.Context, from, to string, want []byte) error {
	return move{kernel: host{}, from: from, to: to, want: want}.run(ctx)
}

type move struct {
	kernel   kernel
	from, to string
	want     []byte
}

func (m move) run(ctx context.Context) error {
	return retry(ctx, ErrBusy, func() error {
		g, err := openGuard(m.kernel, m.from, writers)
		if err != nil {
			return err
		}
		defer g.close()
		if err := g.checkContent(m.from, m.want); err != nil {
			return err
		}
		err = m.kernel.renameNew(m.from, m.to)
		if errors.Is(err, errors.ErrUnsupported) {
			return m.byCopy(g)
		}
		if err != nil {
			return err
		}
		if err := m.confirm(g); err != nil {
			return m.moveBack(g, m.to, err)
		}
		return nil
	})
}

// confirm makes the rename durable, if it moved the right thing. It need not wait
// for a late writer, whose edit still lands in a file with a name.
func (m move) confirm(g *guard) error {
	if err := g.checkUntouched(m.to, m.want); err != nil {
		return err
	}
	// All three are on one disk, so the last sync makes them all durable.
	if err := errors.Join(syncInOrder(g.file), syncFolderWith(syncInOrder, m.to), syncFolderOf(m.from)); err != nil {
		return err
	}
	return g.checkUntouched(m.to, m.want)
}

// byCopy copies, and then deletes the source by way of a private name, since
// deleting by the public one could hit a file that has just been saved there.
func (m move) byCopy(g *guard) error {
	err := publish(m.to, m.want, 0o600, g.info, func(temp, to string) error {
		return renameExclusive(m.kernel, temp, to)
	})
	if err != nil {
		return err
	}
	aside := sibling(m.from, withRandomSuffix("kept"))
	if err := m.kernel.rename(m.from, aside); err != nil {
		if !errors.Is(err, fs.ErrNotExist) { // or else the copy is the only one
			_ = m.kernel.remove(m.to)
		}
		return err
	}
	if err := g.confirmDisposable(aside, m.want); err != nil {
		err = m.moveBack(g, aside, err)
		_ = m.kernel.remove(m.to)
		return err
	}
	return m.kernel.remove(aside)
}

// moveBack returns the file now at moved to its old name, and returns cause if that worked.
func (m move) moveBack(g *guard, moved string, cause error) error {
	if renameExclusive(m.kernel, moved, m.from) != nil {
		return keptIn(moved, g.failure(ErrChanged))
	}
	_ = syncFolderOf(m.from) // the file is whole under either name
	return cause
}
