package run

import (
	"maps"
	"slices"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// Progress is what a run's process carries from one directive to the next.
type Progress struct {
	record               *Record
	executed, rolledBack map[plan.NodeKey]bool // as Record.Executed
	last                 *Result               // nil before the first directive
	outages              map[string]outage     // by the name of an agent
	// lanes has the turns under way, by their Lane, and parked the endings that wait while other steps can go on.
	lanes  map[int]Directive
	parked map[plan.NodeKey]Transition
	// isSerial says that a turn has used up its share of the money, so that the next gets all that is left.
	isSerial bool
	// hasTried says that the checks have had their trial.
	hasTried bool
	// rechecked is the action whose work has just been checked a second time, after a merge, or 0.
	rechecked plan.NodeKey
}

// NewProgress returns the memory of a process that has just claimed the run.
func NewProgress(r *Record) *Progress {
	m := &Progress{record: r, executed: map[plan.NodeKey]bool{}, rolledBack: map[plan.NodeKey]bool{}}
	m.outages = map[string]outage{}
	m.lanes = map[int]Directive{}
	for _, key := range r.Executed.Actions {
		m.executed[key] = true
	}
	for _, key := range r.Executed.Rollbacks {
		m.rolledBack[key] = true
	}
	return m
}

// Record takes in the result of the last directive.
func (m *Progress) Record(result Result) {
	delete(m.lanes, result.Lane)
	if result.Status == Launched {
		m.lanes[result.Lane] = result.Directive
	}
	if result.Status == Launched || result.Kind == Collect || result.Kind == EndLane {
		m.last = nil
		return
	}
	m.last = &result
	m.isSerial = m.isSerial || result.Turn.Ending == headless.OverBudget
	m.hasTried = m.hasTried || result.Kind == Trial
	if result.Status == Stale {
		m.rechecked = result.Node.Key
	} else if result.Kind != Judge && result.Kind != Review || result.Node.Key != m.rechecked {
		m.rechecked = 0
	}
	m.noteOutage(result)
	switch {
	case result.Status == NotBegun:
	case result.Kind == Act:
		m.executed[result.Node.Key] = true
		delete(m.rolledBack, result.Node.Key) // that undid an attempt which was set aside
	case result.Kind == RollBack:
		m.rolledBack[result.Node.Key] = true
	}
}

// NoteDecision takes in a decision whose changes have been written.
func (m *Progress) NoteDecision(d Decision) { m.parked = d.parked }

// Immediate returns the directive that follows from the last result alone, if there
// is one: an ending with nothing to record, or the second half of a rollback.
// The plan need not be read for those, and may be gone.
func (m *Progress) Immediate() (Directive, bool) {
	last := m.last
	if last == nil || last.Kind.isForAgentStep() || last.Outcome() != "" || last.takesBackStart() {
		return Directive{}, false
	}
	if ending, ends := last.ending(); ends {
		return Directive{Kind: End, Ending: m.restAt(ending, last.written())}, true
	}
	second := Directive{Kind: Restore, Plan: last.Plan, Node: last.Node, start: last.start, continues: true}
	if last.takesOut {
		second.Kind = TakeOut
	}
	return second, last.Kind == RollBack
}

// BrokenBy returns the ending for an error that keeps the run from reading or writing its plan.
func (m *Progress) BrokenBy(err error) Transition {
	ending := Transition{Cause: Broken, Err: err}
	if m.last != nil && m.last.Outcome() != "" {
		ending.Node = m.last.Node
		ending.Unwritten = m.last.Outcome()
	}
	return ending
}

// restAt adds to an ending what the run must remember if it waits at the plan p.
func (m *Progress) restAt(ending Transition, p *plan.Plan) Transition {
	if ending.Cause.State() == Waiting {
		position := engine.Next(p)
		ending.WaitsAt = position.Key()
		ending.Executed = m.executedWith(executedIn(position.Plan))
	}
	return ending
}

// executedWith returns what the run has executed, and some more actions.
func (m *Progress) executedWith(actions []plan.NodeKey) Executed {
	actions = slices.AppendSeq(actions, maps.Keys(m.executed))
	slices.Sort(actions)
	return Executed{Actions: slices.Compact(actions), Rollbacks: slices.Sorted(maps.Keys(m.rolledBack))}
}
