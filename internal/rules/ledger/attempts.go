package ledger

import (
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/attempt"
)

// SetAttempts replaces what has gone into the plan's handed-over actions.
func (r *Record) SetAttempts(e *attempt.History) { r.Attempts = e }

// AcceptChanges keeps changes to p that someone has asked for from being taken for an agent's ticks.
func (r *Record) AcceptChanges(p *plan.Plan, changes plan.Changes) {
	if r.Attempts != nil {
		r.Attempts = r.Attempts.Accepting(p, changes)
	}
}

// ResetAttempts gives back the attempts and the spend of a plan that has been reopened. r may be nil.
func (r *Record) ResetAttempts(p *plan.Plan) {
	if r != nil && r.Attempts != nil {
		r.Attempts = r.Attempts.Retrying(p)
	}
}
