package markdown

import (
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
	// The fast path: nearly every field is one plain word and a colon.
	if rest := strings.TrimLeftFunc(body, isASCIILetter); rest != body && strings.HasPrefix(rest, ":") {
		return body[:len(body)-len(rest)], TrimLeft(rest[1:]), true
	}
	const longestKey = 48
	colon := strings.IndexAny(body[:min(len(body), longestKey)], ":：")
	if colon < 0 {
		return "", "", false
	}
	key = strings.TrimFunc(body[:colon], IsDecoration)
	if key == "" || strings.ContainsFunc(key, cannotBeInKey) {
		return "", "", false
	}
	value, _ = CutAny(body[colon:], ":", "：")
	// In "**Key:** value" the emphasis closes after the colon.
	before, after, _ := strings.Cut(body[:colon], key)
	if mark := before[len(strings.TrimRight(before, "*_`")):]; mark != "" && !strings.Contains(after, mark) {
		value = strings.TrimPrefix(value, mark)
	}
	return key, TrimLeft(value), true
}

func cannotBeInKey(r rune) bool { return !IsWord(r) && !IsSpace(r) && !strings.ContainsRune("-_/", r) }

func isASCIILetter(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }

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
	const joiner = '\u200d'
	if r < 0x2000 || r == utf8.RuneError {
		return false
	}
	return r == joiner || unicode.In(r, unicode.So, unicode.Sk, unicode.Variation_Selector)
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
