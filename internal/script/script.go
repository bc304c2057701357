// Package script reads a plan's commands as shell: whether some text is a command
// at all, and which shell it was written for. It does no I/O.
package script

import "planwatchd/internal/plan"

// Shell names the program that runs a command. The values are public.
type Shell string

// The shells.
const (
	Sh   Shell = "sh"
	Bash Shell = "bash"
)

// ShellFor returns the shell that a command was written for.
func ShellFor(c plan.Command) Shell {
	if c.Fence == "bash" {
		return Bash
	}
	return Sh
}
