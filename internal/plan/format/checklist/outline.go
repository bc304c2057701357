package checklist

import (
	"slices"
	"strings"
	"unicode/utf8"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// item is a heading, a list item or a todo. One with a marker is a step, unless another is under it.
type item struct {
	line   *markdown.Line
	parent *item
	marker *marker // nil if it has none
	// status is the word on a phase's Status line. It is also the marker, unless the heading has one.
	status     *marker
	statusLine text.Span
	id         string // as the file has it
	words      string
	// lines are those under it that belong to no other item with a marker.
	lines []markdown.Line
	body  string // of a todo

	isParent bool // a marker is under it
	// isTask says that the steps under it are one task, although it does not call itself one.
	isTask  bool
	isTitle bool // it is the file's first heading, and of the first rank
	end     int  // the first line that is no longer under it, or 0 if all are
	skipped bool // its label says that it is skipped
	// committed says that its tool has ticked it and noted its commit, but has left every box under it open.
	committed bool

	// An item passes these on to those under it.
	optional bool
	aside    aside
	criteria criteria
	listed   bool   // it is where the dialect keeps its steps
	group    string // the number of the task that it is in
}

// aside is the reason why the checkboxes of a section are not steps.
type aside uint8

const (
	noAside aside = iota
	example       // its heading or caption calls it an example
	legend        // its boxes explain the markers
	remarks       // the dialect keeps no steps there
)

// criteria says whether the boxes of a section tell when work is done, rather than what to do.
type criteria uint8

const (
	noCriteria    criteria = iota
	closingChecks          // only if no other work follows
	sureCriteria
)

// outline is the items found in a file.
type outline struct {
	marked []*item // in file order
	phases []*item // the headings that should have a marker, or one under them
	// passed are open boxes that were not counted, though they may be work.
	uncounted []*item
	// unmarked are items without a marker that may be steps.
	unmarked []*item
	headings []*item
}

// outlineReader builds an outline, line by line.
type outlineReader struct {
	outline
	dialect     *dialect
	diagnostics *plan.Diagnostics
	wordItems   bool // an item with a status word is a step

	open     []*item // the headings and list items that the current line is under, outermost first
	last     *item   // the latest box under the current heading
	previous *markdown.Line
	inCode   bool     // in an indented code block
	captions bool     // a caption has introduced the current list as an example
	criteria criteria // what a caption has introduced it as

	// taken holds the task ids of the steps. It is nil on the first pass, which takes no step from an example.
	taken      map[string]bool
	exampleIDs []string // the task ids of the boxes that were read as examples
}

// readOutline reads a file's items. A box with a task's id is never an example, but it may quote a step that comes
// later. So if an example has an id that no step has, a second pass reads the file with the steps' ids known.
func readOutline(f *file, d *dialect, diagnostics *plan.Diagnostics) outline {
	before := *diagnostics
	first := outlineReader{dialect: d, diagnostics: diagnostics}
	first.readFile(f)
	if len(first.exampleIDs) == 0 {
		return first.outline
	}
	taken := map[string]bool{}
	for _, it := range first.marked {
		taken[taskIDOf(it.id, it.words)] = true
	}
	if !slices.ContainsFunc(first.exampleIDs, func(id string) bool { return !taken[id] }) {
		return first.outline
	}
	*diagnostics = before
	second := outlineReader{dialect: d, diagnostics: diagnostics, taken: taken}
	second.readFile(f)
	return second.outline
}

func (r *outlineReader) readFile(f *file) {
	r.wordItems = !f.hasBoxes()
	r.open = []*item{{listed: r.dialect.onlyUnder == nil}}
	for i := range f.lines {
		l := &f.lines[i]
		r.read(l)
		r.previous = l
		if len(r.open) > plan.MaxDepth+1 { // the first is the file itself
			r.diagnostics.Error(l.Number, plan.OverLimit, "the list is nested deeper than the limit of 64 levels",
				"flatten it")
			break
		}
		if len(r.marked) > plan.MaxNodes {
			r.diagnostics.TooManyNodes(l.Number)
			break
		}
	}
	slices.SortStableFunc(r.marked, func(a, b *item) int { return a.line.Number - b.line.Number })
	r.reshape()
	r.findCommitted(r.dialect)
}

func (r *outlineReader) top() *item { return r.open[len(r.open)-1] }

// pop closes the innermost item at a line that is not under it.
func (r *outlineReader) pop(l *markdown.Line) {
	r.top().end = l.Number
	r.open = r.open[:len(r.open)-1]
}

func (r *outlineReader) inList() bool { return r.top().line != nil && r.top().line.Heading == 0 }

func (r *outlineReader) read(l *markdown.Line) {
	const codeIndent = 4
	followsText := r.previous != nil && r.previous.Heading == 0 && r.previous.Block == nil && l.AfterBlank
	indent, _ := markdown.Margin(l.Text, codeIndent)
	r.inCode = indent >= codeIndent && !r.inList() && (r.inCode || followsText)
	switch {
	case r.inCode:
		r.noteUncountedBox(l)
		r.attachLine(l)
	case l.Heading > 0 && l.IsProse():
		r.readHeading(l)
	case r.readStatus(l):
	case l.IsProse() && (l.Bullet || isBox(l)):
		r.readItem(l)
	default:
		r.readText(l)
	}
}

// closeItems ends the list items that a line is not indented under.
func (r *outlineReader) closeItems(l *markdown.Line) {
	for r.inList() && l.Indent < r.top().line.Indent+2 {
		r.pop(l)
	}
}

// push opens an item under the innermost one.
func (r *outlineReader) push(l *markdown.Line) *item {
	above := r.top()
	it := &item{
		line: l, parent: above, optional: above.optional, aside: above.aside, listed: above.listed, group: above.group,
		criteria: above.criteria,
	}
	r.open = append(r.open, it)
	return it
}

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

// readText reads a paragraph's line, a quotation, a fence or a comment.
func (r *outlineReader) readText(l *markdown.Line) {
	continues := !l.AfterBlank && l.Block == nil && !strings.HasPrefix(l.Body, "**")
	if !continues {
		r.closeItems(l)
	}
	if l.IsProse() && !r.inList() {
		r.captions = opensWith(plainText(l.Body), []string{"example", "examples", "for-example", "legend"}) &&
			strings.HasSuffix(strings.TrimRightFunc(l.Body, markdown.IsDecoration), ":")
		r.criteria = criteriaIn(plainText(l.Body))
	}
	if l.Block != nil {
		r.checkBlock(l)
	} else if l.IsProse() {
		r.noteUncountedBox(l)
	}
	r.attachLine(l)
}

// checkBlock looks for steps that a fence or a comment has swallowed by accident.
func (r *outlineReader) checkBlock(l *markdown.Line) {
	if !l.Block.Closed {
		r.diagnostics.CheckHidden(l, isBox)
		return
	}
	// When fences of one length are nested, the outer one's end opens a new one, which has no language.
	if l.IsFence() && l.Block.Info == "" && r.dialect.id != nil {
		inside := l.Inside()
		for i := range inside {
			_, label, ok := r.dialect.cutBox(&inside[i])
			if id, _ := r.dialect.cutID(label); ok && id != "" {
				r.noteUncountedBox(&inside[i])
			}
		}
	}
}

// noteUncountedBox records, for a warning, an open checkbox on a line that is not a step.
func (r *outlineReader) noteUncountedBox(l *markdown.Line) {
	if r.top().aside >= legend || !r.top().listed || isSample(l) || !plan.HasOpenBox(l) {
		return
	}
	_, label, _ := r.dialect.cutBox(l)
	id, _ := r.dialect.cutID(label)
	r.uncounted = append(r.uncounted, &item{line: l, id: id})
}

// attachLine adds a line to the item that it belongs to. A heading without a marker collects lines too, since a
// later Status line may make it a step.
func (r *outlineReader) attachLine(l *markdown.Line) {
	for _, it := range slices.Backward(r.open) {
		isHeading := it.line != nil && it.line.Heading > 0
		switch {
		case it.line == l:
		case isHeading && r.dialect.looseBodies && r.last != nil:
			r.last.lines = append(r.last.lines, *l)
			return
		case it.marker != nil || isHeading && !markedAbove(it):
			it.lines = append(it.lines, *l)
			return
		}
	}
}

func markedAbove(it *item) bool {
	return it.parent != nil && (it.parent.marker != nil || markedAbove(it.parent))
}

// spans returns where an item with a marker is. Only a step has the lines under it: a parent's are the plan's prose.
func (it *item) spans() []text.Span {
	spans := []text.Span{it.line.Span()}
	if it.status != nil {
		spans = append(spans, it.statusLine)
	}
	for i := 0; i < len(it.lines) && !it.isParent; i++ {
		spans = append(spans, text.Span{Start: it.lines[i].Start, End: it.lines[i].End()})
	}
	return spans
}
