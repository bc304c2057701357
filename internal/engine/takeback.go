package engine

import "planwatchd/internal/plan"

// RevertDone returns the changes that put a finished action back in progress while it is checked. It also reopens
// the groups that its success finished and the alternatives that it pruned. Nothing is rolled back.
func RevertDone(before *plan.Plan, action *plan.Node) plan.Changes {
	p := before.Clone()
	if p.Status == plan.StatusCompleted || p.Status == plan.StatusDraft {
		p.Status = plan.StatusInProgress
	}
	for n := p.Nodes[action.Index]; n != nil; n = n.Parent {
		if n.Kind == plan.Or && n.State == plan.Success {
			unprune(n)
		}
		n.State = plan.InProgress
	}
	return before.ChangesTo(p)
}

func unprune(or *plan.Node) {
	for _, alternative := range or.Children {
		if alternative.State == plan.Pruned {
			reset(alternative)
		}
	}
}

// IsDiscarded reports whether an action no longer counts towards a settled plan: it is in a failed or pruned
// alternative, or has a rollback state.
func IsDiscarded(action *plan.Node) bool {
	for n := action; n != nil; n = n.Parent {
		if n.IsAlternative() && (n.State == plan.Failed || n.State == plan.Pruned) {
			return true
		}
	}
	return action.RollbackState != ""
}

// WithoutCompletion returns changes that leave the plan in progress, if they would have completed it.
func WithoutCompletion(changes plan.Changes) plan.Changes {
	if changes.Header.To.Status == plan.StatusCompleted && changes.Header.From.Status != plan.StatusCompleted {
		changes.Header.To.Status = plan.StatusInProgress
	}
	return changes
}

// FailToo returns the changes for an action that has failed beside another, whose failure has closed their group.
func FailToo(action *plan.Node, reason string) plan.Changes {
	return action.Change(func(c *plan.Condition) {
		c.State = plan.Failed
		c.Reason = superseded(c.Reason).WithText("", oneLine(reason))
	})
}
