// Package engine holds the depth-first AND/OR rules.
//
// Next says what a plan needs. Apply, Retry, RetryAt and Settle return the changes
// that a mark, a retry or the plan's own statuses imply. None keeps state, does I/O
// or knows who is working: everything follows from the plan, so resuming after
// a crash is calling Next. The caller passes valid plans, does the work, and
// writes the changes. No function changes the plan that it is given.
package engine

import (
	"slices"
	"strings"

	"planwatchd/internal/plan"
)

// Need is what a plan is waiting for.
type Need string

// The needs. The values are public, in the result of `next`.
const (
	Act        Need = "action"      // Node has not been started
	Continue   Need = "in_progress" // Node was started and has no outcome
	RollBack   Need = "cleanup"     // the actions in Rollbacks must be rolled back
	Unblock    Need = "blocked"     // Node stands in the way
	Dependency Need = "dependency"  // another plan must complete first
	MoreSteps  Need = "write_steps" // the plan announces steps that it does not list
	Completed  Need = "completed"   // nothing is left
	Failed     Need = "failed"      // nothing is left to try
	Abandoned  Need = "abandoned"   // nobody wants it any more
)

// Running replaces another need in the output while a run is about to work on the plan. Next never returns it.
const Running Need = "running"

// Position is where a plan stands and what it needs. Its nodes belong to Plan.
type Position struct {
	// Plan is the plan as the engine reads it: reopened if its status says so,
	// and with the changes of Settle made.
	Plan *plan.Plan
	Need Need
	// Node is the action to work on. With RollBack it is the one that comes
	// afterwards, and may be nil.
	Node *plan.Node
	// Rollbacks are the actions to roll back now, in order.
	Rollbacks []*plan.Node
	// Unconfirmed are actions that may need a rollback, but are not safe to roll back automatically: the failure
	// was marked by hand, or later work has begun on top of it.
	Unconfirmed []*plan.Node
}

// IsAt reports whether the action to work on is n, which belongs to the plan that Next was given.
func (position Position) IsAt(n *plan.Node) bool {
	return position.Node != nil && position.Node.Index == n.Index
}

// Key identifies what the position needs. A waiting run resumes when the key changes. Waiting runs store it, so its
// format is part of the state format.
func (position Position) Key() string {
	key := []string{string(position.Need)}
	for _, n := range slices.Concat(position.Rollbacks, position.Unconfirmed) {
		key = append(key, "undo:"+n.ID)
		if n.RollbackState == plan.RollbackRunning {
			key = append(key, string(n.RollbackState))
		}
	}
	if position.Node != nil {
		key = append(key, position.Node.AsStep().ID, position.Node.Run.Text)
	}
	if ready := position.Ready(); len(ready) > 1 {
		for _, n := range ready {
			key = append(key, "ready:"+n.ID)
		}
	}
	return strings.Join(key, " ")
}

// Next says what the plan needs now.
func Next(p *plan.Plan) Position { return positionIn(resumed(p)) }

// positionIn is Next for a plan that is settled already.
func positionIn(p *plan.Plan) Position {
	position := Position{Plan: p}
	position.Rollbacks, position.Unconfirmed = outstandingRollbacks(p)
	switch {
	case p.Status == plan.StatusCompleted:
		position.Need = Completed
	case p.Status == plan.StatusAbandoned:
		position.Need = Abandoned
	case p.Status == plan.StatusFailed:
		position.Need = Failed
		position.Unconfirmed = slices.Concat(position.Rollbacks, position.Unconfirmed)
		position.Rollbacks = nil
	case len(position.Rollbacks) > 0:
		position.Need = RollBack
		position.Node = nextAfterRollbacks(p)
	case len(p.StepList.Unmet) > 0:
		position.Need = Dependency
	default:
		position.Node = current(p)
		position.Need = needOf(position.Node, p)
	}
	return position
}

func needOf(n *plan.Node, p *plan.Plan) Need {
	switch {
	case n == nil && (p.Unwritten() > 0 || p.HasMoreWork()):
		return MoreSteps
	case n == nil:
		return Completed // a draft whose work is all done
	case n.Kind == plan.Action && n.State == plan.Pending:
		return Act
	case n.Kind == plan.Action && n.State == plan.InProgress:
		return Continue
	}
	return Unblock
}

// current returns the node to work on: an action that was left in progress,
// or else the first open one in depth-first order.
func current(p *plan.Plan) *plan.Node {
	if p.Format.Shape == plan.List {
		return p.Current()
	}
	if n := lastRunning(p.Root()); n != nil {
		return n
	}
	n := p.Root()
	for n.Kind != plan.Action && n.State.Open() {
		child := n.Chosen()
		if n.Kind == plan.And {
			child = n.Children[slices.IndexFunc(n.Children, func(c *plan.Node) bool { return !c.State.Finished() })]
		}
		if child == nil {
			break
		}
		n = child
	}
	if n.State.Finished() {
		return nil
	}
	return n
}

// lastRunning returns the last action in progress whose ancestors are all open, or nil.
func lastRunning(n *plan.Node) *plan.Node {
	if !n.State.Open() {
		return nil
	}
	if n.Kind == plan.Action && n.State == plan.InProgress {
		return n
	}
	for _, c := range slices.Backward(n.Ranked()) {
		if found := lastRunning(c); found != nil {
			return found
		}
	}
	return nil
}

// nextAfterRollbacks returns the action that will be next once the rollbacks are done.
func nextAfterRollbacks(p *plan.Plan) *plan.Node {
	after := p.Clone()
	for n := range after.Actions {
		if n.RollbackState.IsUnfinished() {
			n.RollbackState = plan.RollbackDone
		}
	}
	settle(after)
	if n := current(after); n != nil && n.Kind == plan.Action {
		return p.Nodes[n.Index]
	}
	return nil
}
