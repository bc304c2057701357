package worklog

import (
	"context"
	"crypto/rand"
	"slices"

	"planwatchd/internal/plan"
	"planwatchd/internal/work/delta"
)

// Reject takes out all that some actions have changed, whether by an agent or by commands, or else nothing.
// That is logged as the work of the first.
func (w *Writer) Reject(ctx context.Context, actions []plan.NodeKey) (result TakenOut, err error) {
	w.holds = 0
	live := w.h.filter(func(e entry) bool { return slices.Contains(actions, e.Node) && e.isLive() })
	if len(live) == 0 {
		return result, nil
	}
	err = compose(ctx, w.filesOf(live), func(d *delta.Delta) (err error) {
		result.Any = len(d.Files) > 0
		for _, f := range d.Files {
			if f.Shared { // reversing it would take someone else's edit out too
				result.Conflicts = append(result.Conflicts, f.Path)
			}
		}
		if len(result.Conflicts) == 0 {
			reversal := entry{ID: rand.Text(), Node: actions[0], Kind: byRollback, Rejects: actions}
			result.Conflicts, err = w.merge(ctx, delta.Reverse(d), reversal)
			result.Reinstalled = w.reinstalledBy(reversal)
		}
		return err
	})
	return result, err
}
