// Package text handles the bytes of files that other people wrote: it decodes
// and splices them, and makes their words safe to show.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape spells out every character that could move a terminal's cursor, end
// a line or reorder what a reader sees. The result is valid UTF-8 on one line.
func Escape(s string) string {
	if !strings.ContainsFunc(s, needsEscape) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case needsEscape(r):
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		default:
			b.WriteRune(r)
		}
		s = s[size:]
	}
	return b.String()
}

// EscapeLines is Escape for text whose line ends and tabs are meant.
func EscapeLines(s string) string {
	lines := strings.Split(strings.ReplaceAll(s, "\r\n", "\n"), "\n")
	for i, line := range lines {
		cells := strings.Split(line, "\t")
		for j, cell := range cells {
			cells[j] = Escape(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}

func needsEscape(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	// Emoji and several scripts need these two.
	const (
		nonJoiner = '\u200c'
		joiner    = '\u200d'
	)
	if r == nonJoiner || r == joiner {
		return false
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// Line folds s into one line of at most limit characters, with single spaces
// and nothing hidden.
func Line(s string, limit int) string {
	return Clip(Escape(strings.Join(strings.Fields(s), " ")), limit)
}

// Clip shortens s to at most limit characters, ending in an ellipsis if it cut.
func Clip(s string, limit int) string {
	count := 0
	cut := 0 // the offset of the character that the ellipsis would replace
	for i := range s {
		if count == limit-1 {
			cut = i
		}
		count++
		if count > limit {
			return s[:cut] + "…"
		}
	}
	return s
}

// Quote presents s as data: one clipped line that cannot close its own quotes.
func Quote(s string, limit int) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(Line(s, limit)) + `"`
}

// Slug turns a title into a short file name stem of letters, digits and hyphens.
func Slug(title string) string {
	const maxBytes = 80
	words := strings.FieldsFunc(strings.ToLower(title), separatesWords)
	slug := strings.Join(words, "-")
	if len(slug) > maxBytes {
		slug = strings.TrimRight(strings.ToValidUTF8(slug[:maxBytes], ""), "-")
	}
	if slug == "" {
		return "plan"
	}
	return slug
}

// separatesWords is false for combining marks, which many scripts need inside a
// word, but true for the marks that only choose the look of an emoji.
func separatesWords(r rune) bool {
	inWord := unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.In(r, unicode.Mn, unicode.Mc)
	return !inWord || unicode.Is(unicode.Variation_Selector, r)
}

// Count returns "1 plan" or "3 plans".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Nearest returns the candidate that is fewest edits away from word, and how many.
func Nearest(word string, candidates []string) (best string, edits int) {
	for i, c := range candidates {
		if d := distance(Clip(word, 64), c); i == 0 || d < edits {
			best = c
			edits = d
		}
	}
	return best, edits
}

// distance is the Levenshtein distance in bytes.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			substitution := diagonal
			if a[i] != b[j] {
				substitution++
			}
			above := row[j+1]
			row[j+1] = min(substitution, row[j]+1, above+1)
			diagonal = above
		}
	}
	return row[len(b)]
}
