package timeline

import (
	"maps"
	"time"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
)

// ByEdit returns the cause of a version that someone saved at a time. The file's
// time is not believed if it lies in the future.
func ByEdit(saved, now time.Time) Cause {
	if saved.IsZero() || saved.After(now) {
		saved = now
	}
	return Cause{Time: saved, Who: Who{Kind: Edit}}
}

// Follow adds entries for whatever is new in a valid version of the plan, so following it twice adds nothing.
// removed is as in its outline. It reports whether the log has changed.
func (l *Log) Follow(p *plan.Plan, removed []plan.Entry, c Cause) bool {
	if last := len(l.Entries) - 1; last >= 0 && c.Time.Before(l.Entries[last].Time) {
		c.Time = l.Entries[last].Time // a file's clock lags, and a copy may keep an old time
	}
	old := l.base
	l.base = baselineOf(p)
	l.base.Dropped = old.Dropped
	for _, gone := range removed {
		if _, wasThere := old.Nodes[gone.Key]; wasThere && gone.Kind == plan.Action {
			e := c.entry(nil, Removed, "")
			e.Node = gone.ID
			e.Label = text.Clip(gone.Label, maxLabel)
			l.add(e)
		}
	}
	moves := make([]move, len(p.Nodes))
	for i, n := range p.Nodes {
		moves[i] = move{condition{State: plan.Pending}, n}
		if was, known := old.Nodes[n.Key]; known {
			moves[i].from = was.condition
			l.base.Nodes[n.Key] = tracked{conditionOf(n), was.Since}
		} else if n.Kind == plan.Action {
			l.add(c.entry(n, Added, ""))
		}
	}
	for _, next := range describe(moves, old.Status, p.Status, c) {
		l.apply(next)
	}
	return old.Status != l.base.Status || !maps.Equal(old.Nodes, l.base.Nodes)
}
