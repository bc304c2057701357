package undo

import (
	"slices"
	"time"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/work/snapshot"
)

// Worker says who may change the work tree after a snapshot.
type Worker string

// The workers.
const (
	ByRun    Worker = "run"     // a run's commands for the action, or its rollback
	ByPerson Worker = "someone" // whoever the action was handed over to
	ByNobody Worker = "nobody"  // the run has paused, perhaps with the action unfinished
)

// noAction is the Action of an entry that has none.
const noAction = -1

// longAgo is the Until of a time in which any change may be someone else's.
var longAgo = time.Unix(1, 0)

// Entry is a snapshot, and what went on from it until the next one.
type Entry struct {
	Snapshot snapshot.ID `json:"snapshot"`
	Worker   Worker      `json:"worker"`
	// Nodes are the action and the groups above it, innermost first. There are none if no action was at work.
	Nodes []plan.NodeKey `json:"nodes,omitempty"`
	// Action is the index of the first of those that the plan still has, or noAction.
	Action int `json:"-"`
	// Saved maps each Restore path of the action to the paths that the snapshot holds for it.
	Saved map[string][]string `json:"saved,omitempty"`
	// Comparable says that the snapshot covers the whole work tree.
	Comparable bool `json:"comparable,omitempty"`
	// Until is when the work is known to have stopped, if no run was there to see it.
	Until time.Time `json:"until,omitzero"`
	// Rollback is how far the action's rollback has come, where the plan cannot say.
	Rollback run.RollbackProgress `json:"rollback,omitempty"`
	// Obsolete says that no rollback goes back to this snapshot. Once an alternative has been
	// rolled back, its next attempt starts afresh.
	Obsolete bool `json:"obsolete,omitempty"`
}

// history is the entries of one plan, oldest first. Its methods do no I/O.
type history struct {
	Version int     `json:"version"`
	Entries []Entry `json:"entries"`
}

// resolve finds each entry's action in p, and retires the entries of actions that are rolled back.
func (h *history) resolve(p *plan.Plan) {
	for i := range h.Entries {
		e := &h.Entries[i]
		e.Action = noAction
		for _, key := range e.Nodes { // the work of a removed action is still that of its group
			if n := p.Node(key); n != nil {
				e.Action = n.Index
				e.Obsolete = e.Obsolete || engine.IsRolledBack(n)
				break
			}
		}
	}
}

// entryFor begins an entry for work on a node, which may be nil.
func entryFor(n *plan.Node, by Worker) Entry {
	e := Entry{Worker: by, Action: noAction}
	if n != nil {
		e.Action = n.Index
	}
	for ; n != nil; n = n.Parent {
		e.Nodes = append(e.Nodes, n.Key)
	}
	return e
}

// last returns the newest entry, or nil.
func (h *history) last() *Entry {
	if len(h.Entries) == 0 {
		return nil
	}
	return &h.Entries[len(h.Entries)-1]
}

// workerAfter returns who was at work from a snapshot until the next.
func (h *history) workerAfter(id snapshot.ID) Worker {
	return h.Entries[slices.IndexFunc(h.Entries, func(e Entry) bool { return e.Snapshot == id })].Worker
}

func (e Entry) startsWork() bool { return e.Worker != ByNobody && e.Action != noAction && !e.Obsolete }

// baseline returns the index of the entry from before an action's first attempt that is still in effect, or -1.
func (h *history) baseline(action *plan.Node) int {
	return slices.IndexFunc(h.Entries, func(e Entry) bool { return e.startsWork() && e.Action == action.Index })
}

func (h *history) setRollback(action *plan.Node, progress run.RollbackProgress) (found bool) {
	at := h.baseline(action)
	if at >= 0 {
		h.Entries[at].Rollback = progress
	}
	return at >= 0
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
// With doubtPauses, a change during a pause may be such work too, and so is a conflict.
func (h *history) spans(start int, counts func(Entry) bool, doubtPauses bool) (spans []snapshot.Span) {
	for i := start; i < len(h.Entries)-1; i++ {
		e := h.Entries[i]
		span := snapshot.Span{Before: e.Snapshot, After: h.Entries[i+1].Snapshot, Until: e.Until}
		switch {
		case counts(e):
		case doubtPauses:
			span.Until = longAgo
		default:
			continue
		}
		spans = append(spans, span)
	}
	return spans
}

// anyDoneUnseen reports whether one of these actions was done with no run to take a snapshot before it.
func (h *history) anyDoneUnseen(actions []*plan.Node) bool {
	return slices.ContainsFunc(actions, func(n *plan.Node) bool { return h.baseline(n) < 0 })
}

// inCheckout leaves out the actions that an agent does in its copy.
func inCheckout(actions []*plan.Node) []*plan.Node {
	return slices.DeleteFunc(actions, func(n *plan.Node) bool { return n.HandedOver })
}

func (e Entry) isWithin(p *plan.Plan, alternative *plan.Node) bool {
	return e.Action != noAction && p.Nodes[e.Action].IsWithin(alternative)
}

// toRestore returns what restoring an action undoes: all that its alternative has
// done since the action began. found is false if that was not saved.
func (h *history) toRestore(p *plan.Plan, action *plan.Node) (u snapshot.Undo, found bool) {
	start := h.baseline(action)
	if start < 0 {
		return u, false
	}
	for _, declared := range action.ToRestore() {
		paths, saved := h.Entries[start].Saved[declared]
		if !saved {
			return u, false
		}
		u.Whole = u.Whole || declared == plan.WholeTree
		u.Paths = append(u.Paths, paths...)
	}
	alternative := engine.Alternative(action)
	attempted := engine.Attempted(alternative)
	later := attempted[slices.Index(attempted, action)+1:]
	isItsWork := func(e Entry) bool { return e.Worker != ByNobody && e.isWithin(p, alternative) }
	u.Spans = h.spans(start, isItsWork, h.anyDoneUnseen(inCheckout(later)))
	return u, true
}

// toCompare returns the work of an alternative whose leftovers are to be named.
// found is false if no run saw the work tree before it.
//
// A pause counts as that work if someone may have done some of it by hand then.
func (h *history) toCompare(p *plan.Plan, alternative *plan.Node) (u snapshot.Undo, found bool) {
	attempted := inCheckout(engine.Attempted(alternative))
	isItsWork := func(e Entry) bool { return e.isWithin(p, alternative) }
	start := slices.IndexFunc(h.Entries, func(e Entry) bool { return e.startsWork() && isItsWork(e) })
	if start < 0 || !h.Entries[start].Comparable || h.anyDoneUnseen(attempted[:min(1, len(attempted))]) {
		return u, false
	}
	u.Whole = true
	u.Spans = h.spans(start, isItsWork, h.anyDoneUnseen(attempted))
	return u, true
}

// dropObsolete forgets the oldest entries once no rollback can go back to them.
// The newest stays, as the next one's cache.
func (h *history) dropObsolete() (dropped bool) {
	first := slices.IndexFunc(h.Entries, Entry.startsWork)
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
