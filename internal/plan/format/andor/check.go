package andor

import (
	"strings"

	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// check applies the rules that concern more than one line.
func (d *Doc) check() {
	p := d.plan
	ds := &d.plan.Diagnostics
	root := p.Root()
	if root.Kind != plan.And {
		ds.Error(d.entries[0].line.Number, plan.RootNotAnd, "the root node must be AND",
			"put the tree under a line such as `- AND: goal [PENDING]`")
	}
	for _, e := range d.entries {
		if e.node != nil {
			checkNode(ds, e)
		} else {
			checkSingleOr(ds, e)
		}
	}
	switch {
	case len(d.statuses) == 0 && !ds.Has(plan.UnknownStatus):
		ds.Warn(1, plan.MissingStatus, "the plan has no Status line, and is read as in progress",
			"add `Status: in_progress` under the title")
	case p.Status == plan.StatusCompleted && !root.Achieved():
		ds.Error(p.StatusLine, plan.WorkLeft, "the status is completed, but the tree has work left",
			"mark the remaining actions, or set `Status: in_progress`")
	case p.Status == plan.StatusInProgress && root.State == plan.Failed:
		ds.WarnWithHint(p.StatusLine, plan.Reopened,
			"the root is FAILED while the plan is in progress, which reads as reopened",
			hint.New("%s, `run` or `mark` reopens the failed path; set `Status: failed` if the plan has failed", hint.Retry))
	}
}

// checkSingleOr refuses a single-child OR that claims an outcome which its child has not reached.
func checkSingleOr(ds *plan.Diagnostics, or *entry) {
	child := or.effectiveNode()
	if child == nil || !child.State.Open() {
		return
	}
	if or.state == plan.Failed || or.state == plan.Success && !child.Achieved() {
		message := "this OR says " + string(or.state) + ", but its only child is " + string(child.State)
		ds.Error(or.line.Number, plan.UnclearLine, message, "give both the same status")
	}
}

func checkNode(ds *plan.Diagnostics, e *entry) {
	n := e.node
	switch {
	case n.Kind == plan.Action && len(e.children) > 0:
		ds.Error(e.children[0].line.Number, plan.ActionHasChild,
			"this node is under an ACTION, which cannot have children",
			"make the line above it an AND, or indent this one less")
	case n.Kind != plan.Action && len(e.children) == 0:
		ds.Error(n.Line, plan.EmptyGroup, "this "+string(n.Kind)+" has no children",
			"indent its nodes under it, or make it an ACTION")
	case e.state == "" && e.problem == nil:
		ds.Warn(n.Line, plan.MissingStatus, "this node has no status, and is read as PENDING", statusHint)
	case n.Kind != plan.Action && n.State == plan.Success && !n.Achieved():
		ds.Warn(n.Line, plan.StatusDrift, "this "+string(n.Kind)+" says SUCCESS, but its actions do not",
			"mark the actions; a group's status follows from them")
	case n.State == plan.Pruned && n.Parent != nil && n.Parent.Kind == plan.And && n.Parent.State.Open():
		ds.Warn(n.Line, plan.StatusDrift, "this node is PRUNED, but its AND needs every child",
			"set it to PENDING or SUCCESS, or delete it")
	}
}

// checkOtherLine looks at a line in the tree that is no node. It is indented
// under parent, and belongs to the latest node if attached is true.
func (d *Doc) checkOtherLine(l *markdown.Line, parent, latest *entry, attached bool) {
	if l.Block != nil {
		d.plan.Diagnostics.CheckHidden(l, isNode)
		return
	}
	if attached {
		d.checkLineUnder(l, latest)
	}
	if !attached || latest.kind != plan.Action {
		d.checkDetachedLine(l, parent)
	}
}

// checkLineUnder looks at a line that belongs to the node e, for signs that it
// is e's status or work of its own.
func (d *Doc) checkLineUnder(l *markdown.Line, e *entry) {
	ds := &d.plan.Diagnostics
	if key, _, isDetail := plan.ReadDetail(l); isDetail || l.Quoted {
		if isDetail && key.Executes() && l.Bullet && e.line.Bullet && l.Indent <= e.line.Indent {
			ds.Error(l.Number, plan.UnclearLine, "this "+key.Title()+" line stands beside a node, not under one",
				"indent it under the action that it is for, or make it an ACTION")
		}
		return
	}
	field, _ := markdown.ReadField(l.Body)
	_, _, statesStatus := plan.CutStatus(field.Value)
	t, _ := findTag(l.Body, false)
	tagged := t.rank == canonical && markdown.Trim(l.Body[t.end:]) == ""
	switch {
	case e.state == "" && (field.Key == "status" && statesStatus || tagged && !l.Bullet):
		ds.Error(l.Number, plan.UnclearLine, "this looks like the status of the node above",
			"keep a node on one line, and "+statusHint)
	case tagged && l.Bullet && t.state.Open() && e.kind == plan.Action:
		ds.Error(l.Number, plan.UnclearLine, "this line reads like a node, but has no type",
			"make it an ACTION under an AND, or drop its status if it is a note")
	}
}

// checkDetachedLine looks at a line in the tree that is neither a node nor under an action.
func (d *Doc) checkDetachedLine(l *markdown.Line, parent *entry) {
	ds := &d.plan.Diagnostics
	if key, _, ok := plan.ReadDetail(l); ok {
		if parent != nil && key.Executes() {
			ds.Warn(l.Number, plan.ReadAsNote, key.Title()+" counts only under an ACTION; here it is a note",
				"move it directly under the action that it is for")
		}
		return
	}
	if l.Quoted || parent == nil && !l.Bullet {
		return
	}
	var h head
	_, boxed := h.cutStatus(l.Body)
	t, _ := findTag(l.Body, false)
	word, _, _ := strings.Cut(strings.TrimLeft(l.Body, "*_"), ":")
	_, typos := text.Nearest(word, []string{string(plan.Action)})
	_, isField := markdown.ReadField(l.Body)
	switch {
	case parent == nil && (t.rank < canonical || !t.state.Open()): // outside the root, only open work is reported
	case t.rank >= inCode || l.Bullet && (boxed || t.rank == loose) || typos <= 2:
		ds.Error(l.Number, plan.UnclearLine, "this line reads like a node, but has no type",
			"begin it with AND:, OR: or ACTION:")
	case l.Bullet && !isField:
		d.plan.Uncounted++
		ds.Warn(l.Number, plan.ReadAsNote,
			"this item has no type; while it may be work, the plan does not complete by itself",
			"begin it with ACTION: if it is work, or with Note: if it is not")
	}
}
