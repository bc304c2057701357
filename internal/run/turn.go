package run

import (
	"planwatchd/internal/approval"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// HasTurn reports whether a run that is alive is doing what its plan needs next, or is about to.
// Whoever else did that too would do it twice.
func (r *Record) HasTurn(s Situation) bool {
	position := engine.Next(r.Reading(s.Plan))
	switch {
	case r.State == Waiting && position.Key() == r.WaitsAt:
		return false
	case r.State == Running && (r.Mandate != nil || r.IsUnderWay(position)):
		return true
	}
	s.WorkLog = noWorkLog{}
	s.Effort = s.Effort.In(s.Plan)
	kind := Decide(NewMemory(r), s).Directive.Kind
	return kind != End && kind != HandOver
}

// IsUnderWay reports whether the plan says that one of the run's commands has begun.
func (r *Record) IsUnderWay(position engine.Position) bool {
	for _, n := range position.Rollbacks {
		if n.RollbackState == plan.RollbackRunning {
			return true
		}
	}
	if position.Need != engine.Continue {
		return false
	}
	_, isCommand := r.Grant.Command(position.Node, approval.Run)
	return isCommand
}

// noWorkLog errs towards the run's turn. Where the real one knows better, the run soon waits and says so.
type noWorkLog struct{}

func (noWorkLog) RollbackBegun(*plan.Plan, *plan.Node) bool   { return false }
func (noWorkLog) OnlyRestoreLeft(*plan.Plan, *plan.Node) bool { return false }
