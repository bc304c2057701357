// Package engine holds the depth-first AND/OR rules.
//
// Next says what a plan needs, and Apply returns the plan that an outcome
// implies. Neither keeps state, does I/O or knows who is working: everything
// they decide follows from the plan, so resuming after a crash is calling Next.
// The caller passes valid plans, does the work, and writes what Apply returns.
// No function changes the plan that it is given.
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
	Undo       Need = "cleanup"     // the actions in Undo must be undone
	Unblock    Need = "blocked"     // Node stands in the way
	Dependency Need = "dependency"  // another plan must complete first
	MoreSteps  Need = "write_steps" // the plan announces steps that it does not list
	Completed  Need = "completed"   // nothing is left
	Failed     Need = "failed"      // nothing is left to try
	Abandoned  Need = "abandoned"   // nobody wants it any more
)

// Step is the answer of Next. Its nodes belong to Plan.
type Step struct {
	// Plan is the plan as the engine reads it: reopened if its status says so,
	// and with every consequence drawn.
	Plan *plan.Plan
	Need Need
	// Node is the action to work on. With Undo it is the one that comes
	// afterwards, and may be nil.
	Node *plan.Node
	// Undo is the cleanup to do now, in order.
	Undo []*plan.Node
	// Doubtful is cleanup that nobody has confirmed and that is not safe to do
	// unasked: the failure was marked by hand, or later work has begun on top of it.
	Doubtful []*plan.Node
}

// Key is equal for two steps that need the same. Whoever waits goes on when it changes.
func (s Step) Key() string {
	key := []string{string(s.Need)}
	for _, n := range slices.Concat(s.Undo, s.Doubtful) {
		key = append(key, "undo:"+n.ID)
	}
	if s.Node != nil {
		key = append(key, s.Node.ID, s.Node.Run.Text)
	}
	return strings.Join(key, " ")
}

// Finished returns the ids of the actions that have succeeded or failed.
func (s Step) Finished() (ids []string) {
	for n := range s.Plan.Actions {
		if n.State == plan.Success || n.State == plan.Failed {
			ids = append(ids, n.ID)
		}
	}
	return ids
}

// Next says what the plan needs now.
func Next(p *plan.Plan) Step {
	p = resume(p)
	s := Step{Plan: p}
	s.Undo, s.Doubtful = cleanupOwed(p)
	switch {
	case p.Status == plan.StatusCompleted:
		s.Need = Completed
	case p.Status == plan.StatusAbandoned:
		s.Need = Abandoned
	case p.Status == plan.StatusFailed:
		s.Need, s.Undo, s.Doubtful = Failed, nil, slices.Concat(s.Undo, s.Doubtful)
	case len(s.Undo) > 0:
		s.Need, s.Node = Undo, upcoming(p)
	case len(p.Steps.Unmet) > 0:
		s.Need = Dependency
	default:
		s.Node = current(p)
		s.Need = needOf(s.Node, p)
	}
	return s
}

func needOf(n *plan.Node, p *plan.Plan) Need {
	switch {
	case n == nil && p.Unwritten() > 0:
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
	if p.Format == plan.CrashProof {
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

// lastRunning finds the last action in progress that is in no dead branch.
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

// upcoming returns the action that will be next once the cleanup is done.
func upcoming(p *plan.Plan) *plan.Node {
	after := p.Clone()
	for n := range after.Actions {
		if n.Cleanup == plan.CleanupPending {
			n.Cleanup = plan.CleanupDone
		}
	}
	settle(after)
	if n := current(after); n != nil && n.Kind == plan.Action {
		return p.Nodes[n.Index]
	}
	return nil
}
