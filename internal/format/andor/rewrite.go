package andor

import (
	"strings"
	"time"

	"planwatchd/internal/format/markdown"
	"planwatchd/internal/plan"
	"planwatchd/internal/text"
)

// Rewrite returns the text with the changes, which were decided on the document's own, valid plan.
func (d *Doc) Rewrite(changes plan.Changes, stages plan.Stages) string {
	next := d.plan.With(changes)
	w := writer{text.NewSplicer(d.src), d.src, next, stages}
	d.writeStatus(w)
	w.tree(d.entries[0], 0, nil)
	return w.String()
}

// CutOff reports whether the text stops in the middle of a node, as a file
// that is still being written does.
func (d *Doc) CutOff() bool {
	last := d.entries[len(d.entries)-1]
	return last.state == "" && last.line.End() == len(d.src)
}

type writer struct {
	*text.Splicer
	src    string
	next   *plan.Plan
	stages plan.Stages
}

func (d *Doc) writeStatus(w writer) {
	status := string(w.next.Status)
	changed := w.next.Status != d.plan.Status
	for _, at := range d.statuses {
		if w.stages.Spelling && (changed || !plan.SaysMore(d.src[at.value.Start:at.value.End])) {
			w.Replace(at.whole, at.key+status)
		} else if changed {
			w.Replace(at.value, status)
		}
	}
	switch {
	case len(d.statuses) > 0 || !changed && !w.stages.Spelling:
	case d.headerEnd > 0:
		w.InsertLine(d.headerEnd, "Status: "+status)
	default:
		w.InsertLineBefore(d.bodyStart, "Status: "+status)
	}
}

// tree writes e and all under it at the given depth. dropped is the line of
// the single-child ORs directly above e that are being collapsed, if any.
func (w writer) tree(e *entry, depth int, dropped *nodeLine) {
	line := e.nodeLine
	if dropped != nil {
		line.score = dropped.score
		line.note += dropped.note
	}
	// An OR with lines of its own under it stays: they would have no place to go.
	if e.isSingleOr() && w.stages.Spelling && w.stages.Consequences && len(e.under) == 0 {
		w.DeleteLineAndEnding(e.line.Span())
		line.note = markdown.TrimRight(line.note)
		w.tree(e.children[0], depth, &line)
		return
	}
	was := e.readsAs()
	changed := w.next.Nodes[was.Index].State != was.State
	if changed || e.node != nil {
		line.state = w.next.Nodes[was.Index].State
	}
	prefix := e.line.Prefix()
	if w.stages.Spelling {
		prefix = strings.Repeat("  ", depth) + "- "
	}
	if changed || w.stages.Spelling {
		w.Replace(e.line.Span(), prefix+line.String())
	}
	w.under(e, prefix)
	for _, child := range e.children {
		w.tree(child, depth+1, nil)
	}
}

// under moves the lines under e along with it, and keeps Reason and Cleanup true.
func (w writer) under(e *entry, prefix string) {
	indent := -1 // where the lines under e begin once it has moved
	if prefix != e.line.Prefix() {
		indent = len(prefix)
	}
	edits := w.detailEdits(e)
	if indent < 0 && len(edits) == 0 {
		return
	}
	end := e.line.End()
	detailPrefix := ""
	for i := range e.under {
		l := &e.under[i]
		key, value, isDetail := plan.ReadDetail(l)
		update, outdated := edits[key]
		outdated = outdated && isDetail && (key != plan.DetailReason || l == e.reason && !e.node.Reason.IsZero())
		if outdated && update == "" {
			w.DeleteLine(l.Span())
			end = l.End()
			continue
		}
		lead := l.Prefix()
		if indent >= 0 {
			lead = w.move(l, indent+max(0, l.Indent-e.under[0].Indent))
		}
		if isDetail && !l.Quoted && l.Ordinal == "" && detailPrefix == "" {
			detailPrefix = lead
		}
		if outdated {
			valueEnd := l.Start + len(markdown.TrimRight(l.Text))
			w.Replace(text.Span{Start: valueEnd - len(value), End: valueEnd}, spaceAfterColon(w.src[:valueEnd-len(value)])+update)
			edits[key] = "" // a further line of this key is outdated too
		}
		end = l.End()
	}
	if len(edits) == 0 {
		return
	}
	if detailPrefix == "" {
		detailPrefix = childPrefix(e, prefix)
	}
	for _, key := range []plan.Detail{plan.DetailReason, plan.DetailCleanup} {
		if edits[key] != "" {
			w.InsertLine(end, detailPrefix+key.Title()+" "+edits[key])
		}
	}
}

func spaceAfterColon(before string) string {
	if strings.HasSuffix(before, ":") {
		return " "
	}
	return ""
}

// detailEdits returns the new value of each detail that changed; "" deletes it.
func (w writer) detailEdits(e *entry) map[plan.Detail]string {
	if e.node == nil {
		return nil
	}
	was := e.node
	now := w.next.Nodes[e.node.Index]
	reason := now.Reason.String()
	if reason == "" && e.reason != nil && now.State == plan.Failed && was.State != plan.Failed {
		reason = "not recorded" // or the author's rationale would read as the cause
	}
	if was.Reason.String() == reason && was.RollbackState == now.RollbackState {
		return nil
	}
	edits := map[plan.Detail]string{}
	if was.Reason.String() != reason {
		edits[plan.DetailReason] = reason
	}
	if was.RollbackState != now.RollbackState {
		edits[plan.DetailCleanup] = string(now.RollbackState)
	}
	return edits
}

// childPrefix returns the margin for a new line under e, whose own is prefix.
func childPrefix(e *entry, prefix string) string {
	if prefix != e.line.Prefix() {
		return "  " + prefix
	}
	return strings.Repeat(" ", max(0, e.line.Indent+2)) + "- "
}

// move indents l, and the rest of its block, by the given columns. It returns the new prefix of l.
func (w writer) move(l *markdown.Line, columns int) string {
	margin := strings.Repeat(" ", columns)
	shift := func(line string, start, limit int) string {
		_, rest := markdown.Margin(line, limit)
		if rest != "" {
			w.Replace(text.Span{Start: start, End: start + len(line) - len(rest)}, margin)
		}
		return rest
	}
	rest := shift(l.Text, l.Start, 4*len(l.Text))
	if l.Block != nil {
		for line, start := range l.Block.RawLines {
			shift(line, start, l.Indent)
		}
		closer, start := l.Closer()
		shift(closer, start, l.Indent)
	}
	return margin + strings.TrimSuffix(rest, l.Body)
}

// New returns the text of a plan for its author to fill in.
func New(title string, now time.Time) string {
	return "# AND/OR Plan: " + title + "\n" +
		"Generated: " + now.UTC().Format(time.RFC3339) + "\n" +
		`Status: in_progress

## Tree

- AND: ` + title + ` [PENDING]
  - OR: Choose an approach [PENDING]
    - ACTION: Describe the likeliest approach (score: 0.8) [PENDING]
    - ACTION: Describe a fallback (score: 0.5) [PENDING]
  - ACTION: Describe what must happen next [PENDING]

<!-- Under an action you may add Run:, Verify: and Rollback: lines, each with a
command in backticks, and Restore:, Files: and Timeout: lines. -->
`
}
