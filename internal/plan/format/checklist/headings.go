package checklist

import (
	"slices"
	"strings"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/plan/format/markdown"
)

const numeral = `[\d一二三四五六七八九十]`

var (
	phaseHeading = lazyregexp.New(`(?i)^\P{L}*(?:(?:phase|stage|step|task|milestone|fase|阶段|階段|フェーズ) ?` + numeral +
		`|第 ?` + numeral + `+ ?[阶階]段)`)
	exampleWords = []string{"example", "examples", "示例"}
	legendTitles = []string{"legend", "status-legend", "marker-legend", "key", "status-key", "图例"}
)

func (r *outlineReader) readHeading(l *markdown.Line) {
	for r.inList() || r.top().line != nil && r.top().line.Heading >= l.Heading {
		r.pop(l)
	}
	if r.endsPreamble(l) {
		r.pop(l)
	}
	d := r.dialect
	r.last = nil
	r.captions = false
	r.criteria = noCriteria
	it := r.push(l)
	it.isTitle = l.Heading == 1 && r.headings == nil
	r.headings = append(r.headings, it)
	it.words = plainText(l.Body)
	isPhase := phaseHeading.MatchString(it.words)
	if m, label, ok := r.cutHeadingMarker(l); ok && r.acceptMarker(it, &m, label) {
		r.mark(it, &m, label)
	} else {
		r.attachLine(l)
	}
	switch isNumbered := isPhase || l.Ordinal != "" || it.marker != nil; {
	case isNumbered || l.Heading == 1:
		it.criteria = noCriteria
	case opensWith(it.words, d.asideHeadings):
		it.aside = remarks
	case slices.Contains(legendTitles, markdown.Fold(it.words)):
		it.aside = max(it.aside, legend)
	case markdown.Mentions(it.words, exampleWords):
		it.aside = max(it.aside, example)
	default:
		it.criteria = max(it.criteria, criteriaIn(it.words))
	}
	isDeferred := isTitled(it.words, deferredHeadings) || deferredWork.MatchString(it.words)
	it.skipped = it.skipped || !it.isTitle && (isDeferred || saysSkipped("", it.words, false))
	it.optional = it.optional || l.Heading > 1 && opensWith(it.words, d.optionalHeadings)
	it.listed = it.listed || d.onlyUnder(it.words)
	if d.group != nil {
		if match := d.group.FindStringSubmatch(it.words); match != nil {
			it.group = match[1]
			r.phases = append(r.phases, it)
		}
	} else if isPhase && d.phaseStatus && it.parent.marker == nil {
		r.phases = append(r.phases, it)
	}
}

// endsPreamble reports whether a heading is the first task, and follows the text of a section such as Out of Scope.
// Templates put no heading above their tasks, so these only seem to be part of the last section before them.
func (r *outlineReader) endsPreamble(l *markdown.Line) bool {
	if above := r.top(); len(r.marked) > 0 || !above.skipped || len(above.lines) == 0 || above.isNumbered() {
		return false
	}
	match := taskHeading.FindStringSubmatch(plainText(l.Body))
	return match != nil && (match[1] == "0" || match[1] == "1")
}

func (r *outlineReader) cutHeadingMarker(l *markdown.Line) (m marker, label string, ok bool) {
	m, label, ok = r.dialect.cutBox(l)
	if ok || l.Heading == 1 || !r.wordItems && !r.dialect.phaseStatus {
		return m, label, ok
	}
	if m, label, ok := cutWord(l); ok {
		return m, label, true
	}
	return cutLastWord(l)
}

// readStatus takes a Status line for the marker of the numbered heading that it is under.
func (r *outlineReader) readStatus(l *markdown.Line) bool {
	if !r.dialect.phaseStatus && !r.wordItems {
		return false
	}
	m, ok := readStatusLine(l)
	if !ok {
		return false
	}
	r.closeItems(l)
	phase := r.top()
	for phase.line != nil && phase.line.Heading == 0 {
		phase = phase.parent
	}
	if phase.line == nil || phase.line.Heading == 1 || phase.status != nil || !phase.listed {
		return false
	}
	isNumbered := phase.line.Ordinal != "" || strings.ContainsAny(phase.words, "0123456789")
	if !isNumbered && !opensWith(phase.words, []string{"phase", "stage"}) && !phaseHeading.MatchString(phase.words) {
		return false
	}
	if phase.aside != noAside && !r.acceptMarker(phase, &m, phase.line.Body) {
		return false
	}
	phase.status = &m
	phase.statusLine = l.Span()
	if phase.marker == nil {
		r.mark(phase, &m, phase.line.Body)
	}
	return true
}
