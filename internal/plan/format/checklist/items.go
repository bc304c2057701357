package checklist

import (
	"strings"
	"unicode/utf8"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

func (r *outlineReader) readItem(l *markdown.Line) {
	r.closeItems(l)
	startsList := !r.inList()
	it := r.push(l)
	if r.captions && startsList {
		it.aside = max(it.aside, example)
	}
	it.criteria = max(it.criteria, r.criteria)
	m, label, ok := r.cutItemMarker(l)
	switch {
	case !ok:
		it.words = plainText(l.Body)
		it.criteria = max(it.criteria, criteriaIn(it.words))
		r.noteUncountedBox(l)
		r.checkUnmarked(it)
		r.attachLine(l)
	case isLegend(label) || !r.acceptMarker(it, &m, label):
		r.attachLine(l)
	default:
		r.mark(it, &m, label)
		r.last = it
	}
}

func (r *outlineReader) cutItemMarker(l *markdown.Line) (m marker, label string, ok bool) {
	if m, label, ok := r.dialect.cutBox(l); ok {
		return m, label, true
	}
	word, label, isWord := cutWord(l)
	id, _ := r.dialect.cutID(label)
	amongBoxes := r.last != nil && r.last.parent == r.top().parent
	if isWord {
		word.isWord = r.wordItems || r.dialect.words != nil // among boxes, it becomes one
		return word, label, r.wordItems || amongBoxes || id != ""
	}
	// A letter is a home-made marker where only a step could stand. [P] is spec-kit's tag for parallel work.
	m, label, ok = cutBrackets(l)
	m.state = plan.Pending
	m.unknown = true
	isLetter := utf8.RuneCountInString(m.written) == 1 && !strings.ContainsAny(m.written, "P0123456789")
	return m, label, ok && isLetter && (amongBoxes || id != "")
}

// checkUnmarked notes an item that stands among boxes and looks like a step, with an id or a tag in place of its box.
func (r *outlineReader) checkUnmarked(it *item) {
	if r.last == nil || r.last.parent != it.parent || r.dialect.looseBodies {
		return
	}
	_, label, tagged := cutBrackets(it.line)
	if !tagged {
		label = strings.TrimLeftFunc(it.line.Body, markdown.IsDecoration)
	}
	it.id, _ = r.dialect.cutID(label)
	if strings.Contains(it.line.Ordinal, ".") {
		it.id = it.line.Ordinal
	}
	if tagged || it.id != "" {
		r.unmarked = append(r.unmarked, it)
	}
}

// acceptMarker reports whether an item with this marker counts as a step. Accepting an item in an example section
// also makes the items under it count. A rejected item that may be open work is recorded for a warning.
func (r *outlineReader) acceptMarker(it *item, m *marker, label string) bool {
	if !it.listed || it.aside == noAside {
		return it.listed
	}
	if r.dialect.optionalStar {
		label, _ = cutStar(label)
	}
	id, words := r.cutFullID(it, label)
	task := taskIDOf(id, words)
	if task != "" && it.aside != remarks {
		if r.taken != nil && !r.taken[task] {
			r.taken[task] = true
			it.aside = noAside
			return true
		}
		r.exampleIDs = append(r.exampleIDs, task)
	}
	if !m.state.Finished() && (it.aside == example || task != "") {
		r.uncounted = append(r.uncounted, &item{line: it.line, id: id})
	}
	return false
}

// cutFullID splits an item's label into its id, with the number of its task before it, and its words.
func (r *outlineReader) cutFullID(it *item, label string) (id, words string) {
	id, words = r.dialect.cutID(label)
	if id == "" && it.line.Heading == 0 && strings.Contains(it.line.Ordinal, ".") {
		id = it.line.Ordinal
	}
	if id != "" && it.group != "" && !strings.HasPrefix(id, it.group+".") {
		id = it.group + "." + id
	}
	return id, words
}

// taskIDOf returns an item's id or else one like T014, which names a task even in a dialect that has other ids.
func taskIDOf(id, words string) string {
	if id != "" {
		return id
	}
	if match := taskID.FindStringSubmatch(words); match != nil {
		return match[1]
	}
	return ""
}

// mark gives an item its marker.
func (r *outlineReader) mark(it *item, m *marker, label string) {
	if r.dialect.optionalStar {
		rest, starred := cutStar(label)
		label = rest
		it.optional = it.optional || starred
	}
	it.marker = m
	it.id, it.words = r.cutFullID(it, label)
	it.skipped = saysSkipped(label, it.words, m.written == "-")
	r.marked = append(r.marked, it)
}
