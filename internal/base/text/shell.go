package text

import (
	"fmt"
	"strings"
	"unicode"
)

// ShellQuote returns s as one word of sh, in single quotes only if it needs them.
func ShellQuote(s string) string {
	if s != "" && !strings.ContainsFunc(s, needsQuotes) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-+@:,", r)
}

// ShellWord returns s as one word of sh, for a command that we print between backticks.
// The word has no backtick, and neither Escape nor Line changes it. s must not end in a newline.
func ShellWord(s string) string {
	if !strings.Contains(s, "`") && Line(s, len(s)) == s {
		return ShellQuote(s)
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
