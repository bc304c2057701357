package run

import (
	"cmp"
	"time"

	"planwatchd/internal/handover"
	"planwatchd/internal/plan"
)

// Mandate is what lets a run hand its prose actions to an agent.
type Mandate struct {
	handover.Approval
	// Attempts and Timeout are the config's, from when the run was submitted.
	Attempts int           `json:"attempts"`
	Timeout  time.Duration `json:"timeout"`
}

// Entrust gives the run a mandate, or with nil takes it away.
func (r *Record) Entrust(m *Mandate) {
	r.Mandate = m
	r.Agent = ""
	if m != nil {
		r.Agent = m.Program.Name
	}
}

// Reading returns a valid plan as the run reads it: with an agent, its prose actions are handed over.
func (r *Record) Reading(p *plan.Plan) *plan.Plan {
	if r.Mandate == nil {
		return p
	}
	return handover.Marked(p, r.Grant)
}

// Deadline returns when a run with a mandate reaches its cap on time.
func (r *Record) Deadline() time.Time {
	return r.Began().Add(cmp.Or(r.Mandate.MaxTime, handover.DefaultMaxTime))
}

// isSameMandate reports whether two runs hand the same words to the same agent, or both have none.
func (r *Record) isSameMandate(other *Record) bool {
	if r.Mandate == nil || other.Mandate == nil {
		return r.Mandate == other.Mandate
	}
	return r.Mandate.Digest == other.Mandate.Digest && r.Mandate.Caps == other.Mandate.Caps
}
