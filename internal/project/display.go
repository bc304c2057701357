package project

import (
	"slices"

	"planwatchd/internal/base/hint"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
)

// ForDisplay returns a copy of a plan with what its file does not say: its address, its branch, the evidence for its
// successes, whether the next action's check is approved, and whether a run has the next turn.
// Whatever describes a plan to someone starts from this.
func (p *Project) ForDisplay(f *planfiles.File) *plan.Plan { return p.ForDisplayAt(p.AddressOf(f), f) }

// ForDisplayAt is ForDisplay for a caller that knows the plan's address.
func (p *Project) ForDisplayAt(address hint.Address, f *planfiles.File) *plan.Plan {
	p.Identify(f)
	shown := p.WithLandedIfFailed(f).Clone()
	shown.Address = address
	if w := p.WorktreeOf(f.Plan.Key); w.Branch != "" {
		shown.Branch = w.Branch
		shown.Worktree = w.Path()
	}
	if !shown.Valid() {
		return shown
	}
	recorded := p.Evidence(f)
	recorded.Show(shown)
	shown.TakenBy = p.takenBy(f, recorded)
	if record := p.StoredLedger().Plans[f.Path]; record != nil && record.Key == f.Plan.Key {
		shown.MayReplan = shown.Format.Shape == plan.Tree && shown.Status == plan.StatusFailed &&
			p.OwnApproval(record).AgentName() != ""
		for n := range shown.Actions {
			n.Question = record.Attempts.QuestionOf(n)
		}
	}
	if !slices.ContainsFunc(shown.Nodes, func(n *plan.Node) bool { return n.Verify.Declared() }) {
		return shown
	}
	if next := engine.Next(shown).Node; next != nil && next.Verify.Declared() {
		_, shown.Nodes[next.Index].CheckApproved = p.ApprovedCheck(p.approvals(), f, next)
	}
	return shown
}
