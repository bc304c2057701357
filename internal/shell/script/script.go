// Package script reads a plan's commands as shell: whether some text is a command
// at all, which shell it was written for, and what that shell must be given so that
// the command fails when a part of it does. It does no I/O.
package script

import (
	"iter"
	"strings"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/plan"
)

// Shell names the program that runs a command. The values are public.
type Shell string

// The shells.
const (
	Sh   Shell = "sh"
	Bash Shell = "bash"
)

// ShellFor returns the shell that a command was written for. It depends on nothing but the command.
func ShellFor(c plan.Command) Shell {
	if whyBash(c) != "" {
		return Bash
	}
	return Sh
}

// CheckShells refuses commands that need bash when there is none on PATH.
func CheckShells(commands iter.Seq[plan.Command], onPath func(program string) bool) error {
	for c := range commands {
		why := whyBash(c)
		if why == "" {
			continue
		}
		if onPath(string(Bash)) {
			return nil
		}
		return fault.New(fault.Unsupported, "the command %s needs bash for %s, and there is no bash on PATH",
			plan.Excerpt(c.Text), why).
			WithHint("install bash or add its folder to PATH, or write the command for POSIX sh")
	}
	return nil
}

// whyBash names what makes a command need bash, or returns "".
func whyBash(c plan.Command) string {
	if language, _, _ := strings.Cut(c.Fence, " "); language == "bash" {
		return "its bash fence"
	}
	if first, _, _ := strings.Cut(c.Text, "\n"); strings.HasPrefix(first, "#!") && strings.Contains(first, "bash") {
		return "its #! line"
	}
	return bashism(c.Text)
}
