package run

import (
	"slices"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
)

// HasTurn reports whether a run that is alive is doing what its plan needs next, or is about to.
// Whoever else did that too would do it twice. Without s.Rollbacks it may say yes of a run that is about to wait.
func (r *Record) HasTurn(s Input) bool {
	position := engine.Next(r.WithAgentSteps(s.Plan))
	switch {
	case r.State == Waiting && position.Key() == r.WaitsAt:
		return false
	case r.State == Running && (r.hasAgent() || r.IsUnderWay(position)):
		return true
	}
	kind := Decide(NewProgress(r), s).Directive.Kind
	return kind != End && kind != SnapshotForPerson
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
	_, isCommand := r.Approval.Command(position.Node, approval.Run)
	return isCommand
}

// AllowsMarkBeside reports whether a mark on an action of p, which may be nil, can be made while the run's agents are
// at work. It can on a person's step that is ready beside them, unless it would undo their work. On a branch,
// nothing would record the person's changes for a commit.
func (r *Record) AllowsMarkBeside(p *plan.Plan, n *plan.Node, outcome engine.Outcome) bool {
	if n == nil || !n.ForPerson || r.Branch != "" || outcome != engine.Done && outcome != engine.Started {
		return false
	}
	_, isCommand := r.Approval.Command(n, approval.Run)
	isIt := func(ready *plan.Node) bool { return ready.Key == n.Key }
	return !isCommand && slices.ContainsFunc(engine.Next(p).Ready(), isIt)
}
