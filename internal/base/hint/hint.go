// Package hint is advice that names planwatchd commands. The commands are values, so a
// surface can add --plan or --agent to them, or make buttons of them, without reading the prose.
//
//	hint.New("%s reopens it", hint.Retry.With(id)).For(address).String()
//
// Only a command that acts on a plan needs to be a value. Any other can be part of the text.
package hint

import (
	"fmt"
	"slices"
	"strings"
)

// Hint is text and commands, in reading order. In JSON it is the rendered string; []Part keeps the data.
type Hint []Part

// Part is a piece of text, or else a command.
type Part struct {
	Text    string  `json:"text,omitempty"`
	Command Command `json:"command,omitzero"`
}

// Text returns a hint without commands.
func Text(s string) Hint {
	if s == "" {
		return nil
	}
	return Hint{{Text: s}}
}

// New formats a hint as fmt.Sprintf does. An argument that is a Name, a Command or a Hint keeps its
// commands, and any other becomes text, whatever it says. Each verb must take the next argument.
func New(format string, args ...any) Hint {
	if !slices.ContainsFunc(args, func(arg any) bool { return partsOf(arg) != nil }) {
		return Text(fmt.Sprintf(format, args...))
	}
	var h Hint
	for _, arg := range args {
		before, verb, after := cutVerb(format)
		if parts := partsOf(arg); parts != nil {
			h = slices.Concat(h, literal(before), parts)
		} else {
			h = append(h, New(before+verb, arg)...)
		}
		format = after
	}
	return append(h, literal(format)...)
}

// literal returns a piece of a format that has no verb.
func literal(format string) Hint { return Text(strings.ReplaceAll(format, "%%", "%")) }

// partsOf returns nil for an argument that is only text.
func partsOf(arg any) Hint {
	switch arg := arg.(type) {
	case Name:
		return Hint{{Command: arg.With()}}
	case Command:
		return Hint{{Command: arg}}
	case Hint:
		return arg
	}
	return nil
}

// cutVerb splits a format around its first verb.
func cutVerb(format string) (before, verb, after string) {
	start := strings.Index(strings.ReplaceAll(format, "%%", "__"), "%")
	if start < 0 {
		return format, "", ""
	}
	after = strings.TrimLeft(format[start+1:], "+-# .0123456789")
	after = after[min(1, len(after)):]
	return format[:start], format[start : len(format)-len(after)], after
}

// HasCommands reports whether For or WithAgent may change the hint.
func (h Hint) HasCommands() bool {
	return slices.ContainsFunc(h, func(p Part) bool { return p.Command.Name != "" })
}

// For returns the hint with --plan on each command that has none yet.
func (h Hint) For(address Address) Hint {
	return h.edit(func(c *Command) {
		if c.Plan == "" {
			c.Plan = address
		}
	})
}

// WithAgent returns the hint with --agent on each command that starts or approves a run. agent may be "".
func (h Hint) WithAgent(agent string) Hint {
	return h.edit(func(c *Command) {
		if c.Agent == "" && c.Name.takesAgent() {
			c.Agent = agent
		}
	})
}

// WithBranch is WithAgent for --branch.
func (h Hint) WithBranch(branch string) Hint {
	return h.edit(func(c *Command) {
		if branch != "" && c.Name.takesAgent() {
			c.Args = slices.Concat(c.Args, []string{"--branch", branch})
		}
	})
}

func (h Hint) edit(change func(*Command)) Hint {
	edited := slices.Clone(h)
	for i := range edited {
		if command := &edited[i].Command; command.Name != "" {
			change(command)
		}
	}
	return edited
}

// String renders the hint, with each command between backticks.
func (h Hint) String() string {
	var b strings.Builder
	for _, part := range h {
		b.WriteString(part.Text)
		if part.Command.Name != "" {
			b.WriteString(part.Command.String())
		}
	}
	return b.String()
}

// MarshalText renders the hint.
func (h Hint) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText reads a rendered hint, which is all text from then on.
func (h *Hint) UnmarshalText(rendered []byte) error {
	*h = Text(string(rendered))
	return nil
}
