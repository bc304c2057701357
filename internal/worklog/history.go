package worklog

import (
	"slices"
	"time"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/snapshot"
)

// worker says who may change the work tree after a snapshot.
type worker string

const (
	byRun     worker = "run"     // a run's commands for the action, or its rollback
	bySomeone worker = "someone" // whoever the action was handed over to
	byNobody  worker = "nobody"  // the run has paused, perhaps with the action unfinished
)

// noAction is the Action of an entry that has none, or whose action is no longer in the plan.
const noAction = -1

// entry is a snapshot, and what went on from it until the next one.
type entry struct {
	Snapshot snapshot.ID `json:"snapshot"`
	Worker   worker      `json:"worker"`
	Action   int         `json:"action"` // index in the outline
	// Saved maps each Restore path of the action to the paths that the snapshot holds for it.
	Saved map[string][]string `json:"saved,omitempty"`
	// Comparable says that the snapshot covers the whole work tree.
	Comparable bool `json:"comparable,omitempty"`
	// Until is when the work is known to have stopped, if no run was there to see it.
	Until time.Time `json:"until,omitzero"`
	// Spent says that no rollback goes back to this snapshot. Once an alternative has been
	// rolled back, its next attempt starts afresh.
	Spent bool `json:"spent,omitempty"`
}

// history is the entries of one plan, oldest first. Its methods do no I/O.
type history struct {
	Version int          `json:"version"`
	PlanID  string       `json:"plan_id"`
	Outline plan.Outline `json:"outline"`
	Entries []entry      `json:"entries"`
}

// follow makes the entries refer to the nodes of p, and spends those of actions that are rolled back.
func (h *history) follow(p *plan.Plan) {
	now := p.Follow(h.Outline)
	for i := range h.Entries {
		e := &h.Entries[i]
		if e.Action < 0 || e.Action >= len(now) || now[e.Action] == nil {
			e.Action = noAction
			continue
		}
		e.Spent = e.Spent || engine.IsRolledBack(now[e.Action])
		e.Action = now[e.Action].Index
	}
	h.PlanID = p.ID
	h.Outline = p.Outline()
}

// last returns the newest entry, or nil.
func (h *history) last() *entry {
	if len(h.Entries) == 0 {
		return nil
	}
	return &h.Entries[len(h.Entries)-1]
}

func (e entry) startsWork() bool { return e.Worker != byNobody && e.Action != noAction && !e.Spent }

// baseline returns the index of the entry from before an action's first attempt that is still in effect, or -1.
func (h *history) baseline(action *plan.Node) int {
	return slices.IndexFunc(h.Entries, func(e entry) bool { return e.startsWork() && e.Action == action.Index })
}

// baselinesAround returns the snapshots that a rollback which involves this action may go back to.
func (h *history) baselinesAround(action *plan.Node) (ids []snapshot.ID) {
	for n := range engine.OutermostAlternative(action).Walk {
		if at := h.baseline(n); at >= 0 {
			ids = append(ids, h.Entries[at].Snapshot)
		}
	}
	return ids
}

// spans returns the times, from the entry at start on, that count as work to undo. The last entry ends them.
func (h *history) spans(start int, counts func(entry) bool) (spans []snapshot.Span) {
	for i := start; i < len(h.Entries)-1; i++ {
		if e := h.Entries[i]; counts(e) {
			spans = append(spans, snapshot.Span{Before: e.Snapshot, After: h.Entries[i+1].Snapshot, Until: e.Until})
		}
	}
	return spans
}

func (e entry) isWithin(p *plan.Plan, alternative *plan.Node) bool {
	return e.Action != noAction && p.Nodes[e.Action].IsWithin(alternative)
}

// toRestore returns what restoring an action undoes: all that its alternative has
// done since the action began. found is false if that was not saved.
func (h *history) toRestore(p *plan.Plan, action *plan.Node) (u snapshot.Undo, found bool) {
	start := h.baseline(action)
	if start < 0 {
		return u, false
	}
	for _, declared := range action.Restore {
		paths, saved := h.Entries[start].Saved[declared]
		if !saved {
			return u, false
		}
		u.Whole = u.Whole || declared == plan.WholeTree
		u.Paths = append(u.Paths, paths...)
	}
	alternative := engine.Alternative(action)
	u.Spans = h.spans(start, func(e entry) bool { return e.Worker != byNobody && e.isWithin(p, alternative) })
	return u, true
}

// toCompare returns the work of an alternative whose leftovers are to be named.
// found is false if no run saw the work tree before it.
//
// A pause counts as that work if someone may have done some of it by hand then.
func (h *history) toCompare(p *plan.Plan, alternative *plan.Node) (u snapshot.Undo, found bool) {
	start := -1
	doneByHand := false
	for i, n := range engine.Attempted(alternative) {
		switch at := h.baseline(n); {
		case at >= 0 && (start < 0 || at < start):
			start = at
		case at < 0 && i == 0:
			return u, false
		case at < 0:
			doneByHand = true
		}
	}
	if start < 0 || !h.Entries[start].Comparable {
		return u, false
	}
	u.Whole = true
	u.Spans = h.spans(start, func(e entry) bool { return doneByHand || e.isWithin(p, alternative) })
	return u, true
}

// dropSpent forgets the oldest entries once no rollback can go back to them. The newest stays, as the next one's cache.
func (h *history) dropSpent() (dropped bool) {
	first := slices.IndexFunc(h.Entries, entry.startsWork)
	if first < 0 {
		first = max(0, len(h.Entries)-1)
	}
	h.Entries = h.Entries[first:]
	return first > 0
}

func (h *history) snapshots() (ids []snapshot.ID) {
	for _, e := range h.Entries {
		ids = append(ids, e.Snapshot)
	}
	return ids
}
