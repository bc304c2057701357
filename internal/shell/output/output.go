// Package output turns what a command prints into safe lines, and decides
// which of them a log keeps and which tell why the command failed, and what
// they show of its tests. It uses bounded memory however much is printed,
// and does no I/O.
package output

import (
	"strings"

	"planwatchd/internal/base/text"
)

// Command follows the output of one command. It is not safe for concurrent use.
type Command struct {
	secrets     *Secrets
	onLine      func(string)
	screen      screen
	logFilter   logFilter
	causeFinder causeFinder
	tests       testRuns
	missing     missingProgram
	refusals    refusals
	ending      Ending
}

// NewCommand starts to follow a command whose log holds logSize bytes already.
// onLine, which may be nil, hears each line and some redraws until Finish.
func NewCommand(secrets *Secrets, logSize int64, onLine func(string)) *Command {
	c := &Command{secrets: secrets, onLine: onLine, logFilter: newLogFilter(logSize)}
	c.screen = screen{secrets: secrets, emit: c.addLine}
	return c
}

// Feed takes the next piece of output. It returns what to append to the log, which is valid until the next call.
func (c *Command) Feed(p []byte) []byte {
	c.screen.write(p)
	if frame := c.screen.takeFrame(); c.onLine != nil && !isBlank(frame) {
		c.onLine(c.makeSafe(frame))
	}
	return c.logFilter.take()
}

// Finish returns the rest of the log. A process that the command left running may still Feed afterwards.
func (c *Command) Finish() []byte {
	c.onLine = nil
	c.screen.flush()
	c.logFilter.finish()
	return c.logFilter.take()
}

// Tail returns the last lines.
func (c *Command) Tail() []string { return c.causeFinder.recent.last(tailLines) }

// Failure returns the lines to show if the command failed, and one line that tells why, or "" if none does.
func (c *Command) Failure() (lines []string, why string) {
	return c.causeFinder.excerpt(), c.causeFinder.why()
}

func (c *Command) addLine(raw string) {
	if isBlank(raw) {
		return
	}
	line := c.makeSafe(raw)
	c.logFilter.add(line, c.causeFinder.add(line))
	c.readSigns(line)
	c.refusals.add(line)
	if c.onLine != nil {
		c.onLine(line)
	}
}

func (c *Command) makeSafe(raw string) string {
	return text.Escape(strings.ReplaceAll(c.secrets.Redact(raw), "\t", "    "))
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }
