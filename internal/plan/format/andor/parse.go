// Package andor reads, checks and edits AND/OR plans, the format of the
// and-or-planner skill.
package andor

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"planwatchd/internal/base/hint"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// Doc is a plan together with the place of everything in its text.
type Doc struct {
	src       string
	plan      *plan.Plan
	generated string
	headerEnd int // where a missing status line goes
	bodyStart int // where it goes if there is no header
	statuses  []statusLine
	entries   []*entry // in file order
}

// entry is one node line with the lines under it. A single-child OR has an
// entry, but no node.
type entry struct {
	nodeLine
	line     *markdown.Line
	under    []markdown.Line
	parent   *entry
	children []*entry
	depth    int
	node     *plan.Node
	reason   *markdown.Line // the last Reason line
}

type nodeWithWork struct {
	node plan.Node
	work plan.Work
}

// Plan returns what the file means.
func (d *Doc) Plan() *plan.Plan { return d.plan }

// CutOff reports whether the text stops in the middle of a node, as a file
// that is still being written does.
func (d *Doc) CutOff() bool {
	last := d.entries[len(d.entries)-1]
	return last.state == "" && last.line.End() == len(d.src)
}

// Recognise reports whether src is an AND/OR plan, rather than a document that quotes one.
func Recognise(src string) bool {
	_, lines := markdown.Split(src)
	lines = unwrapFence(lines)
	for i := range lines {
		if isTitle(&lines[i]) || isRoot(lines[i:]) {
			return true
		}
	}
	return false
}

// Parse reads src. What is wrong with it is in the plan's diagnostics.
func Parse(src string) *Doc {
	p := &plan.Plan{StatusLine: 1}
	d := &Doc{src: src, plan: p}
	front, lines := markdown.Split(src)
	if front != nil && !front.Closed {
		front = nil
		lines = markdown.Scan(src, 0, 1)
	}
	lines = unwrapFence(lines)
	if len(lines) > 0 {
		d.bodyStart = lines[0].Start
	}
	loc, found := locate(lines)
	d.readHeader(front, loc)
	if front != nil {
		p.Diagnostics.CheckConflicts(front.Lines())
	}
	for _, part := range [][]markdown.Line{loc.before, loc.tree, loc.after} {
		p.Diagnostics.CheckConflicts(part)
	}
	switch {
	case !found:
		p.Diagnostics.Error(1, plan.NoNodes, "the plan has no nodes",
			"add a tree that starts with a line such as `- AND: goal [PENDING]`")
	case d.readTree(loc.tree):
		checkOutsideTree(&p.Diagnostics, loc.before)
		checkOutsideTree(&p.Diagnostics, loc.after)
		p.Nodes = make([]*plan.Node, 0, len(d.entries))
		d.build(d.entries[0], nil, "", make([]nodeWithWork, len(d.entries)))
		p.Title = cmp.Or(p.Title, p.Root().Text)
		d.check()
		p.ReadNotes(loc.all, d.extents())
	}
	p.Status = cmp.Or(p.Status, plan.StatusInProgress)
	p.Generated = d.generated
	p.ID = p.Title
	if d.generated != "" {
		p.ID += " @ " + d.generated
	}
	return d
}

// extents leaves out the nodes under a second root, which are not built.
func (d *Doc) extents() []plan.Extent {
	extents := make([]plan.Extent, 0, len(d.entries))
	for _, e := range d.entries {
		if n := e.effectiveNode(); n != nil {
			extents = append(extents, plan.ExtentOf(n, e.line, e.under))
		}
	}
	return extents
}

// readTree nests the node lines by their indentation. It reports false when a limit stops it.
func (d *Doc) readTree(lines []markdown.Line) bool {
	ds := &d.plan.Diagnostics
	pool := make([]entry, 0, min(len(lines), plan.MaxNodes))
	var last *entry   // the latest node
	lastAt := 0       // its index in lines
	attached := false // every line since then belongs under it
	for i := range lines {
		l := &lines[i]
		parent := enclosing(last, l)
		h, ok := headOf(l)
		var n nodeLine
		if ok {
			n = h.read(parent != nil && parent.kind == plan.Or)
			ok = last == nil || isMeantAsNode(n, l, parent)
		}
		if !ok {
			attached = attached && belongsUnder(last, l, &lines[i-1])
			if attached {
				last.under = lines[lastAt+1 : i+1]
			}
			d.checkOtherLine(l, parent, last, attached)
			continue
		}
		if len(pool) == plan.MaxNodes {
			ds.TooManyNodes(l.Number)
			return false
		}
		pool = append(pool, entry{nodeLine: n, line: l, parent: parent})
		e := &pool[len(pool)-1]
		switch {
		case last == nil:
		case parent == nil:
			ds.Error(l.Number, plan.SecondRoot, "a second root: this node is not under the first one",
				"indent it under the root AND")
		default:
			e.depth = parent.depth + 1
			if e.depth > plan.MaxDepth {
				message := fmt.Sprintf("the tree is deeper than the limit of depth %d", plan.MaxDepth)
				ds.Error(l.Number, plan.OverLimit, message, "flatten it")
				return false
			}
			parent.children = append(parent.children, e)
		}
		d.entries = append(d.entries, e)
		last = e
		lastAt = i
		attached = true
	}
	return true
}

// enclosing returns the node that l is indented under. One stray space does
// not nest, unless it is all that sets a group's children off.
func enclosing(last *entry, l *markdown.Line) *entry {
	for e := last; e != nil; e = e.parent {
		deeper := l.Indent - e.line.Indent
		if deeper > 1 || deeper == 1 && e.mayHaveChildAt(l.Indent) {
			return e
		}
	}
	return nil
}

// mayHaveChildAt reports whether e is a group whose children, if it has any yet, stand at about this indent.
func (e *entry) mayHaveChildAt(indent int) bool {
	return e.kind != plan.Action && (len(e.children) == 0 || e.children[0].line.Indent <= indent+1)
}

// isMeantAsNode tells a node from a remark that begins with "Action:" or "Or".
func isMeantAsNode(n nodeLine, l *markdown.Line, parent *entry) bool {
	switch {
	case n.state != "":
		return true
	case parent == nil:
		looksCanonical := n.inCapitals && (l.Bullet || strings.Contains(l.Body, string(n.kind)+":"))
		return looksCanonical || l.Indent > 0 && (n.inCapitals || l.Bullet)
	case parent.kind == plan.Action:
		return n.inCapitals
	}
	return n.inCapitals || l.Bullet
}

// belongsUnder reports whether l, which follows previous, still belongs to the node e.
func belongsUnder(e *entry, l, previous *markdown.Line) bool {
	if l.Indent > e.line.Indent {
		return true
	}
	if l.IsFence() {
		_, value, isDetail := plan.ReadDetail(previous)
		return isDetail && value == ""
	}
	_, _, isDetail := plan.ReadDetail(l)
	return isDetail && (!l.AfterBlank || l.Indent == e.line.Indent && l.Indent > 0)
}

// build adds the node for e under parent. A single-child OR is replaced by its child, which inherits its score.
// pool holds all the nodes in one allocation.
func (d *Doc) build(e *entry, parent *plan.Node, score string, pool []nodeWithWork) {
	p := d.plan
	if e.problem != nil {
		p.Diagnostics.Error(e.line.Number, e.problem.code, e.problem.message, e.problem.hint)
	}
	if !e.isOnlyChild() {
		score = e.score
		if parent != nil && parent.Kind == plan.Or && score == "" && e.problem == nil {
			p.Diagnostics.Error(e.line.Number, plan.MissingScore, "this OR child has no score",
				"add one before the status, as in (score: 0.7)")
		}
	}
	if e.isSingleOr() {
		p.Diagnostics.WarnWithHint(e.line.Number, plan.SingleChildOr, "this OR has one child, and is read as that child",
			hint.New("add an alternative, or let %s collapse it", hint.Fmt))
		d.build(e.children[0], parent, score, pool)
		return
	}
	n := &pool[len(p.Nodes)].node
	*n = plan.Node{
		Work:   &pool[len(p.Nodes)].work,
		ID:     "1", // the root's; Adopt gives any other node its own
		Index:  len(p.Nodes),
		Kind:   e.kind,
		State:  cmp.Or(e.state, plan.Pending),
		Text:   markdown.Plain(e.label),
		Line:   e.line.Number,
		Scored: score != "",
		Note:   noteText(e.note),
	}
	n.Score, _ = strconv.ParseFloat(cmp.Or(score, "0"), 64) // cutScore wrote it
	if parent != nil {
		parent.Adopt(n)
	}
	e.node = n
	p.Nodes = append(p.Nodes, n)
	d.readDetails(e)
	n.ReadBody(d.src, e.under)
	for _, child := range e.children {
		d.build(child, n, "", pool)
	}
}

func (e *entry) isSingleOr() bool  { return e.kind == plan.Or && len(e.children) == 1 }
func (e *entry) isOnlyChild() bool { return e.parent != nil && e.parent.isSingleOr() }

// entryOf returns the entry of the node with this index.
func (d *Doc) entryOf(index int) *entry {
	byLine := func(e *entry, line int) int { return cmp.Compare(e.line.Number, line) }
	at, _ := slices.BinarySearchFunc(d.entries, d.plan.Nodes[index].Line, byLine)
	return d.entries[at]
}

// effectiveNode returns e's node, which for a single-child OR is its child's.
func (e *entry) effectiveNode() *plan.Node {
	for e.isSingleOr() {
		e = e.children[0]
	}
	return e.node
}

// noteText returns a note without the dash, arrow or comment marks that set it off.
func noteText(note string) string {
	note = strings.TrimLeft(markdown.Trim(note), "—–←→:：,-<!/# ")
	return markdown.Trim(strings.TrimSuffix(note, "-->"))
}

func (d *Doc) readDetails(e *entry) {
	n := e.node
	ds := &d.plan.Diagnostics
	if n.Kind == plan.Action {
		n.Run = plan.LabelCommand(e.label)
		ds.ReadWork(n, e.under)
	} else {
		n.Parallel = plan.SaysParallel(e.under)
	}
	for i := range e.under {
		switch key, value, ok := plan.ReadDetail(&e.under[i]); {
		case ok && key == plan.DetailReason:
			e.reason = &e.under[i]
			n.Reason = plan.ParseReason(value)
			if n.State != plan.Failed && !n.Reason.HoldsWithoutFailure() {
				n.Reason = plan.Reason{} // the author's rationale, which a rewrite must keep
			}
		case ok && key == plan.DetailCleanup && n.Kind == plan.Action:
			n.RollbackState, ok = readRollbackState(value)
			if !ok {
				ds.Error(e.under[i].Number, plan.BadDetail, "unknown cleanup state "+plan.Excerpt(value),
					"use pending, running, done or failed; a command that undoes the action goes on a Rollback: line")
			}
		}
	}
}

// readRollbackState reads the value of a Cleanup line.
func readRollbackState(value string) (plan.RollbackState, bool) {
	if strings.EqualFold(strings.TrimFunc(value, markdown.IsDecoration), string(plan.RollbackRunning)) {
		return plan.RollbackRunning, true
	}
	switch status, _, _ := plan.CutStatus(value); status {
	case plan.StatusDraft, plan.StatusInProgress:
		return plan.RollbackPending, true
	case plan.StatusCompleted:
		return plan.RollbackDone, true
	case plan.StatusFailed:
		return plan.RollbackFailed, true
	default:
		return "", false
	}
}
