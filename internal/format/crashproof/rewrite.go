package crashproof

import (
	"strconv"
	"strings"
	"time"

	"planwatchd/internal/format/markdown"
	"planwatchd/internal/plan"
	"planwatchd/internal/text"
)

// Rewrite returns the text with the changes, which were decided on the document's own, valid plan.
func (d *Doc) Rewrite(changes plan.Changes, stages plan.Stages) string {
	next := d.plan.With(changes)
	w := text.NewSplicer(d.src)
	d.writeKeys(w, next, stages)
	for _, e := range d.entries {
		n := next.Nodes[e.node.Index]
		if stages.Spelling || n.State != e.node.State {
			line := e.stepLine
			line.state = n.State
			w.Replace(text.Span{Start: e.line.BodyStart(), End: e.line.End()}, line.String())
		}
		if n.Reason != e.node.Reason && !n.Reason.IsZero() {
			e.addNote(w, n.Reason.String())
		}
	}
	if stages.Consequences {
		d.writeClaims(w, next)
	}
	if action := next.StepList.NextAction; d.next != nil && action != d.plan.StepList.NextAction {
		if d.next.yaml && action != "none" {
			action = strconv.Quote(action)
		}
		w.Replace(d.next.span, action)
	}
	return w.String()
}

// CutOff reports whether the text stops in the middle of a step, as a file
// that is still being written does.
func (d *Doc) CutOff() bool {
	last := d.entries[len(d.entries)-1]
	return last.title == "" && last.line.End() == len(d.src)
}

func (d *Doc) writeKeys(w *text.Splicer, next *plan.Plan, stages plan.Stages) {
	was := d.plan.StepList
	now := next.StepList
	if stated := d.front.values[keyStatus].text; stages.Spelling && !plan.SaysMore(stated) || next.Status != d.plan.Status {
		_, note, _ := plan.CutStatus(stated)
		d.front.set(w, d.src, keyStatus, StatusWord(next.Status)+note)
	}
	if stages.Consequences && was.Total < len(d.entries) {
		d.front.set(w, d.src, keyTotal, strconv.Itoa(len(d.entries)))
	}
	if now.RecoveryCount != was.RecoveryCount {
		d.front.set(w, d.src, keyRecoveryCount, strconv.Itoa(now.RecoveryCount))
	}
	if now.LastModified != was.LastModified {
		d.front.set(w, d.src, keyLastModified, now.LastModified)
	}
}

func (d *Doc) writeClaims(w *text.Splicer, next *plan.Plan) {
	for _, c := range d.claims {
		numbers, holds := c.truth(next)
		switch {
		case holds:
		case c.written == "":
			d.front.set(w, d.src, keyCheckpoint, c.spell(numbers))
		default:
			w.Replace(c.span, c.spell(numbers))
		}
	}
}

// addNote adds a Notes line in the style of the step's other details. Notes
// that are there already stay: they may be a person's.
func (e *entry) addNote(w *text.Splicer, note string) {
	prefix := strings.Repeat(" ", max(0, e.line.Indent+4))
	end := e.line.End()
	if e.line.Bullet && e.line.Heading == 0 {
		prefix = strings.Repeat(" ", e.line.Indent+2) + "- "
	}
	for i := range e.under {
		l := &e.under[i]
		if _, isField := markdown.ReadField(l.Body); isField && i == 0 && l.IsProse() && l.Heading == 0 && l.Ordinal == "" {
			prefix = l.Prefix()
		}
		end = l.End()
	}
	w.InsertLine(end, prefix+plan.DetailNotes.Title()+" "+note)
}

// NewID returns the id of a plan with this title made at this time.
func NewID(title string, now time.Time) string {
	return "PLAN-" + now.Format(time.DateOnly) + "-" + text.Slug(title)
}

// New returns the text of a plan for its author to fill in.
func New(id, title string, now time.Time) string {
	stamp := now.UTC().Format(time.RFC3339)
	return "---\nplan-id: " + id + "\ncreated: " + stamp + `
status: in-progress
checkpoint: none
total-steps: 2
recovery-count: 0
last-modified: ` + stamp + `
depends-on: []
---

# ` + title + `

## Steps

[ ] Step 1: Describe the first step

[ ] Step 2: Describe the second step

## Checkpoint

Current: step-1
Completed steps: none
In-progress: none
Blocked: none
Next action: Start step 1
`
}
