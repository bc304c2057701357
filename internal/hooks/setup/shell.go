package setup

import "strings"

// shellUnquote removes the quoting from s, and expands nothing. It fails unless
// s is exactly one word.
func shellUnquote(s string) (string, bool) {
	var word strings.Builder
	var quote rune // the one that is open
	escaped := false
	for _, r := range s {
		switch {
		case escaped:
			word.WriteRune(r)
			escaped = false
		case r == '\\' && quote != '\'':
			escaped = true
		case quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case quote == 0 && strings.ContainsRune(" \t\n;&|<>()", r):
			return "", false
		case r == quote:
			quote = 0
		default:
			word.WriteRune(r)
		}
	}
	return word.String(), quote == 0 && !escaped
}
