package ops

import (
	"context"
	"errors"

	"planwatchd/internal/engine"
	"planwatchd/internal/fault"
	"planwatchd/internal/plan"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/view"
	"planwatchd/internal/workspace"
)

// Status describes one plan, valid or not. It writes nothing.
func (o *Ops) Status(t Target) (view.Plan, error) {
	f, err := o.open(t)
	if err != nil {
		return view.Plan{}, err
	}
	return view.Show(o.Project(t.Root).Abs(f.Path), f.Plan), nil
}

// Listing is the plans of one or more roots.
type Listing struct {
	Plans []Listed `json:"plans"`
	// Errors names the roots that could not be read.
	Errors []string `json:"errors,omitempty"`
}

// Listed is one plan in a listing.
type Listed struct {
	Root string `json:"root"`
	view.Summary
	Verdict recovery.Verdict `json:"verdict"`
}

// List describes the plans of the roots. It fails only if it can read none of them.
func (o *Ops) List(roots ...string) (Listing, error) {
	listing := Listing{Plans: []Listed{}}
	var failures error
	for _, root := range roots {
		files, ledger, err := o.files(root)
		if err != nil {
			listing.Errors, failures = append(listing.Errors, err.Error()), errors.Join(failures, err)
		}
		for _, f := range files {
			summary := view.Summarize(o.Project(root).Abs(f.Path), f.Plan)
			listing.Plans = append(listing.Plans, Listed{root, summary, o.verdict(root, f, ledger.Plans[f.Path])})
		}
	}
	if len(listing.Errors) == len(roots) {
		return listing, failures
	}
	return listing, nil
}

// Checked is the diagnostics of some plans.
type Checked struct {
	Valid bool          `json:"valid"`
	Files []CheckedFile `json:"files"`
}

// CheckedFile is the diagnostics of one plan.
type CheckedFile struct {
	Path        string           `json:"path"`
	Valid       bool             `json:"valid"`
	Diagnostics plan.Diagnostics `json:"diagnostics"`
}

// selected returns the plan that a target names, or all of its root's.
func (o *Ops) selected(t Target) ([]*workspace.File, error) {
	if t.Plan == "" {
		files, _, err := o.files(t.Root)
		return files, err
	}
	f, err := o.open(t)
	return []*workspace.File{f}, err
}

// Check validates the plans that the targets name. A target without one stands for all of its root's.
func (o *Ops) Check(targets ...Target) (Checked, error) {
	checked := Checked{Valid: true, Files: []CheckedFile{}}
	for _, t := range targets {
		files, err := o.selected(t)
		if err != nil && len(targets) == 1 {
			return checked, err
		}
		if err != nil { // one bad name does not hide the other files
			problem := fault.From(err)
			file := CheckedFile{Path: t.Plan}
			file.Diagnostics.Error(1, plan.Unreadable, problem.Message, problem.Hint)
			checked.Valid, checked.Files = false, append(checked.Files, file)
			continue
		}
		for _, f := range files {
			file := CheckedFile{o.Project(t.Root).Abs(f.Path), f.Plan.Valid(), append(plan.Diagnostics{}, f.Plan.Diagnostics...)}
			checked.Valid, checked.Files = checked.Valid && file.Valid, append(checked.Files, file)
		}
	}
	return checked, nil
}

// Advice is where a plan stands after an operation, and what it needs next.
type Advice struct {
	Path     string        `json:"path"`
	Title    string        `json:"title"`
	Status   plan.Status   `json:"status"`
	Progress plan.Progress `json:"progress"`
	view.Next
	Announcements []string `json:"announcements,omitempty"`
	// Summary says what a failed plan tried.
	Summary  string   `json:"summary,omitempty"`
	Archived string   `json:"archived,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

func advise(project workspace.Project, f *workspace.File, archived string) Advice {
	step := engine.Next(f.Plan)
	a := Advice{Path: project.Abs(f.Path), Title: f.Plan.Title, Status: step.Plan.Status, Progress: step.Plan.Progress(), Next: view.NextOf(step)}
	if step.Need == engine.Failed {
		a.Summary = view.FailureSummary(step.Plan, f.Path)
	}
	if archived != "" {
		a.Archived = project.Abs(archived)
	}
	return a
}

// Next says what a plan needs. It writes nothing to the plan.
func (o *Ops) Next(ctx context.Context, target Target) (advice Advice, err error) {
	_, err = o.transact(ctx, target.Root, reading, func(t *tx) error {
		f, err := t.load(target)
		if err == nil {
			advice = advise(t.project, f, "")
		}
		return err
	})
	return advice, err
}
