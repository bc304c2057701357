package view

import (
	"planwatchd/internal/base/fault"
	"planwatchd/internal/plan"
)

// OnlyForOurs returns the error for a command that does not apply to another tool's plan, or nil for one of ours.
func OnlyForOurs(command, path string, p *plan.Plan) error {
	if !p.Format.Foreign {
		return nil
	}
	return fault.New(fault.Conflict, "%s does not apply to %s, which is another tool's plan (%s)",
		command, path, p.Format.Name).
		WithHint("nothing was changed; planwatchd reads such a file and writes its markers, and leaves the rest to its tool")
}
