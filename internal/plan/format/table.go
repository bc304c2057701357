package format

import (
	"path"
	"strings"
	"time"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/andor"
	"planwatchd/internal/plan/format/checklist"
	"planwatchd/internal/plan/format/crashproof"
	"planwatchd/internal/plan/format/markdown"
)

// The names of the formats.
const (
	AndOr      plan.FormatName = "and-or"
	CrashProof plan.FormatName = "crash-proof"
)

// row is everything about one format: its traits, and the functions of its package.
type row struct {
	plan.Format
	// mayBe reports whether a file that nobody has named is worth reading whole,
	// given its start. It is nil for a format that is found only by its name.
	mayBe     func(start string) bool
	recognise func(src string) bool
	parse     func(src string, place Location) source
	// retag makes some changes without a whole parse, as andor.Retag does. It is nil for a format that cannot.
	retag func(src string, before, after *plan.Plan, changes plan.Changes) (string, bool)
	// companion returns the path of a file in which the tool keeps the plan's progress. It is nil if there is none.
	companion func(file string) string
	// template returns a plan to fill in. suffix tells it from others of the same title and day.
	template func(title, suffix string, now time.Time) string
}

// source is what a format's parser returns.
type source interface {
	Plan() *plan.Plan
	// Rewrite returns the text with the changes, and with the rest tidied as the stages ask.
	Rewrite(plan.Changes, plan.Stages) string
	// Splice returns the same as Rewrite if the stages have nothing to tidy, and does not look for any.
	Splice(plan.Changes, plan.Stages) string
	CutOff() bool
	NodeSpans() []text.Span
}

// table lists our own formats, the default first. It is never changed.
var table = []row{
	{
		Format: plan.Format{
			Name:         AndOr,
			Title:        "AND/OR",
			Shape:        plan.Tree,
			States:       []plan.State{plan.Pending, plan.InProgress, plan.Success, plan.Failed, plan.Pruned},
			FixedPath:    plan.AndOrFile,
			Suffix:       plan.AndOrSuffix,
			MayNormalize: true,
		},
		recognise: func(src string) bool {
			return markdown.CountLines(src) <= plan.MaxLines && andor.Recognise(src)
		},
		parse:    func(src string, _ Location) source { return andor.Parse(src) },
		retag:    andor.Retag,
		template: func(title, _ string, now time.Time) string { return andor.New(title, now) },
	},
	{
		Format: plan.Format{
			Name:             CrashProof,
			Title:            "crash-proof",
			Shape:            plan.List,
			States:           []plan.State{plan.Pending, plan.InProgress, plan.Success, plan.Blocked, plan.Skipped},
			MayNormalize:     true,
			StaysIfTracked:   true,
			CountsRecoveries: true,
		},
		mayBe:     crashproof.HasFrontmatter,
		recognise: crashproof.Recognise,
		parse:     func(src string, _ Location) source { return crashproof.Parse(src) },
		template: func(title, suffix string, now time.Time) string {
			return crashproof.New(crashproof.NewID(title, now)+suffix, title, now)
		},
	},
}

// others lists the formats of other tools, which have no template. It is never changed.
var others = othersRows()

// find returns the row with this name, or else the default one.
func find(name plan.FormatName) *row {
	for i := range table {
		if table[i].Name == name {
			return &table[i]
		}
	}
	for i := range others {
		if others[i].Name == name {
			return &others[i]
		}
	}
	return &table[0]
}

// Names lists our own formats, the default first.
func Names() []plan.FormatName {
	names := make([]plan.FormatName, len(table))
	for i := range table {
		names[i] = table[i].Name
	}
	return names
}

// ByName returns the format that a file has by its name alone, if there is one.
func ByName(file string) (plan.FormatName, bool) {
	for i := range table {
		if table[i].FixedPath == path.Base(file) || table[i].Suffix != "" && strings.HasSuffix(file, table[i].Suffix) {
			return table[i].Name, true
		}
	}
	return "", false
}

// MayBePlan reports whether a file that begins with start is worth reading whole.
func MayBePlan(start []byte) bool {
	src, _, _ := text.Decode(start)
	for i := range table {
		if table[i].mayBe != nil && table[i].mayBe(src) {
			return true
		}
	}
	return false
}

// Detect tells the format of a file by its name and by data, which may be only
// its start. A format with a fixed path is recognised elsewhere only in a file
// that the user has named, and that is of no other format. Other tools' formats
// come after ours, and go by the file's path in the root.
func Detect(file string, data []byte, named bool) (name plan.FormatName, isPlan bool) {
	if name, fixed := ByName(file); fixed {
		return name, true
	}
	src, _, _ := text.Decode(data)
	for i := range table {
		if table[i].FixedPath == "" && table[i].recognise(src) {
			return table[i].Name, true
		}
	}
	if !named && !InOthersPlace(file) {
		return table[0].Name, false
	}
	for i := range table {
		if table[i].FixedPath != "" && table[i].recognise(src) {
			return table[i].Name, named
		}
	}
	if name, isPlan := checklist.Detect(file, src, named); isPlan {
		return name, true
	}
	return table[0].Name, false
}

// Recognised reports whether a plan would be found in a file of this name, and in its own format.
func Recognised(file string, doc *Document) bool {
	name, isPlan := Detect(file, doc.Data, false)
	return isPlan && name == doc.Plan.Format.Name
}

// CompanionOf returns the path in the root of a file that a plan is read with, or "".
func CompanionOf(name plan.FormatName, file string) string {
	if row := find(name); row.companion != nil {
		return row.companion(file)
	}
	return ""
}

// ParseFile reads content that is known to have been a plan's, in the format that it has.
func ParseFile(file string, data []byte) *Document {
	name, _ := Detect(file, data, true)
	return ParseAt(name, data, Location{Path: file})
}

// New returns a plan for its author to fill in. suffix, such as "-2", tells
// it from other plans of the same title and day.
func New(name plan.FormatName, title, suffix string, now time.Time) *Document {
	return Parse(name, []byte(find(name).template(title, suffix, now)))
}
