package text

import (
	"fmt"
	"strings"
	"unicode"
)

// ShellWord returns s as one word of sh, for a command that we print between backticks.
// The word has no backtick, and neither Escape nor Line changes it. s must not end in a newline.
func ShellWord(s string) string {
	needsQuotes := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-+@:,", r)
	}
	switch {
	case s != "" && !strings.ContainsFunc(s, needsQuotes):
		return s
	case !strings.Contains(s, "`") && Line(s, len(s)) == s:
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	var format strings.Builder
	for i, c := range []byte(s) {
		singleSpace := c == ' ' && i > 0 && s[i-1] != ' '
		if c > unicode.MaxASCII || needsQuotes(rune(c)) && !singleSpace || i == 0 && c == '-' {
			fmt.Fprintf(&format, `\%03o`, c)
		} else {
			format.WriteByte(c)
		}
	}
	return `"$(printf '` + format.String() + `')"`
}
