package andor

import (
	"strings"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// Rewrite returns the text with the changes, and with the rest tidied as the stages ask.
// The changes were decided on the document's own, valid plan.
func (d *Doc) Rewrite(changes plan.Changes, stages plan.Stages) string {
	w := d.splice(changes, stages)
	w.tidy()
	return w.out.String()
}

// Splice is Rewrite for a document in which the stages have nothing to tidy. It visits only what changes.
func (d *Doc) Splice(changes plan.Changes, stages plan.Stages) string {
	return d.splice(changes, stages).out.String()
}

// writer collects the edits of one rewrite. Edits must not overlap, so it notes
// what the changes have written, and tidying leaves that alone.
type writer struct {
	*Doc
	out    *text.Splicer
	stages plan.Stages

	statusWritten bool
	written       map[*entry]bool
	deleted       map[*markdown.Line]bool
}

func (d *Doc) splice(changes plan.Changes, stages plan.Stages) *writer {
	w := &writer{
		Doc:     d,
		out:     text.NewSplicer(d.src),
		stages:  stages,
		written: map[*entry]bool{},
		deleted: map[*markdown.Line]bool{},
	}
	if header := changes.Header; header.To.Status != header.From.Status {
		w.spliceStatus(header.To.Status)
	}
	for _, change := range changes.Nodes {
		e := d.entryOf(change.Index)
		if change.To.State != change.From.State {
			w.spliceState(e, change.To.State)
		}
		w.spliceDetails(e, detailEdits(e, change))
	}
	return w
}

// spliceStatus writes the plan's status on each status line, or adds one.
func (w *writer) spliceStatus(status plan.Status) {
	w.statusWritten = true
	if len(w.statuses) == 0 {
		w.addStatusLine(status)
	}
	for _, at := range w.statuses {
		if w.stages.Spelling {
			w.out.Replace(at.whole, at.key+string(status))
		} else {
			w.out.Replace(at.value, plan.RestateStatus(w.src[at.value.Start:at.value.End], status, string(status)))
		}
	}
}

func (w *writer) addStatusLine(status plan.Status) {
	line := "Status: " + string(status)
	if w.headerEnd > 0 {
		w.out.InsertLine(w.headerEnd, line)
	} else {
		w.out.InsertLineBefore(w.bodyStart, line)
	}
}

// spliceState writes a node's state on its line, and on those of the single-child ORs that read as it.
func (w *writer) spliceState(e *entry, state plan.State) {
	if !w.collapses(e) {
		w.out.Replace(e.line.BodySpan(), w.bodyInState(e, state))
	}
	w.written[e] = true
	if e.isOnlyChild() {
		w.spliceState(e.parent, state)
	}
}

// bodyInState returns what follows the bullet on e's line once it has this state.
func (w *writer) bodyInState(e *entry, state plan.State) string {
	if !w.stages.Spelling {
		if e.isSingleOr() && e.state == "" {
			return e.line.Body // it has no status to update
		}
		if body, ok := e.restate(state); ok {
			return body
		}
	}
	line := w.canonicalLine(e)
	line.state = state
	return line.String()
}

// detailEdits returns the new value of each detail that changes; "" deletes it.
func detailEdits(e *entry, change plan.NodeChange) map[plan.Detail]string {
	edits := map[plan.Detail]string{}
	reason := change.To.Reason.String()
	fails := change.To.State == plan.Failed && change.From.State != plan.Failed
	if fails && reason == "" && e.reason != nil {
		reason = "not recorded" // or the author's rationale would read as the cause
	}
	if reason != change.From.Reason.String() {
		edits[plan.DetailReason] = reason
	}
	if change.To.RollbackState != change.From.RollbackState {
		edits[plan.DetailCleanup] = string(change.To.RollbackState)
	}
	return edits
}

// spliceDetails updates, deletes or adds the Reason and Cleanup lines under e.
func (w *writer) spliceDetails(e *entry, edits map[plan.Detail]string) {
	if len(edits) == 0 {
		return
	}
	end := e.line.End()
	for i := range e.under {
		l := &e.under[i]
		end = l.End()
		key, old, isDetail := plan.ReadDetail(l)
		value, edited := edits[key]
		isRationale := key == plan.DetailReason && (l != e.reason || e.node.Reason.IsZero())
		switch {
		case !isDetail || !edited || isRationale:
		case value == "":
			w.out.DeleteLine(l.Span())
			w.deleted[l] = true
		default:
			w.replaceValue(l, old, value)
			edits[key] = "" // it needs no new line, and a further line with this key is outdated
		}
	}
	for _, key := range []plan.Detail{plan.DetailReason, plan.DetailCleanup} {
		if edits[key] != "" {
			w.out.InsertLine(end, w.detailPrefix(e)+key.Title()+" "+edits[key])
		}
	}
}

// replaceValue puts value in place of old, which ends the detail line l.
func (w *writer) replaceValue(l *markdown.Line, old, value string) {
	end := l.Start + len(markdown.TrimRight(l.Text))
	start := end - len(old)
	if strings.HasSuffix(w.src[:start], ":") {
		value = " " + value
	}
	w.out.Replace(text.Span{Start: start, End: end}, value)
}

// detailPrefix returns the margin and bullet for a new detail line under e: those of its first detail, if it has one.
func (w *writer) detailPrefix(e *entry) string {
	prefix := w.prefix(e)
	moves := prefix != e.line.Prefix()
	for i := range e.under {
		l := &e.under[i]
		_, _, isDetail := plan.ReadDetail(l)
		switch {
		case !isDetail || l.Quoted || l.Ordinal != "" || w.deleted[l]:
		case moves:
			return movedMargin(e, l, prefix) + strings.TrimSuffix(withoutMargin(l), l.Body)
		case l.Prefix() != "":
			return l.Prefix()
		}
	}
	if moves {
		return "  " + prefix
	}
	return strings.Repeat(" ", max(0, e.line.Indent+2)) + "- "
}
