package markdown

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Field is a "Key: value" line.
type Field struct {
	Key   string // as Fold gives it
	Value string // a suffix of the line
}

// ReadField reads "Key: value", with or without emphasis, an emoji or a full-width colon.
func ReadField(body string) (Field, bool) {
	key, value, ok := CutField(body)
	return Field{Fold(key), value}, ok
}

// CutField is ReadField with the key as it was written.
func CutField(body string) (key, value string, ok bool) {
	if rest := strings.TrimLeftFunc(body, isASCIILetter); rest != body && strings.HasPrefix(rest, ":") { // nearly every field
		return body[:len(body)-len(rest)], TrimLeft(rest[1:]), true
	}
	const longestKey = 48
	colon := strings.IndexAny(body[:min(len(body), longestKey)], ":：")
	if colon < 0 {
		return "", "", false
	}
	key = strings.TrimFunc(body[:colon], IsDecoration)
	if key == "" || strings.ContainsFunc(key, func(r rune) bool { return !IsWord(r) && !IsSpace(r) && !strings.ContainsRune("-_/", r) }) {
		return "", "", false
	}
	value, _ = CutColon(body[colon:])
	before, after, _ := strings.Cut(body[:colon], key)
	if mark := before[len(strings.TrimRight(before, "*_`")):]; mark != "" && !strings.Contains(after, mark) {
		value = strings.TrimPrefix(value, mark)
	}
	return key, TrimLeft(value), true
}

func isASCIILetter(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }

// CutColon cuts a colon of either width from the start of s.
func CutColon(s string) (string, bool) { return CutAny(s, ":", "：") }

// CutAny cuts the first of the prefixes that s has.
func CutAny(s string, prefixes ...string) (string, bool) {
	for _, p := range prefixes {
		if rest, ok := strings.CutPrefix(s, p); ok {
			return rest, true
		}
	}
	return s, false
}

// Fold reduces a word or phrase to the form that tables of spellings use:
// lower case, with one hyphen between words.
func Fold(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	gap := false
	for _, r := range s {
		if IsSpace(r) || r == '_' || r == '\\' || unicode.Is(unicode.Pd, r) {
			gap = b.Len() > 0
			continue
		}
		if gap {
			b.WriteByte('-')
		}
		gap = false
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}

// IsWord is true of letters, digits and the accents on them.
func IsWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r) && !IsEmoji(r)
}

// IsEmoji is true of pictographs and of the characters that join and vary them.
func IsEmoji(r rune) bool {
	return r >= 0x2000 && r != utf8.RuneError && (unicode.In(r, unicode.So, unicode.Sk, unicode.Variation_Selector) || r == '\u200d')
}

// IsDecoration is true of what people put around a word without changing it.
func IsDecoration(r rune) bool {
	return IsSpace(r) || IsEmoji(r) || strings.ContainsRune("*_`\"'“”‘’", r)
}

// StartsWord reports whether s begins with a letter or a digit.
func StartsWord(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return IsWord(r)
}

// CodeSpan reads the code span that s begins with.
func CodeSpan(s string) (code, rest string, ok bool) {
	ticks := len(s) - len(strings.TrimLeft(s, "`"))
	if ticks == 0 {
		return "", s, false
	}
	for at := ticks; ; {
		i := strings.IndexByte(s[at:], '`')
		if i < 0 {
			return "", s, false
		}
		rest = strings.TrimLeft(s[at+i:], "`")
		if len(s)-len(rest)-(at+i) == ticks {
			return strings.TrimSpace(s[ticks : at+i]), rest, true
		}
		at = len(s) - len(rest)
	}
}

// Mask returns s with the insides of code spans, quoted strings and comments
// overwritten, so that a search in the result finds only the line's own syntax.
func Mask(s string) string {
	if !strings.ContainsAny(s, "`\"'<") {
		return s
	}
	masked := []byte(s)
	misses := 0 // bounds the work on a line of openers that never close
	for i := 0; i < len(s) && misses < 16; i++ {
		var inner, end int
		switch c := s[i]; {
		case c == '`':
			inner = len(s) - len(strings.TrimLeft(s[i:], "`"))
			if _, rest, ok := CodeSpan(s[i:]); ok {
				end = len(s) - len(rest)
			}
		case (c == '"' || c == '\'') && (i == 0 || strings.IndexByte(" \t=(", s[i-1]) >= 0):
			inner = i + 1
			if n := strings.IndexByte(s[inner:], c); n >= 0 && !StartsWord(s[inner+n+1:]) {
				end = inner + n + 1
			}
		case strings.HasPrefix(s[i:], "<!--"):
			inner = i + len("<!--")
			if n := strings.Index(s[inner:], "-->"); n >= 0 {
				end = inner + n + len("-->")
			}
		default:
			continue
		}
		if end == 0 {
			misses++
			i = inner - 1
			continue
		}
		for j := inner; j < end-1; j++ {
			masked[j] = 'x'
		}
		i = end - 1
	}
	return string(masked)
}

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
	s, e.open = s[len(e.open[last]):], e.open[:last]
	return s, true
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
		if inner, ok := strings.CutPrefix(s, mark); ok && len(inner) > len(mark) && closerIndex(inner, mark) == len(inner)-len(mark) {
			s = inner[:len(inner)-len(mark)]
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
	masked, done, misses := Mask(s), 0, 0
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
			b.WriteString(s[done:i])
			b.WriteString(s[i+len(mark):][:n])
			done = i + n + 2*len(mark)
			i = done - 1
			break
		}
	}
	return b.String() + s[done:]
}
