// Package format turns the bytes of a plan file into a plan, and changes to a
// plan back into bytes. It holds the one table of formats. It does no I/O.
package format

import (
	"bytes"
	"fmt"
	"slices"
	"sync"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// Document is one version of a plan file.
type Document struct {
	Data []byte
	Plan *plan.Plan

	location Location
	overlay  Overlay
	encoding text.Encoding
	tidied   plan.Stages // known to change nothing, so that a run need not tidy after each command
	src      string      // Data, decoded
	// source is nil if the bytes could not be parsed at all. After a retagging, it parses them when first called.
	source func() source
}

const shortenHint = "move logs and long notes to another file"

// Location is what a file of another tool's format is read with, besides its bytes.
type Location struct {
	// Path is in the root. It gives the plan its id, and may give it its title.
	Path string
	// Companion is the content of the file that CompanionOf names, or nil.
	Companion []byte
}

// Parse reads a file of the given format, wherever it is.
func Parse(name plan.FormatName, data []byte) *Document { return ParseAt(name, data, Location{}) }

// ParseAt reads a file of the given format.
func ParseAt(name plan.FormatName, data []byte, place Location) *Document {
	if len(data) > plan.MaxBytes {
		return TooLarge(name)
	}
	src, encoding, err := text.Decode(data)
	var d *Document
	switch {
	case err != nil:
		d = Refuse(name, plan.BadEncoding, "the file holds NUL bytes or is "+err.Error(), "save it as UTF-8")
	case len(src) > 2*plan.MaxLines && markdown.CountLines(src) > plan.MaxLines:
		d = Refuse(name, plan.OverLimit, "the file has more than the limit of 250,000 lines", shortenHint)
	default:
		row := find(name)
		parsed := row.parse(src, place)
		d = &Document{Plan: parsed.Plan(), src: src, source: func() source { return parsed }}
		d.Plan.Format = row.Format
		for i, n := range d.Plan.Nodes {
			n.Key = plan.NodeKey(i + 1)
		}
	}
	d.Data = data
	d.location = place
	d.encoding = encoding
	if d.Plan.Format.MarkersOnly {
		d.addProseToTasks()
	}
	return d
}

// Location returns what the document was read with.
func (d *Document) Location() Location { return d.location }

// TooLarge stands for a file over the size limit, which is never read.
func TooLarge(name plan.FormatName) *Document {
	return Refuse(name, plan.OverLimit, "the file is larger than the limit of 4 MiB", shortenHint)
}

// Refuse stands for a plan file that could not be parsed at all.
func Refuse(name plan.FormatName, code plan.Code, message, hint string) *Document {
	p := &plan.Plan{Format: find(name).Format, Status: plan.StatusInProgress, StatusLine: 1}
	p.Diagnostics.Error(1, code, message, hint)
	return &Document{Plan: p}
}

// CutOff reports whether a valid file looks cut off in the middle of a line.
func (d *Document) CutOff() bool { return d.source().CutOff() }

// Rewrite returns the version with the changes, which were decided on d's own,
// valid plan. It returns d itself if no byte changes.
//
// The new bytes are parsed again and must mean exactly that, and tidying them
// once more must change nothing. That makes a mistake in the scanner a refusal,
// instead of a damaged plan or a daemon that rewrites it for ever.
// Where only status tags change in a tidy plan, only their lines are parsed again.
func (d *Document) Rewrite(changes plan.Changes, stages plan.Stages) (*Document, error) {
	if d.Plan.Format.MarkersOnly {
		return d.rewriteMarkers(changes)
	}
	next := d.Plan.With(changes)
	if d.tidied == stages && d.Plan.Valid() {
		if changes.IsEmpty() {
			return d, nil
		}
		if after, ok := d.retag(next, changes); ok {
			return after, nil
		}
	}
	return d.rewriteAndParse(next, changes, stages)
}

// retag is the short way to rewrite a tidy plan, if its format has one for these changes. next has them made.
func (d *Document) retag(next *plan.Plan, changes plan.Changes) (*Document, bool) {
	row := find(next.Format.Name)
	if row.retag == nil {
		return nil, false
	}
	src, ok := row.retag(d.src, d.Plan, next, changes)
	if !ok {
		return nil, false
	}
	after := &Document{Data: d.encoding.Encode(src), Plan: next, encoding: d.encoding, tidied: d.tidied, src: src}
	after.source = sync.OnceValue(func() source { return row.parse(src, Location{}) })
	return after, len(after.Data) <= plan.MaxBytes
}

// rewriteAndParse is the long way, which holds for any changes.
func (d *Document) rewriteAndParse(next *plan.Plan, changes plan.Changes, stages plan.Stages) (*Document, error) {
	const passes = 4 // a note that moves may read better on a second pass
	after := d
	for range passes {
		data := d.encoding.Encode(after.rewrittenText(changes, stages))
		changes = plan.Changes{}
		unchanged := bytes.Equal(data, after.Data)
		if !unchanged {
			after = Parse(next.Format.Name, data)
		}
		if problem, invalid := after.Plan.Diagnostics.FirstError(); invalid {
			return nil, unsafeRewrite(problem.Line, problem.Message)
		}
		if line, differs := Differ(next, after.Plan); differs {
			return nil, unsafeRewrite(line, "it would read differently")
		}
		if unchanged || d.tidied == stages {
			if after != d {
				after.tidied = stages
				after.Plan.TakeKeys(next)
			}
			return after, nil
		}
	}
	return nil, unsafeRewrite(1, "its spelling does not come to rest")
}

// rewrittenText skips the tidying when that is known to change nothing.
func (d *Document) rewrittenText(changes plan.Changes, stages plan.Stages) string {
	if d.tidied == stages {
		return d.source().Splice(changes, stages)
	}
	return d.source().Rewrite(changes, stages)
}

func unsafeRewrite(line int, why string) error {
	return fault.New(fault.InvalidPlan, "cannot rewrite the plan safely near line %d: %s", line, why).
		WithHint("write that line in the plain form, with any command in backticks; nothing was changed")
}

// Differ reports the first line at which two valid plans differ in meaning.
func Differ(a, b *plan.Plan) (line int, differs bool) {
	if len(a.Nodes) != len(b.Nodes) || !sameOutsideNodes(a, b) {
		return a.StatusLine, true
	}
	for i, n := range a.Nodes {
		if m := b.Nodes[i]; n.ID != "" && !sameNode(n, m) {
			return n.Line, true
		}
	}
	return 0, false
}

func sameOutsideNodes(a, b *plan.Plan) bool {
	return a.ID == b.ID && a.Status == b.Status && a.Unwritten() == b.Unwritten() &&
		a.StepList.RecoveryCount == b.StepList.RecoveryCount &&
		slices.Equal(a.StepList.DependsOn, b.StepList.DependsOn)
}

func sameNode(a, b *plan.Node) bool {
	return a.ID == b.ID && a.Kind == b.Kind && a.State == b.State && a.Text == b.Text &&
		a.Score == b.Score && a.Scored == b.Scored && a.RollbackState == b.RollbackState &&
		a.Run == b.Run && a.Verify == b.Verify && a.Rollback == b.Rollback && a.Timeout == b.Timeout &&
		a.Retries == b.Retries && a.ForPerson == b.ForPerson && a.NoRecheck == b.NoRecheck &&
		a.Parallel == b.Parallel && slices.Equal(a.Restore, b.Restore) && slices.Equal(a.Files, b.Files)
}

// Invalid returns the error for an operation that a plan's diagnostics block.
func Invalid(name string, p *plan.Plan) error {
	d, _ := p.Diagnostics.FirstError()
	message := fmt.Sprintf("%s:%d: error: %s", name, d.Line, d.Message)
	return &fault.Error{Code: fault.InvalidPlan, Message: message, Hint: d.Hint}
}
