package view

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"planwatchd/internal/base/text"
)

// Diff returns the unified diff between two versions of a plan.
func Diff(oldName, newName string, old, next []byte) string {
	before, _, _ := text.Decode(old)
	after, _, _ := text.Decode(next)
	return udiff.Unified(oldName, newName, before, after)
}

// Line is one line of a plan, without its ending.
type Line struct {
	Number int
	Text   string
}

// ChangedLines returns the lines of next that old does not have.
func ChangedLines(old, next []byte) (changed []Line) {
	lines := func(data []byte) []string {
		src, _, _ := text.Decode(data)
		return strings.Split(strings.ReplaceAll(src, "\r\n", "\n"), "\n")
	}
	before := lines(old)
	after := lines(next)
	moved := map[string]int{} // how often old has a line somewhere that next does not
	for i, line := range before {
		if i >= len(after) || after[i] != line {
			moved[line]++
		}
	}
	for i, line := range after {
		switch {
		case i < len(before) && before[i] == line:
		case moved[line] > 0:
			moved[line]--
		default:
			changed = append(changed, Line{i + 1, line})
		}
	}
	return changed
}
