package plan

import (
	"slices"
	"strings"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
)

// Address is what --plan must be given for a command to mean a plan, as one word
// for a shell. It is "" where a command means that plan anyway.
type Address string

// AddressOfFile returns the address that names a path.
func AddressOfFile(path string) Address {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return Address(text.ShellWord(path))
}

// takePlan lists the commands whose --plan says which plan they act on.
var takePlan = []string{
	"status", "check", "fmt", "archive", "abandon", "history", "next", "mark", "retry", "recover",
	"verify", "timeline", "diff", "run", "approve", "enqueue", "restore",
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

// NeedsAddress reports whether In has anything to add to a hint.
func NeedsAddress(hint string) bool { return Address("FILE").In(hint) != hint }

// InError returns an error with In applied to its fix.
func (a Address) InError(err error) *fault.Error {
	problem := fault.From(err)
	problem.Hint = a.In(problem.Hint)
	return problem
}

// InDiagnostics returns a copy of the findings, never nil, with In applied to their fixes.
func (a Address) InDiagnostics(findings Diagnostics) Diagnostics {
	addressed := append(Diagnostics{}, findings...)
	for i := range addressed {
		addressed[i].Hint = a.In(addressed[i].Hint)
	}
	return addressed
}
