// Package format turns the bytes of a plan file of either format into a
// plan, and a changed plan back into bytes. It does no I/O.
package format

import (
	"bytes"
	"fmt"
	"path"
	"slices"

	"planwatchd/internal/fault"
	"planwatchd/internal/format/andor"
	"planwatchd/internal/format/crashproof"
	"planwatchd/internal/format/markdown"
	"planwatchd/internal/plan"
	"planwatchd/internal/text"
)

// Document is one version of a plan file.
type Document struct {
	Data []byte
	Plan *plan.Plan

	encoding text.Encoding
	tidied   plan.Stages // known to change nothing, so that a run need not check after each command
	source   source      // nil if the bytes could not be parsed at all
}

// source is what each format's parser returns.
type source interface {
	Plan() *plan.Plan
	Rewrite(next *plan.Plan, stages plan.Stages) string
	Unfinished() bool
}

// Detect tells the format of a file by its name and by data, which may be only
// its start. A file that is merely found, and not named by the user, is an
// AND/OR plan only under that format's file name.
func Detect(name string, data []byte, named bool) (plan.Format, bool) {
	if path.Base(name) == plan.AndOrFile {
		return plan.AndOr, true
	}
	src, _, _ := text.Decode(data)
	if crashproof.Recognise(src) {
		return plan.CrashProof, true
	}
	return plan.AndOr, named && markdown.CountLines(src) <= plan.MaxLines && andor.Recognise(src)
}

// MayBeCrashProof reports whether a file that begins with head is worth reading whole.
func MayBeCrashProof(head []byte) bool {
	src, _, _ := text.Decode(head)
	return crashproof.MayOpen(src)
}

// Parse reads a file of the given format.
func Parse(format plan.Format, data []byte) *Document {
	if len(data) > plan.MaxBytes {
		return TooLarge(format)
	}
	src, encoding, err := text.Decode(data)
	var d *Document
	switch {
	case err != nil:
		d = Refuse(format, plan.BadEncoding, "the file holds NUL bytes or is "+err.Error(), "save it as UTF-8")
	case len(src) > 2*plan.MaxLines && markdown.CountLines(src) > plan.MaxLines:
		d = Refuse(format, plan.OverLimit, "the file has more than the limit of 250,000 lines", "move logs and long notes to another file")
	case format == plan.AndOr:
		d = &Document{source: andor.Parse(src)}
	default:
		d = &Document{source: crashproof.Parse(src)}
	}
	if d.source != nil {
		d.Plan = d.source.Plan()
	}
	d.Data, d.encoding = data, encoding
	return d
}

// TooLarge stands for a file over the size limit, which is never read.
func TooLarge(format plan.Format) *Document {
	return Refuse(format, plan.OverLimit, "the file is larger than the limit of 4 MiB", "move logs and long notes to another file")
}

// Refuse stands for a plan file that could not be parsed at all.
func Refuse(format plan.Format, code plan.Code, message, hint string) *Document {
	p := &plan.Plan{Format: format, Status: plan.StatusInProgress, StatusLine: 1}
	p.Diagnostics.Error(1, code, message, hint)
	return &Document{Plan: p}
}

// Unfinished reports whether a valid file looks cut off in the middle of a line.
func (d *Document) Unfinished() bool { return d.source.Unfinished() }

// Rewrite returns the version that says what next says, where next is d's own
// valid plan or a changed clone of it. It returns d itself if no byte changes.
//
// The new bytes are parsed again and must mean exactly next, and tidying them
// once more must change nothing. That makes a mistake in the scanner a refusal,
// instead of a damaged plan or a daemon that rewrites it for ever.
func (d *Document) Rewrite(next *plan.Plan, stages plan.Stages) (*Document, error) {
	const passes = 4 // a note that moves may read better on a second pass
	after, meant := d, next
	for range passes {
		data := d.encoding.Encode(after.source.Rewrite(meant, stages))
		atRest := bytes.Equal(data, after.Data)
		if !atRest {
			after = Parse(next.Format, data)
		}
		if problem, invalid := after.Plan.Diagnostics.FirstError(); invalid {
			return nil, unsafe(problem.Line, problem.Message)
		}
		if line, differs := Differ(next, after.Plan); differs {
			return nil, unsafe(line, "it would read differently")
		}
		if meant = after.Plan; atRest || d.tidied == stages {
			if after != d {
				after.tidied = stages
			}
			return after, nil
		}
	}
	return nil, unsafe(1, "its spelling does not come to rest")
}

func unsafe(line int, why string) error {
	return fault.New(fault.InvalidPlan, "cannot rewrite the plan safely near line %d: %s", line, why).
		WithHint("write that line in the plain form, with any command in backticks; nothing was changed")
}

// Differ reports the first line at which two valid plans differ in meaning.
func Differ(a, b *plan.Plan) (line int, differs bool) {
	if a.ID != b.ID || a.Status != b.Status || len(a.Nodes) != len(b.Nodes) || a.Steps.RecoveryCount != b.Steps.RecoveryCount ||
		a.Unwritten() != b.Unwritten() || !slices.Equal(a.Steps.DependsOn, b.Steps.DependsOn) {
		return a.StatusLine, true
	}
	for i, n := range a.Nodes {
		if m := b.Nodes[i]; n.ID != "" && !sameNode(n, m) {
			return n.Line, true
		}
	}
	return 0, false
}

func sameNode(a, b *plan.Node) bool {
	return a.ID == b.ID && a.Kind == b.Kind && a.State == b.State && a.Text == b.Text &&
		a.Score == b.Score && a.Scored == b.Scored && a.Cleanup == b.Cleanup &&
		a.Run == b.Run && a.Verify == b.Verify && a.Rollback == b.Rollback && a.Timeout == b.Timeout &&
		slices.Equal(a.Restore, b.Restore) && slices.Equal(a.Files, b.Files)
}

// Invalid returns the error for an operation that a plan's diagnostics block.
func Invalid(name string, p *plan.Plan) error {
	d, _ := p.Diagnostics.FirstError()
	return &fault.Error{Code: fault.InvalidPlan, Message: fmt.Sprintf("%s:%d: error: %s", name, d.Line, d.Message), Hint: d.Hint}
}
