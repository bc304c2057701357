package andor

import (
	"math"
	"strings"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// tidy gives the canonical form to whatever the changes have not written. The
// Consequences stage has no work of its own here: see collapses.
func (w *writer) tidy() {
	if !w.stages.Spelling {
		return
	}
	if !w.statusWritten {
		w.tidyStatus()
	}
	for _, e := range w.entries {
		w.tidyEntry(e)
	}
}

func (w *writer) tidyStatus() {
	if len(w.statuses) == 0 {
		w.addStatusLine(w.plan.Status)
	}
	for _, at := range w.statuses {
		if !plan.SaysMore(w.src[at.value.Start:at.value.End]) {
			w.out.Replace(at.whole, at.key+string(w.plan.Status))
		}
	}
}

func (w *writer) tidyEntry(e *entry) {
	if w.collapses(e) {
		w.out.DeleteLineAndEnding(e.line.Span())
		return
	}
	if prefix := w.prefix(e); prefix != e.line.Prefix() {
		w.out.Replace(text.Span{Start: e.line.Start, End: e.line.BodyStart()}, prefix)
		w.moveLinesUnder(e, prefix)
	}
	if !w.written[e] {
		w.out.Replace(e.line.BodySpan(), w.canonicalLine(e).String())
	}
}

// collapses reports whether e is a single-child OR whose line is dropped. That needs both stages, since it moves
// and reformats the child. An OR with detail lines stays, because they would have no node to belong to.
func (w *writer) collapses(e *entry) bool {
	return w.stages.Spelling && w.stages.Consequences && e.isSingleOr() && len(e.under) == 0
}

// canonicalLine returns what e's line says once it has the score and notes of the ORs that collapse into it.
func (w *writer) canonicalLine(e *entry) nodeLine {
	line := e.nodeLine
	if e.parent != nil && w.collapses(e.parent) {
		above := w.canonicalLine(e.parent)
		line.score = above.score
		line.note += markdown.TrimRight(above.note)
	}
	return line
}

// prefix returns the margin and bullet that e's line has after the rewrite.
func (w *writer) prefix(e *entry) string {
	if !w.stages.Spelling {
		return e.line.Prefix()
	}
	depth := 0
	for above := e.parent; above != nil; above = above.parent {
		if !w.collapses(above) {
			depth++
		}
	}
	return strings.Repeat("  ", depth) + "- "
}

// moveLinesUnder indents the lines and blocks under e to suit its new prefix.
func (w *writer) moveLinesUnder(e *entry, prefix string) {
	for i := range e.under {
		l := &e.under[i]
		if w.deleted[l] {
			continue
		}
		margin := movedMargin(e, l, prefix)
		w.replaceMargin(l.Text, l.Start, withoutMargin(l), margin)
		if l.Block == nil {
			continue
		}
		// Inside a block, indentation beyond the block's own is content.
		moveInner := func(line string, start int) {
			_, rest := markdown.Margin(line, l.Indent)
			w.replaceMargin(line, start, rest, margin)
		}
		for line, start := range l.Block.RawLines {
			moveInner(line, start)
		}
		moveInner(l.Closer())
	}
}

// replaceMargin puts margin in place of what precedes rest in the line at start. A blank line stays as it is.
func (w *writer) replaceMargin(line string, start int, rest, margin string) {
	if rest != "" {
		w.out.Replace(text.Span{Start: start, End: start + len(line) - len(rest)}, margin)
	}
}

// movedMargin returns the indentation of l, a line under e, once e has this prefix.
func movedMargin(e *entry, l *markdown.Line, prefix string) string {
	return strings.Repeat(" ", len(prefix)+max(0, l.Indent-e.under[0].Indent))
}

func withoutMargin(l *markdown.Line) string {
	_, rest := markdown.Margin(l.Text, math.MaxInt)
	return rest
}
