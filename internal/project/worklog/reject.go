package worklog

import (
	"context"
	"crypto/rand"
	"slices"

	"planwatchd/internal/plan"
	"planwatchd/internal/rules/landing"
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
		hasCommand := slices.ContainsFunc(live, func(e entry) bool { return e.Kind != byAgent })
		for _, f := range d.Files {
			if hasCommand && (f.Class == landing.Work || f.Class == landing.Ignored) {
				result.MayBeOthers = append(result.MayBeOthers, f.Path)
			}
			if f.Shared { // reversing it would take someone else's edit out too
				result.Conflicts = append(result.Conflicts, f.Path)
			}
		}
		if len(result.Conflicts) == 0 {
			reversal := entry{ID: rand.Text(), Node: actions[0], Kind: byRollback, Rejects: actions}
			result.Conflicts, err = w.merge(ctx, delta.Reverse(d), reversal)
			result.Kept = w.entryFile(reversal.ID)
			result.Reinstalled = w.reinstalledBy(reversal)
		}
		return err
	})
	return result, err
}
