package plan

import (
	"cmp"
	"fmt"
	"slices"

	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan/format/markdown"
)

// MaxDiagnostics is the most that one file reports.
const MaxDiagnostics = 50

// Severity says whether a diagnostic blocks the plan.
type Severity string

// The severities. An error blocks every write, run and archive.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Code names a kind of diagnostic. Codes are public.
type Code string

// The errors.
const (
	Unreadable      Code = "unreadable"
	BadEncoding     Code = "bad_encoding"
	OverLimit       Code = "over_limit"
	ConflictMarker  Code = "conflict_marker"
	NoNodes         Code = "no_nodes"
	RootNotAnd      Code = "root_not_and"
	SecondRoot      Code = "second_root"
	EmptyGroup      Code = "empty_group"
	ActionHasChild  Code = "action_has_children"
	MissingScore    Code = "missing_score"
	BadScore        Code = "bad_score"
	UnknownStatus   Code = "unknown_status"
	UnclearLine     Code = "unclear_line"
	HiddenWork      Code = "hidden_work"
	MissingMarker   Code = "missing_marker"
	DuplicateStep   Code = "duplicate_step"
	BadFrontmatter  Code = "bad_frontmatter"
	MissingKey      Code = "missing_key"
	BadDetail       Code = "bad_detail"
	WorkLeft        Code = "completed_with_work_left"
	DependencyCycle Code = "dependency_cycle"
)

// The warnings.
const (
	MissingStatus     Code = "missing_status"
	SingleChildOr     Code = "single_child_or"
	StatusDrift       Code = "status_drift"
	Reopened          Code = "reopened"
	ReadAsNote        Code = "read_as_note"
	NearMiss          Code = "near_miss"
	OpenBox           Code = "open_box"
	TotalDrift        Code = "total_steps_drift"
	CheckpointDrift   Code = "checkpoint_drift"
	UnknownDependency Code = "unknown_dependency"
)

// Diagnostic is one finding about a plan file: where, why, and the fix.
type Diagnostic struct {
	Line     int       `json:"line"`
	Severity Severity  `json:"severity"`
	Code     Code      `json:"code"`
	Message  string    `json:"message"`
	Hint     hint.Hint `json:"hint"`
}

// Diagnostics is a bounded list of findings, in line order. Errors displace warnings.
type Diagnostics []Diagnostic

// Error records a finding that blocks the plan.
func (ds *Diagnostics) Error(line int, code Code, message, fix string) {
	ds.add(Diagnostic{line, Error, code, message, hint.Text(fix)})
}

// Warn records a finding that does not block the plan.
func (ds *Diagnostics) Warn(line int, code Code, message, fix string) {
	ds.WarnWithHint(line, code, message, hint.Text(fix))
}

// WarnWithHint is Warn for a fix that has commands.
func (ds *Diagnostics) WarnWithHint(line int, code Code, message string, fix hint.Hint) {
	ds.add(Diagnostic{line, Warning, code, message, fix})
}

// For returns a copy of the findings, never nil, whose fixes act on the plan at an address.
func (ds Diagnostics) For(address hint.Address) Diagnostics {
	addressed := append(Diagnostics{}, ds...)
	for i := range addressed {
		addressed[i].Hint = addressed[i].Hint.For(address)
	}
	return addressed
}

// TooManyNodes records that the node on this line is one more than MaxNodes.
func (ds *Diagnostics) TooManyNodes(line int) {
	ds.Error(line, OverLimit, "the plan has more than the limit of 20,000 nodes", "split it into smaller plans")
}

// add inserts d in line order. In a full list, an error takes the place of the last warning.
func (ds *Diagnostics) add(d Diagnostic) {
	if len(*ds) == MaxDiagnostics {
		drop := MaxDiagnostics - 1
		for drop >= 0 && (*ds)[drop].Severity == Error {
			drop--
		}
		if drop < 0 || d.Severity == Warning {
			return
		}
		*ds = slices.Delete(*ds, drop, drop+1)
	}
	byLine := func(have Diagnostic, line int) int { return cmp.Compare(have.Line, line) }
	at, _ := slices.BinarySearchFunc(*ds, d.Line+1, byLine) // after any others on its line
	*ds = slices.Insert(*ds, at, d)
}

// HasErrors reports whether anything blocks the plan.
func (ds Diagnostics) HasErrors() bool {
	_, found := ds.FirstError()
	return found
}

// FirstError returns the earliest finding that blocks the plan.
func (ds Diagnostics) FirstError() (Diagnostic, bool) {
	for _, d := range ds {
		if d.Severity == Error {
			return d, true
		}
	}
	return Diagnostic{}, false
}

// Has reports whether any finding has the code.
func (ds Diagnostics) Has(code Code) bool {
	return slices.ContainsFunc(ds, func(d Diagnostic) bool { return d.Code == code })
}

// CheckConflicts reports each merge conflict that git left in the lines.
func (ds *Diagnostics) CheckConflicts(lines []markdown.Line) {
	open := false
	for i := range lines {
		begins := markdown.IsConflict(lines[i].Text)
		ends := markdown.IsConflictEnd(lines[i].Text)
		if begins || ends && !open {
			ds.Error(lines[i].Number, ConflictMarker, "unresolved merge conflict",
				"keep the right side of the conflict and delete the marker lines")
		}
		open = begins || open && !ends
	}
}

// CheckHidden reports work that a fence or comment swallows by accident: one
// that is never closed, or that runs on past the list item it began in.
func (ds *Diagnostics) CheckHidden(block *markdown.Line, isWork func(*markdown.Line) bool) {
	if block.Block.Closed && (block.Indent <= 0 || block.Block.Comment) {
		return
	}
	inside := block.Inside()
	for i := range inside {
		if l := &inside[i]; (!block.Block.Closed || l.Indent < block.Indent) && isWork(l) {
			message := fmt.Sprintf("the fence or comment that opens here hides the work on line %d", l.Number)
			ds.Error(block.Number, HiddenWork, message,
				"close it before that line, or indent its content if that is only quoted text")
			return
		}
	}
}

// Excerpt quotes the author's words inside a diagnostic.
func Excerpt(s string) string { return text.Quote(s, 60) }

// ConvertAdvice ends the advice on a document that cannot be read as a plan.
const ConvertAdvice = "have an agent make a plan of it with `planwatchd new --from FILE --agent NAME`"
