package ledger

import (
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/attempt"
)

// NoteEffort replaces what has gone into the plan's handed-over actions.
func (r *Record) NoteEffort(e *attempt.Effort) { r.Effort = e }

// AcceptChanges keeps changes to p that someone has asked for from being taken for an agent's ticks.
func (r *Record) AcceptChanges(p *plan.Plan, changes plan.Changes) {
	if r.Effort != nil {
		r.Effort = r.Effort.Accepting(p, changes)
	}
}

// ResetEffort gives back the attempts and the spend of a plan that has been reopened. r may be nil.
func (r *Record) ResetEffort(p *plan.Plan) {
	if r != nil && r.Effort != nil {
		r.Effort = r.Effort.Retrying(p)
	}
}
