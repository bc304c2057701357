package worklog

import (
	"context"
	"crypto/rand"

	"planwatchd/internal/plan"
	"planwatchd/internal/work/delta"
)

// Reject takes out all that an action has changed, whether by an agent or by its commands, or else nothing.
func (w *Writer) Reject(ctx context.Context, action plan.NodeKey) (result TakenOut, err error) {
	w.holds = 0
	live := w.h.filter(func(e entry) bool { return e.Node == action && e.isLive() })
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
			reversal := entry{ID: rand.Text(), Node: action, Kind: byRollback, ReversesAll: true}
			result.Conflicts, err = w.merge(ctx, delta.Reverse(d), reversal)
			result.Reinstalled = w.reinstalledBy(reversal)
		}
		return err
	})
	return result, err
}
