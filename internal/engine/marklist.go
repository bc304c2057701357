package engine

import (
	"slices"
	"strconv"
	"strings"

	"planwatchd/internal/plan"
)

// markNamed records an outcome of a step, or of the task that it leads. Done and Skip go for the rest of a task.
func markNamed(p *plan.Plan, lead *plan.Node, mark Mark) error {
	if err := markStep(p, lead, mark); err != nil || !lead.State.Finished() {
		return err
	}
	for _, n := range p.Named(lead, mark.ID) {
		if !n.State.Finished() && (mark.Only == nil || slices.Contains(mark.Only, n.Key)) {
			if err := markStep(p, n, Mark{Outcome: mark.Outcome}); err != nil {
				return err
			}
		}
	}
	return nil
}

// markStep records an outcome of a step in a list.
func markStep(p *plan.Plan, n *plan.Node, mark Mark) error {
	state, label := stepOutcome(mark)
	if n.State.Finished() && n.State == state {
		record(n, label, mark.Reason)
		return nil
	}
	if err := beginWork(p); err != nil {
		return err
	}
	if n.State == plan.Success || p.Status == plan.StatusCompleted {
		return alreadyClosed(n, "complete")
	}
	wasCurrent := n == p.Current()
	if mark.Reason != "" || state != n.State {
		record(n, label, mark.Reason)
	}
	n.State = state
	if state.Finished() && outdatesNextAction(p, n, wasCurrent) {
		updateNextAction(p)
	}
	return nil
}

// updateNextAction points the "Next action:" line, if the plan has one, at the current step.
func updateNextAction(p *plan.Plan) {
	if p.StepList.NextAction == "" {
		return
	}
	p.StepList.NextAction = "none"
	if next := p.Current(); next != nil {
		p.StepList.NextAction = oneLine("Step " + next.ID + ": " + next.Text)
	}
}

// reopenStep makes a step or action pending again, and moves its labelled reason to its history.
func reopenStep(n *plan.Node) {
	if n.Reason.Label != "" {
		n.Reason = superseded(n.Reason)
	}
	n.State = plan.Pending
}

// stepOutcome returns the state that a mark gives a step, and the label for its note.
func stepOutcome(mark Mark) (plan.State, plan.ReasonLabel) {
	switch mark.Outcome {
	case Done:
		return plan.Success, plan.LabelDone
	case Fail:
		if mark.AtVerify {
			return plan.InProgress, plan.LabelFailed
		}
		return plan.Blocked, plan.LabelFailed
	case Block:
		return plan.Blocked, plan.LabelBlocked
	case Skip:
		return plan.Skipped, plan.LabelSkipped
	default:
		return plan.InProgress, plan.LabelStarted
	}
}

// outdatesNextAction reports whether finishing a step has made "Next action:" untrue.
// If that line names no step, it is taken to be about the one that was current.
func outdatesNextAction(p *plan.Plan, finished *plan.Node, wasCurrent bool) bool {
	if p.StepList.NextAction == "" {
		return false
	}
	_, after, _ := strings.Cut(strings.ToLower(p.StepList.NextAction), "step")
	after = strings.TrimLeft(after, " -")
	number, err := strconv.Atoi(after[:len(after)-len(strings.TrimLeft(after, "0123456789"))])
	if err != nil {
		return wasCurrent
	}
	return number == finished.Number || p.Current() == nil
}

// reopenNamed reopens a step. A task goes on where it stopped, unless it was finished.
func reopenNamed(p *plan.Plan, lead *plan.Node, id string) {
	wasFinished := lead.State.Finished()
	for _, n := range p.Named(lead, id) {
		if n == lead || !n.State.Finished() || wasFinished && n.State == plan.Success {
			reopenStep(n)
		}
	}
}
