package ledger

import (
	"planwatchd/internal/engine"
	"planwatchd/internal/handover"
	"planwatchd/internal/plan"
)

// ApproveWords records a person's leave to hand the plan's prose to an agent.
func (r *Record) ApproveWords(a handover.Approval) { r.Words = &a }

// StillPermitsWords reports whether an earlier approval of words has been neither revoked nor replaced.
func (r *Record) StillPermitsWords(earlier handover.Approval) bool {
	return r != nil && r.Words != nil && r.Words.Digest == earlier.Digest
}

// NoteEffort replaces what has gone into the plan's handed-over actions.
func (r *Record) NoteEffort(e *handover.Effort) { r.Effort = e }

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

// DoubtsPlan reports whether a valid plan has been ticked during an agent's attempt. r may be nil.
func (r *Record) DoubtsPlan(p *plan.Plan) bool { return r != nil && r.Effort.DoubtsPlan(p) }

// AwaitsGuard reports whether a failing --check is all that keeps a valid plan from completing. r may be nil.
func (r *Record) AwaitsGuard(p *plan.Plan) bool {
	if r == nil || r.Words == nil || r.Words.Guard == "" || r.Effort == nil {
		return false
	}
	return r.Effort.Guard.Failed() && engine.Next(p).Need == engine.Completed
}
