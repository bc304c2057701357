package run

import (
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/evidence"
)

// HasPendingCheck reports whether the run has yet to check something that a valid plan says is done.
func (r *Record) HasPendingCheck(p *plan.Plan, recorded evidence.Facts) bool {
	return r.uncheckedClaim(engine.Next(r.WithAgentSteps(p)), recorded) != nil
}

// uncheckedClaim returns the first action that someone else has marked done since the run was submitted, and whose
// check the run has yet to make. It is nil if there is none, and while the plan is being undone or is given up.
func (r *Record) uncheckedClaim(position engine.Position, recorded evidence.Facts) *plan.Node {
	if isOffCourse(position.Need) {
		return nil
	}
	for n := range position.Plan.Actions {
		if position.Node != nil && n.Index > position.Node.Index {
			break // its turn comes once the plan is past it
		}
		if n.State == plan.Success && r.hasCheck(n) && recorded[n.Index] == evidence.None && !engine.IsDiscarded(n) {
			return n
		}
	}
	return nil
}

func isOffCourse(need engine.Need) bool {
	return need == engine.Failed || need == engine.Abandoned || need == engine.RollBack
}

func (r *Record) hasCheck(n *plan.Node) bool {
	_, isCommand := r.Approval.Command(n, approval.Verify)
	return isCommand
}

// offered returns the action in progress that someone says is done, and that only lacks its check, or nil.
func (c *chooser) offered() *plan.Node {
	if isOffCourse(c.position.Need) {
		return nil
	}
	for n := range c.position.Plan.Actions {
		isUnderWay := n.State == plan.InProgress || n == c.position.Node && c.position.Need == engine.Act
		if isUnderWay && c.recorded[n.Index] == evidence.Offered && c.record.hasCheck(n) && !engine.IsDiscarded(n) {
			return n
		}
	}
	return nil
}

// reopenClaimForCheck has the plan say that a claimed action is in progress until its check has passed. So a run that
// is killed or stopped meanwhile leaves no success behind. p is the plan that the position was found in.
func (c *chooser) reopenClaimForCheck(p *plan.Plan, d *Decision) {
	if d.Refuted.ID != "" {
		return
	}
	n := c.offered()
	if n == nil {
		n = c.record.uncheckedClaim(c.position, c.recorded)
	}
	if n == nil || n.State == plan.InProgress {
		return
	}
	c.position = engine.Next(p.With(engine.RevertDone(p, n)))
	c.reopenedClaim = true
	c.recorded[n.Index] = evidence.Offered
	d.Evidence[n.Index] = evidence.Offered
}

// checkClaim returns the directive that checks an action which someone says is done.
func (c *chooser) checkClaim(n *plan.Node) Directive {
	check, _ := c.command(n, approval.Verify)
	_, isCommand := c.command(n, approval.Run)
	return Directive{Kind: VerifyClaim, Node: n, Command: check, IsProse: !isCommand}
}
