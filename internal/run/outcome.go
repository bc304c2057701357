package run

import (
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// Unrecorded is an outcome that the plan, as it is now, has no place for.
type Unrecorded struct {
	ID      string
	Outcome engine.Outcome
	// Refusal is the engine's. It is nil if the action was edited or removed.
	Refusal error
}

// recordResult applies a result to the plan as it is now, and returns the plan
// with it. Whatever someone else has recorded for the action in the meantime stands.
func (d *Decision) recordResult(p *plan.Plan, r Result, unedited bool) *plan.Plan {
	outcome := r.Outcome()
	if outcome == "" && !r.takesBackStart() {
		return p
	}
	actions := []*plan.Node{r.Node}
	if r.Kind == Compare {
		actions = r.compared
	}
	now := p.Nodes
	if !unedited {
		now = p.Follow(r.Plan.With(r.start).Outline())
	}
	for _, was := range actions {
		n := now[was.Index]
		switch {
		case n == nil || n.Run != was.Run || n.Verify != was.Verify || n.Rollback != was.Rollback:
			d.Unrecorded = append(d.Unrecorded, Unrecorded{ID: was.ID, Outcome: outcome})
		case r.takesBackStart():
			p = p.With(engine.TakeBackStart(n))
		default:
			p = d.mark(p, engine.Mark{ID: n.ID, Outcome: outcome, Reason: r.Failure, AtVerify: r.Kind == Verify})
		}
	}
	return p
}

func (d *Decision) mark(p *plan.Plan, mark engine.Mark) *plan.Plan {
	changes, announcements, err := engine.Apply(p, mark)
	if err != nil {
		d.Unrecorded = append(d.Unrecorded, Unrecorded{ID: mark.ID, Outcome: mark.Outcome, Refusal: err})
		return p
	}
	d.Announcements = append(d.Announcements, announcements...)
	if mark.Outcome == engine.Fail && mark.AtVerify && p.Format.Shape == plan.List {
		d.FailedVerify = mark.ID
	}
	return p.With(changes)
}
