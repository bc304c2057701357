package engine

import (
	"slices"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
)

// RetryAtResult is the result of RetryAt. Its nodes have their states after the changes.
type RetryAtResult struct {
	Changes plan.Changes
	// Reopened is the node that was named, or the failed alternative that it is in. It is nil if it was open already.
	Reopened *plan.Node
	// AlsoReopened are the other failures that would have stopped the plan again at once.
	AlsoReopened []*plan.Node
	// SetAside are the alternatives that are suspended so that Reopened can run.
	SetAside []*plan.Node
	// Kept are the finished actions after Reopened. They stay finished.
	Kept []*plan.Node
	// Repeatable are the actions that a run may now do for a second time.
	Repeatable []*plan.Node
}

// RetryAt reopens one action or step, or the failed alternative that the node is in.
// An alternative that has replaced that one is set aside, and its work is to be rolled back first.
func RetryAt(before *plan.Plan, id string) (RetryAtResult, error) {
	p := resumed(before)
	target, err := retryTarget(p, id)
	if err != nil {
		return RetryAtResult{}, err
	}
	var change RetryAtResult
	if target.State != plan.Pending {
		change.Reopened = target
		change.Kept = finishedAfter(target)
	}
	if p.Status.Over() {
		p.Status = plan.StatusInProgress
	}
	if p.Format.Shape == plan.List {
		reopenNamed(p, target, id)
		updateNextAction(p)
	} else {
		change.reopenInTree(target)
	}
	settle(p)
	change.Changes = before.ChangesTo(p)
	for n := range p.Actions {
		isOpenAgain := n.State == plan.Pending && before.Nodes[n.Index].State != plan.Pending
		if isOpenAgain || failedAlternative(n) != nil {
			change.Repeatable = append(change.Repeatable, n)
		}
	}
	return change, nil
}

// retryTarget returns the node to reopen for an id, or says why that is not safe.
func retryTarget(p *plan.Plan, id string) (*plan.Node, error) {
	target := p.Find(id)
	if target == nil {
		return nil, unknownNode(id, hint.Status)
	}
	for n := target; n != nil; n = n.Parent {
		if n.IsAlternative() && (n.State == plan.Failed || n.State == plan.Pruned) {
			target = n
		}
	}
	if winner := succeededSibling(target); winner != nil && target.State == plan.Pruned {
		return nil, fault.New(fault.Conflict, "%s never ran, since %s succeeded", id, winner.ID).
			WithHint("to give up %s, reopen an action of it with %s, and mark that failed", winner.ID, hint.Retry.With("ID"))
	}
	if target.Kind != plan.Action && (!target.IsAlternative() || target.State != plan.Failed) {
		return nil, fault.New(fault.Conflict, "%s is an %s, and its status follows from its children", id, target.Kind).
			WithHint("name an action under it, or a failed alternative; %s shows the ids", hint.Status)
	}
	if target.State == plan.Pending && !p.Status.Over() {
		return target, nil // nothing will change
	}
	if err := checkNoRollbackOutstanding(p); err != nil {
		return nil, err
	}
	return target, checkNoDependentWork(p, target)
}

func unknownNode(id string, lister hint.Name) error {
	return fault.New(fault.NotFound, "the plan has no node %s", text.Quote(id, 40)).
		WithHint("%s shows the ids", lister)
}

// succeededSibling returns the other alternative that has succeeded in n's place, or nil.
func succeededSibling(n *plan.Node) *plan.Node {
	if !n.IsAlternative() || n.State == plan.Success || n.Parent.State != plan.Success {
		return nil
	}
	return n.Parent.Chosen()
}

func checkNoRollbackOutstanding(p *plan.Plan) error {
	due, unconfirmed := outstandingRollbacks(p)
	pending := slices.Concat(due, unconfirmed)
	if len(pending) == 0 {
		return nil
	}
	hasFailed := func(n *plan.Node) bool { return n.RollbackState == plan.RollbackFailed }
	if i := slices.IndexFunc(pending, hasFailed); i >= 0 {
		return fault.New(fault.Conflict, "the rollback of %s failed, so its work may still be there", pending[i].ID).
			WithHint("%s has it tried again; or undo it yourself, then %s",
				hint.Retry, hint.Mark.With(pending[i].ID, "rolled-back"))
	}
	return fault.New(fault.Conflict, "%s has yet to be rolled back", pending[0].ID).
		WithHint("do that first: %s says how, and %s records it", hint.Next, hint.Mark.With(pending[0].ID, "rolled-back"))
}

// checkNoDependentWork refuses to undo an alternative while an action outside it may be using its work.
func checkNoDependentWork(p *plan.Plan, target *plan.Node) error {
	if !target.IsAlternative() || target.State != plan.Failed || !isReplaced(target) {
		return nil
	}
	for n := range p.Actions {
		if n.State == plan.InProgress && !n.IsWithin(target.Parent) && failedAlternative(n) == nil {
			return fault.New(fault.Conflict, "%s is in progress, on top of the work that would be undone", n.ID).
				WithHint("record its outcome first, or reopen it with %s", hint.Retry.With(n.ID))
		}
	}
	return nil
}

// finishedAfter returns the finished actions that follow n in the sequences that it is part of.
func finishedAfter(n *plan.Node) (finished []*plan.Node) {
	for ; n.Parent != nil; n = n.Parent {
		if n.IsAlternative() {
			continue
		}
		siblings := n.Parent.Children
		for _, sibling := range siblings[slices.Index(siblings, n)+1:] {
			for later := range sibling.Walk {
				if later.Kind == plan.Action && later.State.Finished() && failedAlternative(later) == nil {
					finished = append(finished, later)
				}
			}
		}
	}
	return finished
}

func (c *RetryAtResult) reopenInTree(target *plan.Node) {
	for n := target; n != nil; n = n.Parent {
		if n.IsAlternative() && c.Reopened != nil {
			recordAssumedRollbacks(n.Parent)
		}
	}
	uncompared := uncomparedInSiblings(target)
	reopenNode(target)
	for n := target; n.Parent != nil; n = n.Parent {
		c.reopenGroupOf(n)
	}
	if target.IsAlternative() && c.Reopened != nil {
		c.setAsideOthers(target)
	}
	for _, n := range uncompared {
		n.RollbackState = plan.RollbackPending
	}
}

// recordAssumedRollbacks marks as done the rollbacks that are only implied by the states of an OR's children. Call
// it before changing those states.
func recordAssumedRollbacks(or *plan.Node) {
	for n := range or.Walk {
		if n.RollbackState == "" && wasAttempted(n) && failedAlternative(n) != nil && !isUnconfirmed(n) {
			n.RollbackState = plan.RollbackDone
		}
	}
}

// uncomparedInSiblings returns the actions of alt's siblings whose effect on the work tree was never checked,
// because no alternative was left to try when they failed.
func uncomparedInSiblings(alt *plan.Node) (actions []*plan.Node) {
	if !alt.IsAlternative() {
		return nil
	}
	for n := range alt.Parent.Walk {
		if !n.IsWithin(alt) && isUnconfirmed(n) {
			actions = append(actions, n)
		}
	}
	return actions
}

func reopenNode(n *plan.Node) {
	if n.State == plan.Failed {
		restart(n)
		return
	}
	if n.State == plan.Success || n.State == plan.InProgress {
		n.Reason = superseded(n.Reason).WithEarlier(leftInPlace)
	}
	n.State = plan.Pending
}

// reopenGroupOf reopens the parent of a reopened node, with its pruned children for an OR, or its failed children
// for an AND.
func (c *RetryAtResult) reopenGroupOf(child *plan.Node) {
	group := child.Parent
	if group.State.Open() {
		return
	}
	if group.State == plan.Failed && group.Reason.Text != "" {
		archiveReason(group)
	}
	group.State = plan.InProgress
	for _, sibling := range group.Children {
		switch {
		case group.Kind == plan.Or && sibling.State == plan.Pruned:
			reset(sibling)
		case group.Kind == plan.And && sibling.State == plan.Failed:
			reopen(sibling)
			c.AlsoReopened = append(c.AlsoReopened, sibling)
		}
	}
}

// setAsideOthers sets aside each alternative that has work in place, or that would be tried before this one.
func (c *RetryAtResult) setAsideOthers(alt *plan.Node) {
	comesFirst := true
	for _, other := range alt.Parent.Ranked() {
		switch {
		case other == alt:
			comesFirst = false
		case other.State == plan.Failed:
		case comesFirst || other.State != plan.Pending || len(attemptedUnder(other)) > 0:
			setAside(other, "to retry "+alt.ID)
			scheduleRollbacks(other)
			c.SetAside = append(c.SetAside, other)
		}
	}
}
