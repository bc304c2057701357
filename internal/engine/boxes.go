package engine

import "planwatchd/internal/plan"

// SettleUnasked is Settle for automatic updates: an open checkbox keeps the plan from completing.
func SettleUnasked(p *plan.Plan) plan.Changes {
	settled := Settled(p)
	if settled.Status == plan.StatusCompleted && len(settled.OpenBoxes()) > 0 {
		settled.Status = p.Status
	}
	return p.ChangesTo(settled)
}

// SettleForArchive is Settle for an explicit request to archive: open checkboxes do not keep the plan from
// completing.
func SettleForArchive(p *plan.Plan) plan.Changes {
	settled := Settled(p)
	if !settled.Status.Over() && len(settled.OpenBoxes()) > 0 {
		settled.Status = plan.StatusCompleted
	}
	return p.ChangesTo(settled)
}
