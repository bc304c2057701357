package worklog

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"planwatchd/internal/plan"
	"planwatchd/internal/work/delta"
)

// ErrNoWork says that an action has no saved work to land.
var ErrNoWork = errors.New("its saved work is gone")

// Landed is a step's work that is in the checkout.
type Landed struct {
	// Deleted has the files that it removed, and whose content no commit had. The zip file Kept has that content.
	Deleted []string
	Kept    string
}

// Landed returns what Land has done under an id, or nil.
func (w *Writer) Landed(id string) *Landed {
	e := w.h.find(id)
	if e == nil || e.Pending {
		return nil
	}
	return &Landed{Deleted: e.Deleted, Kept: w.entryFile(id)}
}

// IsStale reports whether the checkout has changed since the copy that was last checked was made from it.
func (w *Writer) IsStale(ctx context.Context, action plan.NodeKey) (bool, error) {
	if w.holds != action || w.checked != w.copy.Synced() {
		return true, nil
	}
	return w.copy.CheckoutChanged(ctx)
}

// Land merges an action's saved work into the checkout, durably, and logs that under an id.
// With conflicts it changes nothing.
func (w *Writer) Land(ctx context.Context, action plan.NodeKey, id string) (conflicts []string, err error) {
	w.holds = 0
	if !exists(w.savedFile(action)) {
		return nil, ErrNoWork
	}
	d, err := delta.Open(w.savedFile(action))
	if err != nil {
		return nil, err
	}
	defer d.Close()
	conflicts, err = w.merge(ctx, d, entry{ID: id, Node: action, Kind: byAgent, Deleted: w.stepOf(action).Deleted})
	if err == nil && len(conflicts) == 0 {
		w.noteChanged(d.Files)
	}
	return conflicts, err
}

// TakenOut is what TakeOut has done.
type TakenOut struct {
	// Any says that there was work to take out.
	Any bool
	// Conflicts has the files that were edited since, which keep the work where it is.
	Conflicts []string
	// Reinstalled is as in delta.Delta.
	Reinstalled []string
}

// TakeOut reverses an action's landed work, the latest first. If only has paths from the checkout, the rest stays.
func (w *Writer) TakeOut(ctx context.Context, action plan.NodeKey, only []string) (result TakenOut, err error) {
	w.holds = 0
	if err := w.settle(ctx); err != nil {
		return result, err
	}
	landed := w.h.filter(func(e entry) bool { return e.Node == action && e.Kind == byAgent && !e.Undone })
	for _, e := range slices.Backward(landed) {
		result.Any = true
		reversal := entry{ID: rand.Text(), Node: action, Kind: byRollback, Reverses: e.ID}
		result.Conflicts, err = withDelta(w.entryFile(e.ID), func(d *delta.Delta) ([]string, error) {
			reversed := delta.Reverse(d)
			reversed.Files = slices.DeleteFunc(reversed.Files, func(f delta.File) bool { return !w.isAmong(only, f.Path) })
			return w.merge(ctx, reversed, reversal)
		})
		if err != nil || len(result.Conflicts) > 0 {
			return result, err
		}
		result.Reinstalled = append(result.Reinstalled, w.reinstalledBy(reversal)...)
	}
	return result, nil
}

func (w *Writer) reinstalledBy(reversal entry) []string {
	reinstalled, _ := withDelta(w.entryFile(reversal.ID), func(d *delta.Delta) ([]string, error) { // it only warns
		return d.Reinstalled, nil
	})
	return reinstalled
}

// isAmong reports whether a path from the top lies in one of some paths from the checkout. No paths mean all.
func (w *Writer) isAmong(paths []string, path string) bool {
	abs := filepath.Join(w.copy.Top(), path) + "/"
	holdsIt := func(p string) bool { return strings.HasPrefix(abs, filepath.Join(w.site.Checkout, p)+"/") }
	return len(paths) == 0 || slices.ContainsFunc(paths, holdsIt)
}

// merge makes the changes of d in the checkout, as the entry e.
func (w *Writer) merge(ctx context.Context, d *delta.Delta, e entry) (conflicts []string, err error) {
	conflicts, err = delta.Prepare(ctx, d, w.copy.Top(), w.entryFile(e.ID))
	if err != nil || len(conflicts) > 0 {
		return conflicts, err
	}
	e.Pending = true
	w.touched = append(w.touched, e.Node)
	w.h.Entries = append(w.h.Entries, e)
	if err := w.save(w.h); err != nil {
		w.drop(e.ID)
		return nil, err
	}
	return w.finish(ctx, e.ID)
}

// finish applies a pending entry. It stays pending only after an error that has left it half made.
func (w *Writer) finish(ctx context.Context, id string) (conflicts []string, err error) {
	conflicts, err = withDelta(w.entryFile(id), func(d *delta.Delta) ([]string, error) {
		return delta.Apply(context.WithoutCancel(ctx), d, w.copy.Top())
	})
	if err != nil && delta.IsHalfApplied(w.entryFile(id)) {
		return nil, err
	}
	e := w.h.find(id)
	var unused []string
	e.Pending = false
	switch {
	case err != nil || len(conflicts) > 0:
		unused = []string{w.entryFile(id)}
		w.drop(id)
	case len(e.Rejects) > 0:
		for i, other := range w.h.Entries {
			w.h.Entries[i].Undone = other.Undone || slices.Contains(e.Rejects, other.Node) && other.isLive()
		}
		w.lane.BuiltFor = e.Node
	case e.Reverses != "":
		w.h.find(e.Reverses).Undone = true
		w.lane.BuiltFor = e.Node
	default:
		for _, l := range w.h.Lanes {
			if l.BuiltFor == e.Node {
				l.BuiltFor = 0
			}
		}
		unused = []string{w.savedFile(e.Node), w.clashFile(e.Node)}
		delete(w.h.Steps, e.Node)
	}
	if unsaved := w.save(w.h); unsaved != nil {
		return nil, cmp.Or(err, unsaved)
	}
	remove(unused...)
	return conflicts, err
}

func (w *Writer) drop(id string) {
	w.h.Entries = w.h.filter(func(e entry) bool { return e.ID != id })
}
