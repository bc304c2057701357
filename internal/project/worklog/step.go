package worklog

import (
	"context"
	"os"

	"planwatchd/internal/plan"
	"planwatchd/internal/rules/landing"
	"planwatchd/internal/work/delta"
	"planwatchd/internal/work/patch"
)

func (w *Writer) stepOf(action plan.NodeKey) *step {
	if w.h.Steps[action] == nil {
		w.h.Steps[action] = &step{}
	}
	return w.h.Steps[action]
}

// Fresh makes the copy equal to the checkout, for the checks that come before a node's work.
func (w *Writer) Fresh(ctx context.Context, node plan.NodeKey) error {
	err := w.sync(ctx, 0)
	if err == nil {
		w.holds = node
	}
	return err
}

// Tidy has the copy made anew if those checks have changed it, so that this is not taken for the agent's work.
func (w *Writer) Tidy(ctx context.Context) {
	scratch := w.entryFile("baseline")
	defer remove(scratch)
	if files, _, err := w.copy.Capture(ctx, scratch, landing.Step{}); err != nil || len(files) > 0 {
		w.Leave()
	}
}

// Forget drops the unlanded work of an action that begins anew.
func (w *Writer) Forget(action plan.NodeKey) error {
	if w.h.Steps[action] == nil {
		return nil
	}
	remove(w.savedFile(action), w.clashFile(action))
	delete(w.h.Steps, action)
	return w.save(w.h)
}

// Resume has the copy hold an action's saved work, on top of the checkout as it is now unless the copy has that
// work already. If the two conflict, it holds the checkout alone.
func (w *Writer) Resume(ctx context.Context, action plan.NodeKey) (conflicts []string, err error) {
	if w.holds == action && !w.clashes && !w.isSpoilt {
		return nil, nil
	}
	if err := w.sync(ctx, action); err != nil {
		return nil, err
	}
	if exists(w.savedFile(action)) {
		w.lane.BuiltFor = action // its checks may build it
		conflicts, err = withDelta(w.savedFile(action), func(d *delta.Delta) ([]string, error) {
			return w.copy.Resume(ctx, d)
		})
	}
	if err == nil && len(conflicts) > 0 && w.lane.BuiltFor == action {
		err = w.sync(ctx, 0)
	}
	if err == nil {
		w.holds = action
		w.clashes = len(conflicts) > 0
	}
	return conflicts, err
}

// Leave says that the copy may have changed in ways that are not to be kept.
func (w *Writer) Leave() { w.holds = 0 }

// Spoil is Leave for work that is saved and has passed its checks, which still count.
func (w *Writer) Spoil() { w.isSpoilt = true }

// BeginAttempt notes that an agent is about to work in the copy, which Resume has readied. text is that of
// a landing.Step. Call Capture afterwards.
func (w *Writer) BeginAttempt(action plan.NodeKey, text string) error {
	if w.clashes {
		if err := os.Rename(w.savedFile(action), w.clashFile(action)); err != nil {
			return err
		}
		w.clashes = false
	}
	w.stepOf(action).Held = nil
	w.lane.BuiltFor = action
	return w.begin(uncaptured{Node: action, Kind: byAgent, Text: text})
}

// SaveResumed saves an action's work as Resume has merged it, unless the copy had it already.
func (w *Writer) SaveResumed(ctx context.Context, action plan.NodeKey, text string) error {
	if w.isCaptured {
		return nil
	}
	return w.SaveChecked(ctx, action, text)
}

// SaveChecked saves an action's work as its checks have left it.
func (w *Writer) SaveChecked(ctx context.Context, action plan.NodeKey, text string) error {
	if _, err := w.saveStep(ctx, action, text); err != nil {
		return err
	}
	return w.save(w.h)
}

func (w *Writer) saveStep(ctx context.Context, action plan.NodeKey, text string) ([]landing.Held, error) {
	files, held, err := w.copy.Capture(ctx, w.savedFile(action), landing.Step{Text: text, Changed: w.changedPaths()})
	if err != nil {
		return nil, err
	}
	var deleted []string
	for _, f := range files {
		if f.After.Type == delta.Absent && (f.Class == landing.Work || f.Class == landing.Ignored) {
			deleted = append(deleted, f.Path)
		}
	}
	for _, other := range w.writers {
		if other != w && other.holds == action {
			other.Leave()
		}
	}
	w.isCaptured = true
	w.checked = w.copy.Synced()
	s := w.stepOf(action)
	s.Deleted = w.copy.Uncommitted(deleted)
	s.HasChanges = len(files) > 0 || exists(w.clashFile(action))
	return held, nil
}

// SavedPatch returns an action's unlanded work, which may be none.
func (w *Writer) SavedPatch(ctx context.Context, action plan.NodeKey) (patch.Patch, error) {
	return w.patchIn(ctx, w.savedFile(action))
}

// ClashingPatch returns an action's earlier work that conflicts with the checkout, which may be none.
func (w *Writer) ClashingPatch(ctx context.Context, action plan.NodeKey) (patch.Patch, error) {
	if w.clashes {
		return w.SavedPatch(ctx, action)
	}
	return w.patchIn(ctx, w.clashFile(action))
}

func (w *Writer) patchIn(ctx context.Context, file string) (patch.Patch, error) {
	if !exists(file) {
		return patch.Patch{}, nil
	}
	return withDelta(file, func(d *delta.Delta) (patch.Patch, error) { return patchOf(ctx, w.site.Checkout, d) })
}

func withDelta[T any](path string, use func(*delta.Delta) (T, error)) (result T, err error) {
	d, err := delta.Open(path)
	if err != nil {
		return result, err
	}
	defer d.Close()
	return use(d)
}
