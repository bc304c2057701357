package run

import (
	"maps"
	"slices"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// Memory is what a run's process carries from one directive to the next.
type Memory struct {
	record   *Record
	executed map[string]bool // by id, which is stable while the approval holds
	last     *Result         // nil before the first directive
}

// NewMemory returns the memory of a process that has just claimed the run.
func NewMemory(r *Record) *Memory {
	m := &Memory{record: r, executed: map[string]bool{}}
	for _, id := range r.Executed {
		m.executed[id] = true
	}
	return m
}

// Remember takes in the result of the last directive.
func (m *Memory) Remember(result Result) {
	m.last = &result
	if result.Kind == Act && result.Status != NotBegun {
		m.executed[result.Node.ID] = true
	}
}

// Ending returns how the last result ends the run, if it does so with nothing
// to record. There is then no need to read the plan again.
func (m *Memory) Ending() (Transition, bool) {
	if m.last == nil || m.last.Outcome() != "" || m.last.takesBackStart() {
		return Transition{}, false
	}
	ending, ends := m.last.ending()
	if !ends {
		return Transition{}, false
	}
	return m.restAt(ending, m.last.Plan.With(m.last.start)), true
}

// BrokenBy returns the ending for an error that keeps the run from reading or writing its plan.
func (m *Memory) BrokenBy(err error) Transition {
	ending := Transition{Cause: Broken, Err: err}
	if m.last != nil && m.last.Outcome() != "" {
		ending.Node = m.last.Node
		ending.Unwritten = m.last.Outcome()
	}
	return ending
}

// restAt adds to an ending what the run must remember if it waits at the plan p.
func (m *Memory) restAt(ending Transition, p *plan.Plan) Transition {
	if ending.Cause.State() == Waiting {
		position := engine.Next(p)
		executed := slices.AppendSeq(ExecutedIn(position.Plan), maps.Keys(m.executed))
		slices.Sort(executed)
		ending.WaitsAt = position.Key()
		ending.Executed = slices.Compact(executed)
	}
	return ending
}
