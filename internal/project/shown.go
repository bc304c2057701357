package project

import (
	"planwatchd/internal/plan"
	"planwatchd/internal/workspace"
)

// Shown returns a copy of a plan with what its file does not say: its address, the
// evidence for its successes, which checks are approved, and whether a run has the next turn.
// Whatever describes a plan to someone starts from this.
func (p *Project) Shown(f *workspace.File) *plan.Plan {
	shown := f.Plan.Clone()
	shown.Address = p.AddressOf(f)
	if shown.Valid() {
		p.Facts(f).Show(shown)
	}
	return shown
}
