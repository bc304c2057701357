package project

import (
	"path/filepath"
	"slices"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/worklog"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
	workcopy "planwatchd/internal/work/copy"
)

// WorkLog returns what the runs of the plan in f have changed.
func (p *Project) WorkLog(f *planfiles.File) worklog.Log {
	return worklog.Open(p.StateOf(f).WorkLogDir())
}

// Site says what an agent's copy of a folder holds. It has no Dir yet.
func (p *Project) Site(checkout planfiles.WorkDir) worklog.Site {
	site := worklog.Site{Checkout: string(checkout), Limit: p.config.CopyLimit, Skip: slices.Clone(p.Output)}
	if state, err := planfiles.Folder(p.store.Dir()); err == nil && !planfiles.Within(state, site.Checkout) {
		site.Skip = append(site.Skip, state)
	}
	return site
}

// SiteOf says how the folder where a plan's work happens is copied for an agent.
func (p *Project) SiteOf(f *planfiles.File, checkout planfiles.WorkDir) (worklog.Site, error) {
	p.Identify(f)
	site := p.Site(checkout)
	for _, abs := range []string{p.Files.Abs(f.Path), f.Target()} {
		if path, err := filepath.Rel(p.Files.Root, abs); err == nil {
			site.Plan = append(site.Plan, filepath.Join(site.Checkout, path))
		}
	}
	var err error
	site.Dir, err = workcopy.Place(p.store.Dir(), site.Checkout, string(f.Plan.Key))
	return site, err
}

// WithLandedSteps returns the plan in f with the actions whose agent's work has landed as HandedOver,
// as a run sees them. A mark that fails their alternative then makes their rollback due, though they declare none.
func (p *Project) WithLandedSteps(f *planfiles.File) *plan.Plan {
	work, _ := p.WorkLog(f).Work(f.Plan) // `diff` reports a damaged log
	if len(work) == 0 {
		return f.Plan
	}
	marked := f.Plan.Clone()
	for n := range marked.Actions {
		n.HandedOver = work[n.Key].Landed
	}
	return marked
}

// WithLandedIfFailed returns the plan in f. If it has failed, that is a copy which says what has Landed.
func (p *Project) WithLandedIfFailed(f *planfiles.File) *plan.Plan {
	hasFailure := slices.ContainsFunc(f.Plan.Nodes, func(n *plan.Node) bool { return n.State == plan.Failed })
	if !hasFailure || engine.SettledStatus(f.Plan) != plan.StatusFailed {
		return f.Plan
	}
	work, _ := p.WorkLog(f).Work(f.Plan) // `diff` reports a damaged log
	return run.WithLanded(f.Plan, work)
}

// RemovedSteps is run.Removed for the valid plan in f.
func (p *Project) RemovedSteps(f *planfiles.File) []*plan.Node {
	work, _ := p.WorkLog(f).Work(f.Plan) // `diff` reports a damaged log
	return run.Removed(f.Plan, work)
}

// warnOfUnlandedWork names the steps whose saved work will never land, once someone's changes are made.
func (tx *Tx) warnOfUnlandedWork(f *planfiles.File, record *ledger.Record, changes plan.Changes) {
	if record.Attempts == nil {
		return
	}
	after := f.Plan.With(changes)
	work, _ := tx.Project.WorkLog(f).Work(f.Plan) // `diff` reports a damaged log
	for _, n := range run.Removed(f.Plan, work) {
		if after.Status.Over() {
			tx.Warn("%s", view.StrandedByRemoval(n.ID).For(tx.Project.AddressOf(f)))
		}
	}
	for n := range f.Plan.Actions {
		marked := after.Nodes[n.Index]
		ends := !marked.State.Open() || after.Status == plan.StatusAbandoned || engine.IsDiscarded(marked)
		if step := record.Attempts.Of(n); ends && work[n.Key].Unlanded && step != nil && step.Phase != attempt.Over {
			tx.Warn("%s", view.Stranded(n).For(tx.Project.AddressOf(f)))
		}
	}
}
