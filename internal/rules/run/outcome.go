package run

import (
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/evidence"
)

// Unrecorded is an outcome that the plan, as it is now, has no place for.
type Unrecorded struct {
	ID      string
	Outcome engine.Outcome
	// Refusal is the engine's. It is nil if the action was edited or removed.
	Refusal error
}

// sameAction returns the node of p that an action has become, or nil if it is gone or its commands were edited.
func sameAction(p *plan.Plan, was *plan.Node) *plan.Node {
	n := p.Node(was.Key)
	if n == nil || n.Run != was.Run || n.Verify != was.Verify || n.Rollback != was.Rollback {
		return nil
	}
	return n
}

// recordResult applies a result to the plan as it is now, and returns the plan
// with it. Whatever someone else has recorded for the action in the meantime stands,
// except a success whose command or check the run has seen fail.
func (d *Decision) recordResult(p *plan.Plan, r Result) *plan.Plan {
	outcome := r.Outcome()
	actions := []*plan.Node{r.Node}
	if r.Kind == Compare {
		actions = r.compared
	}
	for _, was := range actions {
		switch n := sameAction(p, was); {
		case n != nil && r.takesBackStart():
			p = p.With(engine.RevertStart(n))
		case outcome == "":
		case n == nil:
			d.Unrecorded = append(d.Unrecorded, Unrecorded{ID: was.ID, Outcome: outcome})
		case r.refutesClaim() && !n.State.Open(): // someone has recorded more since
		default:
			if outcome == engine.Fail && n.State == plan.Success {
				p = p.With(engine.RevertDone(p, n))
			}
			atVerify := r.Kind == Verify || r.Kind == VerifyClaim
			p = d.mark(p, engine.Mark{ID: n.ID, Outcome: outcome, Reason: r.Failure, AtVerify: atVerify})
			if r.NoTests && d.Evidence[n.Index] == evidence.Seen {
				d.Evidence[n.Index] = evidence.Untested
				d.Events = append(d.Events, Event{Node: n, Kind: OnlyClaimed, Detail: evidence.WhyUntested(n)})
			}
		}
	}
	return p
}

func (d *Decision) mark(p *plan.Plan, mark engine.Mark) *plan.Plan {
	position, announcements, err := engine.NextAfter(p, mark)
	if err != nil {
		d.Unrecorded = append(d.Unrecorded, Unrecorded{ID: mark.ID, Outcome: mark.Outcome, Refusal: err})
		return p
	}
	d.Announcements = append(d.Announcements, announcements...)
	switch index := p.Find(mark.ID).Index; mark.Outcome {
	case engine.Done:
		d.Evidence[index] = evidence.Seen
	case engine.Started:
		d.Evidence[index] = evidence.None
		d.Refuted = mark
	default:
	}
	if mark.Outcome == engine.Fail && mark.AtVerify && p.Format.Shape == plan.List {
		d.FailedVerify = p.Find(mark.ID).Key
	}
	d.afterMark = position
	return position.Plan
}
