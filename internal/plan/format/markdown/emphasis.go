package markdown

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"planwatchd/internal/base/text"
)

// Emphasis tracks the marks that the head of a line opens, such as the "**"
// of "**Step 1: title**".
type Emphasis struct{ open []string }

// Cut consumes the emphasis mark that s begins with.
func (e *Emphasis) Cut(s string) (string, bool) {
	if s == "" || strings.IndexByte("*_~`", s[0]) < 0 || len(e.open) > 3 {
		return s, false
	}
	if rest, ok := e.CutCloser(s); ok {
		return rest, true
	}
	rest := strings.TrimLeft(s, s[:1])
	e.open = append(e.open, s[:len(s)-len(rest)])
	return rest, true
}

// CutCloser consumes the mark that s begins with only if it closes an open one.
func (e *Emphasis) CutCloser(s string) (string, bool) {
	last := len(e.open) - 1
	if last < 0 || !strings.HasPrefix(s, e.open[last]) {
		return s, false
	}
	s = s[len(e.open[last]):]
	e.open = e.open[:last]
	return s, true
}

// CutClosers consumes every mark at the start of s that closes an open one.
func (e *Emphasis) CutClosers(s string) string {
	for closed := true; closed; {
		s, closed = e.CutCloser(s)
	}
	return s
}

// Close removes from s the closing marks of whatever is still open. A
// strike-through says something, so it is kept, and reopened at the start of s.
func (e *Emphasis) Close(s string) string {
	for _, mark := range slices.Backward(e.open) {
		switch at := closerIndex(s, mark); {
		case at < 0:
		case mark == "~~":
			s = mark + s
		default:
			s = s[:at] + s[at+len(mark):]
		}
	}
	return s
}

// BeforeClose returns where a span of closed, not an empty one, stood in line.
// closed is what Close made of the end of line.
func BeforeClose(line, closed string, span text.Span) text.Span {
	// Close only drops marks, so the two can be matched byte by byte from their ends.
	at := len(line)
	end := at
	for i := len(closed) - 1; i >= span.Start; i-- {
		at = max(0, strings.LastIndexByte(line[:at], closed[i]))
		if i == span.End-1 {
			end = at + 1
		}
	}
	return text.Span{Start: at, End: end}
}

// closerIndex finds the mark that ends emphasis, passing over globs and identifiers.
func closerIndex(s, mark string) int {
	for i := 1; i+len(mark) <= len(s); i++ {
		if !strings.HasPrefix(s[i:], mark) || s[i-1] == ' ' || s[i-1] == '/' || s[i-1] == mark[0] {
			continue
		}
		rest := strings.TrimLeft(s[i+len(mark):], ".,;:!?)")
		if r, _ := utf8.DecodeRuneInString(rest); rest == "" || !IsWord(r) && r != '/' && r != rune(mark[0]) {
			return i
		}
	}
	return -1
}

// Unwrap removes bold or a strike-through that covers all of s.
func Unwrap(s string) string {
	for _, mark := range []string{"~~", "***", "**", "__"} {
		inner, opened := strings.CutPrefix(s, mark)
		end := len(inner) - len(mark)
		if opened && end > 0 && closerIndex(inner, mark) == end {
			s = inner[:end]
		}
	}
	return s
}

// Plain removes emphasis from a label. Code spans stay, and so do single stars
// and underscores where the label starts like a command.
func Plain(s string) string {
	if !strings.ContainsAny(s, "*_~") {
		return s
	}
	s = Unwrap(s)
	marks := []string{"***", "**", "~~"}
	if first, _ := utf8.DecodeRuneInString(s); unicode.IsUpper(first) || first == '*' || first == '_' {
		marks = append(marks, "*", "_")
	}
	var b strings.Builder
	masked := Mask(s)
	copied := 0 // how much of s is in b
	misses := 0 // bounds the work, as in Mask
	for i := 0; i < len(s) && misses < 16; i++ {
		if i > 0 && s[i-1] != ' ' && s[i-1] != '(' {
			continue
		}
		for _, mark := range marks {
			inner, ok := strings.CutPrefix(masked[i:], mark)
			if !ok || !StartsWord(inner) && !strings.HasPrefix(inner, "`") {
				continue
			}
			n := closerIndex(inner, mark)
			if n < 0 {
				misses++
				break
			}
			b.WriteString(s[copied:i])
			b.WriteString(s[i+len(mark):][:n])
			copied = i + n + 2*len(mark)
			i = copied - 1
			break
		}
	}
	return b.String() + s[copied:]
}
