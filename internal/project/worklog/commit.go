package worklog

import (
	"context"

	"planwatchd/internal/plan"
	"planwatchd/internal/work/branch"
	"planwatchd/internal/work/delta"
)

// Commit makes one commit on a branch of all that an action has changed since its last.
// It returns the commit's hash, or "" if that comes to nothing.
func (w *Writer) Commit(ctx context.Context, action plan.NodeKey, name string, c branch.Commit) (string, error) {
	isDue := func(e entry) bool { return e.Node == action && !e.Committed }
	due := w.h.filter(isDue)
	if len(due) == 0 {
		return "", nil
	}
	c.ID = due[len(due)-1].ID
	var hash string
	err := compose(ctx, w.filesOf(due), func(d *delta.Delta) (err error) {
		hash, err = branch.CommitDelta(ctx, w.copy.Top(), name, d, c)
		return err
	})
	if err != nil {
		return "", err
	}
	for i, e := range w.h.Entries {
		w.h.Entries[i].Committed = e.Committed || isDue(e)
	}
	return hash, w.save(w.h)
}
