package view

import (
	"slices"
	"strings"
	"unicode/utf8"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan/format/markdown"
)

// LongestPassage is the most characters of a body or a section that are printed for a person.
const LongestPassage = 4000

// Passage formats several lines from a plan, indented, in at most limit characters. Ticked boxes are cut first.
func (s Style) Passage(passage string, limit int) (lines []string) {
	if utf8.RuneCountInString(passage) > limit {
		open := slices.DeleteFunc(strings.Split(passage, "\n"), isTicked)
		passage = strings.Join(open, "\n")
	}
	for line := range strings.Lines(text.Clip(passage, limit)) {
		line = markdown.TrimRight(line)
		switch {
		case line == "":
		case s.Quoted:
			lines = append(lines, "  "+text.Quote(line, limit))
		default:
			lines = append(lines, "  "+text.EscapeLines(line))
		}
	}
	return lines
}

func isTicked(line string) bool {
	line = strings.TrimLeft(line, " \t-*+")
	return strings.HasPrefix(line, "[x]") || strings.HasPrefix(line, "[X]")
}

// BodyLines gives the task's body in at most limit characters, and its reason unless that is said elsewhere.
func (t Task) BodyLines(s Style, limit int) []string {
	lines := s.Passage(t.Body, limit)
	if t.Status.Open() && !strings.Contains(t.Body, t.Reason) {
		lines = append(lines, "  Notes: "+Style{Quoted: s.Quoted, Limit: limit}.Text(t.Reason))
	}
	return lines
}
