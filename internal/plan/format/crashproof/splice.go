package crashproof

import (
	"strconv"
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
	claimsWritten bool
	written       map[*entry]bool
}

func (d *Doc) splice(changes plan.Changes, stages plan.Stages) *writer {
	w := &writer{Doc: d, out: text.NewSplicer(d.src), stages: stages, written: map[*entry]bool{}}
	w.spliceHeader(changes.Header.From, changes.Header.To)
	for _, change := range changes.Nodes {
		if change.Index == 0 {
			continue // the root is not in the file
		}
		e := d.entries[change.Index-1]
		if change.To.State != change.From.State {
			w.spliceState(e, change.To.State)
		}
		if reason := change.To.Reason; reason != change.From.Reason && !reason.IsZero() {
			w.spliceNote(e, change.From.Reason, reason)
		}
	}
	if stages.Consequences && len(w.written) > 0 {
		w.correctClaims(d.stepStates(changes.Nodes))
	}
	return w
}

func (w *writer) spliceHeader(from, to plan.Header) {
	if to.Status != from.Status {
		w.spliceStatus(to.Status)
	}
	if to.RecoveryCount != from.RecoveryCount {
		w.setKey(keyRecoveryCount, strconv.Itoa(to.RecoveryCount))
	}
	if to.LastModified != from.LastModified {
		w.setKey(keyLastModified, to.LastModified)
	}
	if action := to.NextAction; action != from.NextAction && w.next != nil {
		if w.next.yaml && action != "none" {
			action = strconv.Quote(action)
		}
		w.out.Replace(w.next.span, action)
	}
}

// spliceStatus writes the plan's status, and keeps the note after it.
func (w *writer) spliceStatus(status plan.Status) {
	w.statusWritten = true
	stated := w.front.values[keyStatus].text
	if !w.stages.Spelling {
		w.setKey(keyStatus, plan.RestateStatus(stated, status, StatusWord(status)))
		return
	}
	_, note, _ := plan.CutStatus(stated)
	w.setKey(keyStatus, StatusWord(status)+note)
}

// setKey writes a frontmatter key's value, adding the key if the plan lacks it.
func (w *writer) setKey(k key, to string) {
	front := &w.front
	v, present := front.values[k]
	switch {
	case !present && front.snake:
		w.out.InsertLine(front.end, front.margin+strings.ReplaceAll(string(k), "-", "_")+": "+to)
	case !present:
		w.out.InsertLine(front.end, front.margin+string(k)+": "+to)
	case w.src[v.span.Start-1] == ':':
		w.out.Replace(v.span, " "+to)
	default:
		w.out.Replace(v.span, to)
	}
}

func (w *writer) spliceState(e *entry, state plan.State) {
	w.written[e] = true
	if !w.stages.Spelling {
		if body, ok := e.restate(state); ok {
			w.out.Replace(e.line.BodySpan(), body)
			return
		}
	}
	line := e.stepLine
	line.state = state
	w.out.Replace(e.line.BodySpan(), line.String())
}

// spliceNote writes a step's reason. It overwrites a line that holds recorded outcomes, since the new reason
// includes them. Any other line may be a person's, so it is kept and a new one is added.
func (w *writer) spliceNote(e *entry, from, to plan.Reason) {
	recordsOutcomes := from.Label != "" || from.Text == "" && !from.IsZero()
	for i := len(e.under) - 1; i >= 0 && recordsOutcomes; i-- {
		l := &e.under[i]
		key, old, isDetail := plan.ReadDetail(l)
		if isDetail && (key == plan.DetailNotes || key == plan.DetailReason) {
			end := l.Start + len(markdown.TrimRight(l.Text))
			w.out.Replace(text.Span{Start: end - len(old), End: end}, to.String())
			return
		}
	}
	w.addNote(e, to.String())
}

// addNote adds a Notes line in the style of the step's other details.
func (w *writer) addNote(e *entry, note string) {
	w.out.InsertLine(e.end(), e.detailPrefix()+plan.DetailNotes.Title()+" "+note)
}

// detailPrefix returns the margin and bullet for a new detail line under e.
func (e *entry) detailPrefix() string {
	if len(e.under) > 0 {
		first := &e.under[0]
		_, isField := markdown.ReadField(first.Body)
		if isField && first.IsProse() && first.Heading == 0 && first.Ordinal == "" {
			return first.Prefix()
		}
	}
	if e.line.Bullet && e.line.Heading == 0 {
		return strings.Repeat(" ", e.line.Indent+2) + "- "
	}
	return strings.Repeat(" ", max(0, e.line.Indent+4))
}

// correctClaims makes the checkpoint key and block agree with the steps.
func (w *writer) correctClaims(steps stepStates) {
	w.claimsWritten = true
	for _, c := range w.claims {
		numbers, holds := c.expected(steps)
		switch {
		case holds:
		case c.written == "":
			w.setKey(keyCheckpoint, c.formatNumbers(numbers))
		default:
			w.out.Replace(c.span, c.formatNumbers(numbers))
		}
	}
}
