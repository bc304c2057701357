// Package plans is the use cases that read, mark, verify, create, archive and restore a plan.
package plans

import (
	"context"
	"errors"
	"slices"

	"planwatchd/internal/app"
	"planwatchd/internal/app/roots"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/shell/script"
	"planwatchd/internal/view"
)

// Status describes one plan, valid or not. It writes nothing to the plan.
func Status(deps *app.Deps, t app.Target) (view.Plan, error) {
	p := deps.ProjectToShow(t.Root)
	f, err := p.Find(t.Plan)
	if err != nil {
		return view.Plan{}, err
	}
	p.Identify(f) // or the next call would read the ledger again
	deps.Project(t.Root).DropLapsedEvidence(context.Background(), f)
	return view.Show(p.Files.Abs(f.Path), p.ForDisplay(f)), nil
}

// Listing is the plans of one or more roots.
type Listing struct {
	Plans []Listed `json:"plans"`
	// OtherPlans are those of other tools.
	OtherPlans []Listed `json:"other_plans,omitempty"`
	// Errors names the roots that could not be read.
	Errors []string `json:"errors,omitempty"`
	// Skipped names the places whose plans are not listed.
	Skipped []planfiles.Skip `json:"skipped,omitempty"`
}

// Listed is one plan in a listing.
type Listed struct {
	Root string `json:"root"`
	view.Summary
	Verdict recovery.Verdict `json:"verdict"`
}

// List describes the plans of the roots. It fails only if it can read none of them, and none is merely missing.
func List(deps *app.Deps, dirs ...string) (Listing, error) {
	listing, err := list(deps, dirs, func(p *project.Project, _ []*planfiles.File) []*planfiles.File { return p.Others() })
	return WithSkipped(deps, listing, dirs...), err
}

// WithSkipped adds to a listing of the roots what it passes over.
func WithSkipped(deps *app.Deps, listing Listing, dirs ...string) Listing {
	listing.Skipped = roots.SkippedBeside(deps, len(listing.Plans)+len(listing.OtherPlans), dirs...)
	return listing
}

// ListOursFirst is List, less the plans of other tools in a root that has one of ours open.
func ListOursFirst(deps *app.Deps, dirs ...string) (Listing, error) {
	return list(deps, dirs, func(p *project.Project, ours []*planfiles.File) []*planfiles.File {
		if project.AnyOpen(ours) {
			return nil
		}
		return p.Others()
	})
}

// ListAtWork is ListOursFirst with only those plans of other tools that are adopted, and the current
// one of the root here.
func ListAtWork(deps *app.Deps, here string, dirs ...string) (Listing, error) {
	return list(deps, dirs, func(p *project.Project, ours []*planfiles.File) []*planfiles.File {
		others := p.AdoptedOthers(p.StoredLedger())
		if project.AnyOpen(ours) {
			return slices.DeleteFunc(others, func(f *planfiles.File) bool { return p.LiveRun(f.Path) == nil })
		}
		if p.Files.Root != here || project.AnyOpen(others) {
			return others
		}
		if f, err := p.Current(nil); err == nil && f.IsOpen() {
			others = append(others, f)
		}
		return others
	})
}

// othersToList picks the plans of other tools for a listing, given ours.
type othersToList func(p *project.Project, ours []*planfiles.File) []*planfiles.File

func list(deps *app.Deps, dirs []string, others othersToList) (Listing, error) {
	listing := Listing{Plans: []Listed{}}
	var failures error
	for _, root := range dirs {
		p := deps.Project(root).Cached()
		known := p.StoredLedger()
		files, err := p.Plans(known)
		if err != nil && !planfiles.IsMissing(root) {
			listing.Errors = append(listing.Errors, err.Error())
			failures = errors.Join(failures, err)
		}
		describe := func(f *planfiles.File) Listed {
			summary := view.Summarize(p.Files.Abs(f.Path), p.ForDisplayAt(p.AddressAmong(files, f), f))
			return Listed{root, summary, p.Verdict(f, known.Plans[f.Path])}
		}
		for _, f := range files {
			listing.Plans = append(listing.Plans, describe(f))
		}
		for _, f := range others(p, files) {
			listing.OtherPlans = append(listing.OtherPlans, describe(f))
		}
	}
	if len(listing.Errors) == len(dirs) {
		return listing, failures
	}
	return listing, nil
}

// Checked is the diagnostics of some plans.
type Checked struct {
	Valid bool          `json:"valid"`
	Files []CheckedFile `json:"files"`
	// Skipped names the places whose plans were not checked.
	Skipped []planfiles.Skip `json:"skipped,omitempty"`
}

// CheckedFile is the diagnostics of one plan.
type CheckedFile struct {
	Path        string           `json:"path"`
	Valid       bool             `json:"valid"`
	Diagnostics plan.Diagnostics `json:"diagnostics"`
}

// selected returns the plan that a target names, or all of ours in its root.
func selected(deps *app.Deps, t app.Target) ([]*planfiles.File, error) {
	p := deps.Project(t.Root)
	if t.Plan == "" {
		return p.Plans(p.StoredLedger())
	}
	f, err := p.Find(t.Plan)
	return []*planfiles.File{f}, err
}

// Check validates the plans that the targets name. A target without one stands for all of its root's.
func Check(deps *app.Deps, targets ...app.Target) (Checked, error) {
	checked := Checked{Valid: true, Files: []CheckedFile{}}
	for _, t := range targets {
		files, err := selected(deps, t)
		if err != nil && len(targets) == 1 {
			return checked, err
		}
		if err != nil { // one bad name does not hide the other files
			problem := fault.From(err)
			file := CheckedFile{Path: t.Plan}
			file.Diagnostics.Error(1, plan.Unreadable, problem.Message, problem.Hint.String())
			checked.Valid = false
			checked.Files = append(checked.Files, file)
			continue
		}
		if p := deps.Project(t.Root); t.Plan == "" && !project.AnyOpen(files) {
			files = append(files, p.AdoptedOthers(p.StoredLedger())...)
		}
		if t.Plan == "" {
			checked.Skipped = append(checked.Skipped, roots.SkippedBeside(deps, len(files), t.Root)...)
		}
		for _, f := range files {
			file := CheckedFile{Path: deps.Files(t.Root).Abs(f.Path), Valid: f.Plan.Valid()}
			file.Diagnostics = f.Plan.Diagnostics.For(addressAmong(deps, t, files, f))
			script.WarnOfVacuousChecks(f.Plan, &file.Diagnostics)
			checked.Valid = checked.Valid && file.Valid
			checked.Files = append(checked.Files, file)
		}
	}
	return checked, nil
}

// Next says what a plan needs. It writes nothing to the plan.
func Next(ctx context.Context, deps *app.Deps, target app.Target) (advice view.Advice, err error) {
	_, err = deps.Project(target.Root).Read(ctx, func(tx *project.ReadTx) error {
		f, _, err := tx.Load(target.Plan)
		if err == nil {
			advice = advise(tx.Project, f, "")
			tx.TellNext(f, tx.Session())
			advice.WarnOfOpenBoxes()
		}
		return err
	})
	return advice, err
}

// advise says where a valid plan stands. archive is its path in the history, or "".
func advise(p *project.Project, f *planfiles.File, archive string) view.Advice {
	advice := view.Advise(p.Files.Abs(f.Path), f.Path, p.ForDisplay(f))
	if r := p.RunWithPendingCheck(f); r != nil && (advice.Need != engine.Running || !p.HasDaemon(r)) {
		pending := fault.From(view.UncheckedError(r.ID))
		advice.Warnings = append(advice.Warnings, advice.Address.Sprintf("%s; %s", pending.Message, pending.Hint))
	}
	if archive != "" {
		advice.Archived = p.Files.Abs(archive)
	}
	return advice
}

// addressAmong returns the address of one of the plans that selected has returned for a target.
func addressAmong(deps *app.Deps, target app.Target, selected []*planfiles.File, f *planfiles.File) hint.Address {
	if target.Plan == "" {
		return deps.Project(target.Root).AddressAmong(selected, f)
	}
	return deps.Project(target.Root).AddressOf(f)
}
