package view

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"planwatchd/internal/text"
)

// Diff returns the unified diff between two versions of a plan.
func Diff(oldName, newName string, old, next []byte) string {
	before, _, _ := text.Decode(old)
	after, _, _ := text.Decode(next)
	return udiff.Unified(oldName, newName, before, after)
}

// RespelledLines numbers the lines of next that differ from old. Respelling removes
// no line, and adds at most one: the plan's status, which next has on statusLine.
func RespelledLines(old, next []byte, statusLine int) (numbers []int) {
	lines := func(data []byte) []string {
		src, _, _ := text.Decode(data)
		return strings.Split(src, "\n")
	}
	before := lines(old)
	after := lines(next)
	added := 0
	for i, line := range after {
		if i-added < len(before) && before[i-added] == line {
			continue
		}
		numbers = append(numbers, i+1)
		if i+1 == statusLine && len(before) < len(after) {
			added++
		}
	}
	return numbers
}
