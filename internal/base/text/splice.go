package text

import (
	"cmp"
	"slices"
	"strings"
)

// Span is a half-open range of bytes.
type Span struct{ Start, End int }

// Edit replaces one span.
type Edit struct {
	Span
	New string
}

// Splicer collects edits to a text and leaves every other byte alone.
type Splicer struct {
	src   string
	edits []Edit
}

// NewSplicer starts with no edits to src.
func NewSplicer(src string) *Splicer { return &Splicer{src: src} }

// Replace puts text in place of the span. Spans must not overlap.
func (s *Splicer) Replace(at Span, text string) {
	if s.src[at.Start:at.End] != text {
		s.edits = append(s.edits, Edit{at, text})
	}
}

// InsertLine adds a line after the one whose text ends at end, with the line
// ending that the file uses there.
func (s *Splicer) InsertLine(end int, line string) {
	s.edits = append(s.edits, Edit{Span{end, end}, s.lineEnding(end) + line})
}

// InsertLineBefore adds a line before the one that begins at start.
func (s *Splicer) InsertLineBefore(start int, line string) {
	s.edits = append(s.edits, Edit{Span{start, start}, line + s.lineEnding(len(s.src))})
}

// DeleteLine removes a line that is not the first, with the line ending before it.
func (s *Splicer) DeleteLine(at Span) {
	start := at.Start - 1
	if strings.HasSuffix(s.src[:at.Start], "\r\n") {
		start--
	}
	s.edits = append(s.edits, Edit{Span{start, at.End}, ""})
}

// DeleteLineAndEnding removes a line that is not the last, with the line ending after it.
func (s *Splicer) DeleteLineAndEnding(at Span) {
	s.edits = append(s.edits, Edit{Span{at.Start, at.End + len(s.lineEnding(at.End))}, ""})
}

func (s *Splicer) lineEnding(at int) string {
	if at == len(s.src) {
		at = strings.IndexAny(s.src, "\r\n")
	}
	switch {
	case at < 0 || s.src[at] == '\n':
		return "\n"
	case strings.HasPrefix(s.src[at:], "\r\n"):
		return "\r\n"
	}
	return "\r"
}

// String returns the edited text. Insertions at one place keep their order.
func (s *Splicer) String() string {
	if len(s.edits) == 0 {
		return s.src
	}
	slices.SortStableFunc(s.edits, func(a, b Edit) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
	})
	var b strings.Builder
	b.Grow(len(s.src) + 256)
	at := 0
	for _, e := range s.edits {
		b.WriteString(s.src[at:e.Start])
		b.WriteString(e.New)
		at = e.End
	}
	b.WriteString(s.src[at:])
	return b.String()
}
