package engine

import (
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
)

// Reject reopens a finished action, and notes why for whoever does it next. Later work stays finished.
func Reject(before *plan.Plan, id, reason string) (RetryAtResult, error) {
	n := before.Find(id)
	switch {
	case n == nil:
		return RetryAtResult{}, unknownNode(id, hint.Report) // the plan may be archived
	case n.Kind != plan.Action:
		return RetryAtResult{}, fault.New(fault.Conflict, "%s is an %s, and has no work of its own", id, n.Kind).
			WithHint("name an action under it; %s shows the ids", hint.Report)
	case n.State.Open() && !IsDiscarded(n):
		return RetryAtResult{}, fault.New(fault.Conflict, "%s is open, so it has no finished work to reject", id).
			WithHint("%s does it", hint.Run)
	case !MayReject(n):
		return RetryAtResult{}, fault.New(fault.Conflict, "%s has no finished work in the project to reject", id).
			WithHint("%s shows what became of each step, and %s reopens one that failed", hint.Report, hint.Retry.With("ID"))
	}
	change, err := RetryAt(before, id)
	if err != nil {
		return change, err
	}
	after := before.With(change.Changes)
	after.Nodes[n.Index].Reason = superseded(n.Reason).WithEarlier("rejected: " + text.Line(reason, 300))
	change.Changes = before.ChangesTo(after)
	return change, nil
}

// RejectedID returns the id of what is rejected for an id. The steps of a finished task have one piece of work.
func RejectedID(p *plan.Plan, id string) string {
	if n := p.Find(id); n != nil && n.Task != nil && MayReject(n) && p.Lead(n.Task).State.Finished() {
		return n.Task.ID
	}
	return id
}

// MayReject reports whether a node is a finished action whose work has not been given up.
func MayReject(n *plan.Node) bool {
	return n.Kind == plan.Action && n.State == plan.Success && !IsDiscarded(n)
}
