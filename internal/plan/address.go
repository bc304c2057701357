package plan

import (
	"slices"
	"strings"
)

// Address is what --plan must be given for a command to mean a plan, as one word
// for a shell. It is "" where a command means that plan anyway.
type Address string

// takePlan lists the commands that have --plan.
var takePlan = []string{
	"status", "check", "fmt", "archive", "abandon", "history", "next", "mark", "retry", "recover",
	"verify", "timeline", "run", "approve", "enqueue",
}

// In returns a hint of ours with --plan added to each `planwatchd …` command that takes it.
// The hint must hold no text from a plan.
func (a Address) In(hint string) string {
	const opener = "`planwatchd "
	if a == "" {
		return hint
	}
	var b strings.Builder
	for {
		before, rest, found := strings.Cut(hint, opener)
		command, after, closed := strings.Cut(rest, "`")
		if !found || !closed {
			return b.String() + hint
		}
		name, _, _ := strings.Cut(command, " ")
		if slices.Contains(takePlan, name) && !strings.Contains(command, "--plan") {
			command += " --plan " + string(a)
		}
		b.WriteString(before + opener + command + "`")
		hint = after
	}
}
