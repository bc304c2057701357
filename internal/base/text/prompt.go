package text

import "strings"

// ForPrompt is Line for a shell prompt or a status bar. Nothing in the result is expanded by bash, zsh
// or tmux: backticks and hidden characters are dropped, and $ \ ! % # become their full-width forms.
func ForPrompt(s string, limit int) string {
	return Line(strings.Map(inertInPrompt, s), limit)
}

func inertInPrompt(r rune) rune {
	const toFullWidth = '！' - '!'
	switch {
	case r == '`':
		return -1
	case strings.ContainsRune(`$\!%#`, r):
		return r + toFullWidth
	case needsEscape(r): // an escape would bring a backslash
		return ' '
	default:
		return r
	}
}
