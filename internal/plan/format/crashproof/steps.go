package crashproof

import (
	"fmt"
	"slices"
	"strings"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

var checkpointHeadings = []string{"checkpoint", "检查点"}

// place is the kind of section that a line is in.
type place uint8

const (
	elsewhere place = iota
	inSteps
	inCheckpoint
	inAside
)

// entry is a line that may be a step, and the lines under it once it is one.
type entry struct {
	stepLine
	line  *markdown.Line
	at    int // index of line
	place place
	// headings counts the headings up to and including its line. Lines under the same heading have the same count.
	headings int
	under    []markdown.Line
}

// places says for each line which section it is in.
func places(lines []markdown.Line) []place {
	result := make([]place, len(lines))
	var steps, checkpoint, aside markdown.Section
	for i := range lines {
		if l := &lines[i]; l.Heading > 0 && l.IsProse() {
			_, isStep := readStep(l)
			// A title, or a phase among the steps, may mention anything: there
			// only a heading of one word names a section.
			brief := len(strings.Fields(strings.TrimFunc(l.Body, markdown.IsDecoration))) == 1
			mentionsSteps := !isStep && markdown.MentionsSteps(l.Body)
			steps.PassHeading(l, mentionsSteps && (brief || l.Heading > 1))
			namesSection := !isStep && (brief || l.Heading > 1 && (!steps.Open() || mentionsSteps))
			checkpoint.PassHeading(l, namesSection && markdown.Mentions(l.Body, checkpointHeadings))
			aside.PassHeading(l, namesSection && markdown.IsExampleOrLog(l.Body))
		}
		switch {
		case checkpoint.Open():
			result[i] = inCheckpoint
		case aside.Open():
			result[i] = inAside
		case steps.Open():
			result[i] = inSteps
		}
	}
	return result
}

// unfence puts the content of a fence in its place, if the steps are in one
// and nowhere else.
func unfence(lines []markdown.Line) []markdown.Line {
	where := places(lines)
	isStep := func(l markdown.Line) bool { return isMarkedAndNamed(&l) }
	fence := -1
	for i, l := range lines {
		s, ok := readStep(&l)
		if ok && where[i] != inAside && (isStep(l) || where[i] == inSteps && !s.isLegend()) {
			return lines
		}
		better := fence < 0 && where[i] == elsewhere || where[i] == inSteps && (fence < 0 || where[fence] != inSteps)
		if better && l.IsFence() && slices.ContainsFunc(l.Inside(), isStep) {
			fence = i
		}
	}
	if fence < 0 {
		return lines
	}
	return slices.Concat(lines[:fence], lines[fence].Inside(), lines[fence+1:])
}

// isMarkedAndNamed reports whether l has both a marker and a name such as "Step 2".
func isMarkedAndNamed(l *markdown.Line) bool {
	s, _ := readStep(l)
	return s.marker != "" && s.word != ""
}

// stepReader decides which of the candidate lines are steps.
type stepReader struct {
	*Doc
	named    bool // the steps say "Step N"; otherwise they are bare checkboxes
	listed   bool // a Steps section holds them
	byNumber map[int]*entry
	hasSteps []bool // by entry.headings: a named step stands under that heading
	subSteps bool   // the last step has numbered steps of its own
}

// readSteps finds the steps and the lines under each. It reports false when a limit stops it.
func (d *Doc) readSteps(lines []markdown.Line, where []place) bool {
	var candidates []entry
	headings := 0
	for i := range lines {
		l := &lines[i]
		if l.Heading > 0 && l.IsProse() {
			headings++
		}
		if l.Block != nil {
			d.plan.Diagnostics.CheckHidden(l, isMarkedAndNamed)
		}
		if s, ok := readStep(l); (ok || l.Ordinal != "") && l.IsProse() && where[i] != inAside {
			candidates = append(candidates, entry{stepLine: s, line: l, at: i, place: where[i], headings: headings})
		}
	}
	r := stepReader{Doc: d, byNumber: map[int]*entry{}}
	r.hasSteps = make([]bool, headings+1)
	for i := range candidates {
		if e := &candidates[i]; e.word != "" && e.marker != "" {
			r.hasSteps[e.headings] = true
			r.named = true
		}
	}
	r.listed = slices.ContainsFunc(candidates, func(e entry) bool {
		return e.place == inSteps && (e.word != "" && e.marker != "" || !r.named && !e.isLegend())
	})
	var unmarked []*entry
	for i := range candidates {
		switch e := &candidates[i]; {
		case e.marker == "":
			unmarked = append(unmarked, e)
		case !r.acceptStep(e):
		case len(d.entries) == plan.MaxNodes:
			d.plan.Diagnostics.TooManyNodes(e.line.Number)
			return false
		default:
			r.add(e)
		}
	}
	for _, e := range unmarked {
		r.checkUnmarked(e)
	}
	for i, e := range d.entries {
		end := len(lines)
		if i+1 < len(d.entries) {
			end = d.entries[i+1].at
		}
		e.under = linesUnder(e.line, lines[e.at+1:end])
	}
	return true
}

// inList reports whether e is in the part of the file that holds the steps.
func (r *stepReader) inList(e *entry) bool {
	return e.place == inSteps || !r.listed && e.place == elsewhere
}

// nested reports whether e is indented under the steps, as a sub-checklist is.
func (r *stepReader) nested(e *entry) bool {
	return len(r.entries) > 0 && e.line.Indent > r.entries[0].line.Indent+1
}

// acceptStep reports whether a line with a marker is a step. It numbers an accepted line that has no name, and adds
// a diagnostic for a rejected line that is ambiguous.
func (r *stepReader) acceptStep(e *entry) bool {
	ds := &r.plan.Diagnostics
	sameNumber := r.byNumber[e.number]
	switch {
	case e.word == "" && (!r.inList(e) || r.nested(e) || e.isLegend() && (e.legend || len(r.entries) == 0)):
		return false
	case e.word == "" && r.named:
		r.checkBox(e)
		return false
	case e.word == "":
		if e.number == 0 || sameNumber != nil && e.line.Ordinal == r.entries[0].line.Ordinal {
			e.number = len(r.entries) + 1 // Markdown lets every item be "1."
		}
		e.takeOwnName()
		return true
	case r.nested(e) && (r.subSteps || sameNumber != nil || e.number < 0):
		r.subSteps = true
		return false
	case e.number < 0:
		ds.Error(e.line.Number, plan.UnclearLine, "a step's number must be a whole number",
			"renumber the steps, or indent this one under its step")
		return false
	case !r.inList(e) && sameNumber != nil:
		return e.label() == sameNumber.label() && e.state != sameNumber.state // otherwise a remark about that step
	}
	return r.inList(e) || e.labeled
}

// checkBox looks at a checkbox that stands among named steps without being one.
func (r *stepReader) checkBox(e *entry) {
	ds := &r.plan.Diagnostics
	const hint = "name it, as in `[ ] Step 4: …`, or indent it under the step that it belongs to"
	switch {
	case len(r.entries) == 0 && !r.listed: // it comes before the list
	case r.isOutsideStepSections(e): // plan.ReadNotes deals with it
	case e.state == "" && !e.line.Bullet && len(e.marker) > len("[xx]"): // prose that opens with a word in brackets
	case r.listed && len(r.entries) > 0 && e.line.Bullet == r.entries[0].line.Bullet:
		ds.Error(e.line.Number, plan.UnclearLine, "this checkbox stands among the steps, but has no step number", hint)
	case !e.state.Finished():
		r.plan.Uncounted++
		ds.Warn(e.line.Number, plan.ReadAsNote,
			"this checkbox is not a step, and the plan cannot complete until it is ticked", hint)
	}
}

// isOutsideStepSections reports whether e is a plain checkbox under a heading that has no steps.
func (r *stepReader) isOutsideStepSections(e *entry) bool {
	return !r.hasSteps[e.headings] && e.line.Heading == 0 && (e.state.Finished() || plan.HasOpenBox(e.line))
}

// add appends e to the steps, unless its number is taken.
func (r *stepReader) add(e *entry) {
	ds := &r.plan.Diagnostics
	if e.state == "" {
		ds.Error(e.line.Number, plan.UnknownStatus, "unknown step marker "+plan.Excerpt(e.marker), markerHint)
	}
	if sameNumber := r.byNumber[e.number]; sameNumber != nil {
		message := fmt.Sprintf("duplicate step %d: it is also on line %d", e.number, sameNumber.line.Number)
		if sameNumber.state != e.state {
			message += ", and the markers " + plan.Checkbox(sameNumber.state) + " and " + plan.Checkbox(e.state) + " compete"
		}
		ds.Error(e.line.Number, plan.DuplicateStep, message, "keep the line that is true, or renumber one")
		return
	}
	r.byNumber[e.number] = e
	r.subSteps = false
	r.entries = append(r.entries, e)
}

const markerHint = "begin the step with [ ], [~], [x], [!] or [-]"

// checkUnmarked reports a step that has no marker. A line that only talks
// about a marked step is prose.
func (r *stepReader) checkUnmarked(e *entry) {
	if !r.looksLikeStep(e) || !r.inList(e) {
		return
	}
	// Under a step's heading, bare boxes are its checklist and not the steps.
	isRemark := r.byNumber[e.number] != nil && (r.named || e.line.Heading == 0)
	if !isRemark && (!r.nested(e) || e.line.Bullet && e.labeled) {
		message := fmt.Sprintf("step %d has no marker", e.number)
		r.plan.Diagnostics.Error(e.line.Number, plan.MissingMarker, message, markerHint)
	}
}

// looksLikeStep reports whether a line without a marker is named or numbered as the steps are.
func (r *stepReader) looksLikeStep(e *entry) bool {
	switch {
	case e.word != "":
		return e.number >= 0 && (e.labeled || e.line.Bullet || e.line.Heading > 0)
	case e.line.Heading > 0 && !r.named:
		return true
	case len(r.entries) == 0:
		return r.listed
	}
	first := r.entries[0].line
	return first.Ordinal != "" && e.line.Indent == first.Indent
}

// linesUnder returns the leading part of rest that belongs to the step.
func linesUnder(step *markdown.Line, rest []markdown.Line) []markdown.Line {
	for i := range rest {
		l := &rest[i]
		_, _, isDetail := plan.ReadDetail(l)
		field, _ := markdown.ReadField(l.Body)
		adjoins := !l.AfterBlank && l.Heading == 0 && (isDetail || l.IsFence() || field.Key == "verification")
		if l.Indent <= step.Indent && !adjoins && (!isDetail || i > 0) {
			return rest[:i]
		}
	}
	return rest
}
