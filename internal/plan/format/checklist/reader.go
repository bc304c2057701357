package checklist

import (
	"slices"
	"strings"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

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
