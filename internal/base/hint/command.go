package hint

import (
	"strings"

	"planwatchd/internal/base/text"
)

// Name is a planwatchd command that acts on a plan. In a hint it stands for that command with no arguments.
type Name string

// The commands that hints offer.
const (
	Abandon  Name = "abandon"
	Answer   Name = "answer"
	Replan   Name = "replan"
	Approve  Name = "approve"
	Archive  Name = "archive"
	Check    Name = "check"
	Diff     Name = "diff"
	Enqueue  Name = "enqueue"
	Fmt      Name = "fmt"
	History  Name = "history"
	Mark     Name = "mark"
	Next     Name = "next"
	Recover  Name = "recover"
	Reject   Name = "reject"
	Report   Name = "report"
	Restore  Name = "restore"
	Retry    Name = "retry"
	Run      Name = "run"
	Status   Name = "status"
	Timeline Name = "timeline"
)

// With returns the command with arguments, which are not quoted yet.
func (n Name) With(args ...string) Command { return Command{Name: n, Args: args} }

func (n Name) takesAgent() bool { return n == Run || n == Enqueue || n == Approve || n == Replan }

// Command is one command line.
type Command struct {
	Name  Name     `json:"name"`
	Args  []string `json:"args,omitempty"`
	Agent string   `json:"agent,omitempty"`
	Plan  Address  `json:"plan,omitempty"`
	// PipeTo is a command of our own wording that gets its output, or "".
	PipeTo string `json:"pipe_to,omitempty"`
}

// String renders the command for a shell, between backticks.
func (c Command) String() string {
	words := []string{"planwatchd", string(c.Name)}
	for _, arg := range c.Args {
		words = append(words, text.ShellWord(arg))
	}
	if c.Agent != "" {
		words = append(words, "--agent", text.ShellWord(c.Agent))
	}
	if c.Plan != "" {
		words = append(words, "--plan", c.Plan.String())
	}
	if c.PipeTo != "" {
		words = append(words, "|", c.PipeTo)
	}
	return "`" + strings.Join(words, " ") + "`"
}

// Address is the path that --plan must be given for a command to mean a plan.
// It is "" where a command means that plan anyway.
type Address string

// String returns the address as one word for a shell.
func (a Address) String() string {
	if strings.HasPrefix(string(a), "-") {
		a = "./" + a
	}
	return text.ShellWord(string(a))
}

// Sprintf renders a hint whose commands act on the plan at this address.
func (a Address) Sprintf(format string, args ...any) string {
	return New(format, args...).For(a).String()
}
