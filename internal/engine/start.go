package engine

import (
	"slices"

	"planwatchd/internal/plan"
)

// Start returns the changes of a Started mark on the action that the position is at.
//
// In a tree that is under way, an action with no reason and no OR above it changes only the
// states on its own path. That is most of a run's work, so it is done without copying the plan.
func (position Position) Start() (plan.Changes, error) {
	p := position.Plan
	action := position.Node
	isUnderWay := p.Format.Shape == plan.Tree && p.Status == plan.StatusInProgress
	if !isUnderWay || position.Need != Act || !action.Reason.IsZero() || MayBeRolledBack(action) {
		changes, _, err := Apply(p, Mark{ID: action.ID, Outcome: Started})
		return changes, err
	}
	changes := p.ChangeHeader(func(*plan.Header) {})
	for n := action; n != nil; n = n.Parent {
		started := n.Change(func(c *plan.Condition) { c.State = plan.InProgress })
		changes.Nodes = slices.Concat(started.Nodes, changes.Nodes)
	}
	return changes, nil
}
