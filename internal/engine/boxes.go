package engine

import "planwatchd/internal/plan"

// SettleUnasked is Settle for when nobody has asked to finish the plan. Any open box then keeps it from completing.
func SettleUnasked(p *plan.Plan) plan.Changes {
	settled := Settled(p)
	if settled.Status == plan.StatusCompleted && len(settled.OpenBoxes()) > 0 {
		settled.Status = p.Status
	}
	return p.ChangesTo(settled)
}

// SettleDespiteBoxes is Settle for someone who asks to put the plan away. No open box then keeps it from completing.
func SettleDespiteBoxes(p *plan.Plan) plan.Changes {
	settled := Settled(p)
	if !settled.Status.Over() && len(settled.OpenBoxes()) > 0 {
		settled.Status = plan.StatusCompleted
	}
	return p.ChangesTo(settled)
}
