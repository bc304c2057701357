package ledger

import (
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/attempt"
)

// SetAttempts replaces what has gone into the plan's handed-over actions.
func (r *Record) SetAttempts(e *attempt.History) { r.Attempts = e }

// CloseSteps ends the attempts at the actions of p to which someone has given an outcome.
func (r *Record) CloseSteps(p *plan.Plan, changes plan.Changes) {
	if r.Attempts != nil {
		r.Attempts = r.Attempts.Marked(p, changes)
	}
}

// ResetAttempts gives back the attempts and the spend of a plan that has been reopened. r may be nil.
func (r *Record) ResetAttempts(p *plan.Plan) {
	if r != nil && r.Attempts != nil {
		r.Attempts = r.Attempts.Retrying(p)
	}
}
