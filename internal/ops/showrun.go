package ops

import (
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

// showRun describes a run. Its hint is addressed now, since another plan may have been opened after it was stored.
func (o *Ops) showRun(r *run.Record) view.Run {
	shown := view.RunOf(r)
	if r.Agent != "" && r.State == run.Running {
		shown.Activity = o.store.Activity(r.ID)
	}
	if r.Summary != nil && !r.State.InFlight() {
		shown.Summary = r.Summary
		shown.SummaryAddress = o.summaryAddress(r)
	}
	if !shown.PlanFailed && !plan.NeedsAddress(shown.Hint) {
		return shown
	}
	p := o.project(r.Root)
	address := p.FullAddress(r.Plan)
	if f, err := p.Open(r.Plan, nil); err == nil {
		address = p.AddressOf(f)
	}
	return shown.At(address)
}
