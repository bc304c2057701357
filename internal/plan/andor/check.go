package andor

import "planwatchd/internal/plan"

// check applies the rules that concern more than one line.
func (d *Doc) check() {
	p, ds := d.plan, &d.plan.Diagnostics
	root := p.Root()
	if root.Kind != plan.And {
		ds.Error(d.entries[0].line.Number, plan.RootNotAnd, "the root node must be AND", "put the tree under a line such as `- AND: goal [PENDING]`")
	}
	for _, e := range d.entries {
		if e.node != nil {
			checkNode(ds, e)
		}
	}
	switch {
	case len(d.statuses) == 0 && !ds.Has(plan.UnknownStatus):
		ds.Warn(1, plan.MissingStatus, "the plan has no Status line, and is read as in progress", "add `Status: in_progress` under the title")
	case p.Status == plan.StatusCompleted && !root.Achieved():
		ds.Error(p.StatusLine, plan.WorkLeft, "the status is completed, but the tree has work left",
			"mark the remaining actions, or set `Status: in_progress`")
	case p.Status == plan.StatusInProgress && root.State == plan.Failed:
		ds.Warn(p.StatusLine, plan.Reopened, "the root is FAILED while the plan is in progress, which reads as reopened",
			"`planwatchd retry`, `run` or `mark` reopens the failed path; set `Status: failed` if the plan has failed")
	}
}

func checkNode(ds *plan.Diagnostics, e *entry) {
	n := e.node
	switch {
	case n.Kind == plan.Action && len(e.children) > 0:
		ds.Error(e.children[0].line.Number, plan.ActionHasChild, "this node is under an ACTION, which cannot have children",
			"make the line above it an AND, or indent this one less")
	case n.Kind != plan.Action && len(e.children) == 0:
		ds.Error(n.Line, plan.EmptyGroup, "this "+string(n.Kind)+" has no children", "indent its nodes under it, or make it an ACTION")
	case e.state == "" && e.problem == nil:
		ds.Warn(n.Line, plan.MissingStatus, "this node has no status, and is read as PENDING", statusHint)
	case n.Kind != plan.Action && n.State == plan.Success && !n.Achieved():
		ds.Warn(n.Line, plan.StatusDrift, "this "+string(n.Kind)+" says SUCCESS, but its actions do not", "mark the actions; a group's status follows from them")
	case n.State == plan.Pruned && n.Parent != nil && n.Parent.Kind == plan.And && n.Parent.State.Open():
		ds.Warn(n.Line, plan.StatusDrift, "this node is PRUNED, but its AND needs every child", "set it to PENDING or SUCCESS, or delete it")
	}
}
