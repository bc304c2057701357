package project

import (
	"planwatchd/internal/plan"
	"planwatchd/internal/text"
	"planwatchd/internal/workspace"
)

// AddressOf returns what hints about a plan must give to --plan.
func (p *Project) AddressOf(f *workspace.File) plan.Address {
	if meant, err := p.Find(""); err == nil && meant.Path == f.Path {
		return ""
	}
	return plan.Address(text.Escape(f.Path))
}
