package view

import (
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// Advice is where a plan stands after an operation, and what it needs next.
type Advice struct {
	Path     string        `json:"path"`
	Title    string        `json:"title"`
	Status   plan.Status   `json:"status"`
	Progress plan.Progress `json:"progress"`
	Next
	// Marked is what a mark has recorded.
	Marked        *Marked  `json:"marked,omitempty"`
	Announcements []string `json:"announcements,omitempty"`
	// BranchNotes say what the operation has committed, and what has become of the plan's worktree.
	BranchNotes []string `json:"branch_notes,omitempty"`
	// Summary says what a failed plan tried.
	Summary  string   `json:"summary,omitempty"`
	Archived string   `json:"archived,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Advise describes a valid plan, given its absolute path and its path in the root.
func Advise(absolute, inRoot string, p *plan.Plan) Advice {
	position := engine.Next(p)
	a := Advice{
		Path:     absolute,
		Title:    p.Title,
		Status:   position.Plan.Status,
		Progress: position.Plan.Progress(),
		Next:     NextOf(position),
	}
	if a.Need == engine.Running && a.Status == plan.StatusCompleted {
		a.Status = plan.StatusInProgress // the run has a check to make first
	}
	if position.Need == engine.Failed {
		a.Summary = FailureSummary(position.Plan, inRoot).For(p.Address).String()
	}
	return a
}
