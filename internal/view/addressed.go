package view

import (
	"strings"

	"planwatchd/internal/plan"
)

// At returns the run with hints that name its plan by this address.
func (r Run) At(address plan.Address) Run {
	r.Hint = address.In(r.Hint)
	// The rest of a failed plan's summary is the plan's own text.
	const retry = "`planwatchd retry`"
	if summary, found := strings.CutSuffix(r.Message, retry); found && r.PlanFailed {
		r.Message = summary + address.In(retry)
	}
	return r
}
