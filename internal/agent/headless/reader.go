package headless

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"time"

	"planwatchd/internal/base/text"
)

const (
	// maxAnswerBytes is how many bytes of an answer's end a Turn carries.
	maxAnswerBytes = 256 << 10
	// maxEventBytes is the longest line of events that is read. A longer one is skipped.
	maxEventBytes = 16 << 20
	// cutMargin is extra text kept until after redaction. A secret that the first truncation splits cannot be
	// redacted, and the final truncation removes it.
	cutMargin = 16 << 10

	maxLineLength    = 160
	maxProblemLength = 300
	maxDenied        = 10

	// exitLimited is EX_TEMPFAIL, with which any other program reports a limit.
	exitLimited = 75
)

// Reader follows the output of one turn, in bounded memory. It is not safe for concurrent use.
type Reader struct {
	program Program
	redact  func(string) string
	events  dialect // nil for any other program
	stdout  lines
	stderr  lines

	shown   []string // since the last Stdout
	answer  tail
	earlier string
	// hasResponded says that the model has been heard from.
	hasResponded bool
	errors       tail
	denied       []string
	spend        Spend
	budget       float64 // dollars, or 0
	// hasRunCommand says that its sandbox, if it has one, has started.
	hasRunCommand bool
	sandboxDoubt  error
	state
	whenStopped *state // nil until Stopping
	aborted     *Turn  // how the turn ends, whatever the program says later
}

// state is what the events say of the turn so far.
type state struct {
	finished bool
	failure  *Turn // how it ends, unless a retry gets through
	hopeless bool
}

// A dialect reads one preset's output into a Reader.
type dialect interface {
	readEvent(r *Reader, line []byte, now time.Time)
	readStderr(r *Reader, line string, now time.Time)
}

// NewReader starts to follow a turn. Everything that the Reader returns has been through redact.
func (p Program) NewReader(redact func(string) string) *Reader {
	return &Reader{program: p, redact: redact, events: newDialect(p.preset().Events)}
}

// StopAt has a program that reports its cost, but has no cap of its own, stopped at a budget.
func (r *Reader) StopAt(budgetUSD float64) { r.budget = budgetUSD }

// ReadsEvents is false if standard output is just text.
func (r *Reader) ReadsEvents() bool { return r.events != nil }

// Stdout takes the next piece of standard output, and returns a short safe line for each thing that a preset did.
func (r *Reader) Stdout(p []byte, now time.Time) []string {
	if r.events == nil {
		r.answer.add(p)
		return nil
	}
	r.shown = nil
	r.stdout.add(p, func(line []byte) {
		if bytes.HasPrefix(line, []byte("{")) {
			r.events.readEvent(r, line, now)
			return
		}
		r.errors.add(append(line, '\n'))
		r.show("%s", line)
	})
	return r.shown
}

// Stderr takes the next piece of standard error.
func (r *Reader) Stderr(p []byte, now time.Time) {
	r.errors.add(p)
	if r.events != nil {
		r.stderr.add(p, func(line []byte) { r.events.readStderr(r, string(line), now) })
	}
}

// ShouldStop reports whether the program should be stopped: it keeps retrying a failing request, or has tried to
// escape its permissions.
func (r *Reader) ShouldStop() bool { return r.hopeless || r.aborted != nil }

// Spend returns what the events say that the turn has used so far.
func (r *Reader) Spend() Spend { return r.spend }

// Finished reports that the events have given the turn's result.
func (r *Reader) Finished() bool { return r.finished }

// NoteStopping records that we are about to stop the program. Later events still add to its spend, but do not change
// how the turn ends.
func (r *Reader) NoteStopping() { r.whenStopped = new(r.state) }

// Exit is how the program's process ended.
type Exit struct {
	// Code is -1 after a signal. Words has either, as in "exit status 3".
	Code        int
	Description string
	// TimedOut and CutOff say that we ended it, and why.
	TimedOut, CutOff bool
}

// Turn returns the result of the turn. Call it once the output has ended.
func (r *Reader) Turn(exit Exit, now time.Time) Turn {
	if r.events != nil { // a last line may lack its end
		r.Stdout([]byte("\n"), now)
		r.Stderr([]byte("\n"), now)
	}
	if r.whenStopped != nil {
		r.state = *r.whenStopped
	}
	turn := r.ending(exit, now)
	turn.Answer = r.answer.text(r.redact)
	turn.Earlier = r.earlier
	turn.Problem = r.line(turn.Problem, maxProblemLength)
	turn.Spend = r.spend
	turn.Denied = r.denied
	if len(r.denied) > 0 {
		turn.Allow = r.program.allowFix()
	}
	return turn
}

func (r *Reader) ending(exit Exit, now time.Time) Turn {
	name := r.program.Name
	switch {
	case exit.CutOff:
		return Turn{Ending: CutOff}
	case r.aborted != nil:
		return *r.aborted
	case r.failure != nil:
		return *r.failure
	case r.finished && r.lackedSandbox():
		return r.sandboxFailure(r.sandboxDoubt.Error())
	case r.finished:
		return Turn{Ending: Answered}
	case exit.TimedOut:
		return Turn{Ending: TimedOut}
	case r.events == nil && exit.Code == 0:
		return Turn{Ending: Answered}
	}
	last := cmp.Or(lastLine(r.errors.text(r.redact)), lastLine(r.answer.text(r.redact)))
	switch {
	case r.events == nil && exit.Code == exitLimited:
		return r.limited(last, time.Time{})
	case r.events != nil && causeOf(0, last) != unknownCause:
		return r.explain(causeOf(0, last), last, now)
	case exit.Code == 0:
		return r.crashed(joined(name+" exited without a result", last), r.hasResponded)
	}
	return r.crashed(joined(name+" ended with "+exit.Description, last), r.hasResponded || exit.Code < 0)
}

func (r *Reader) line(s string, limit int) string {
	s = r.redact(s[:min(len(s), limit+cutMargin)])
	return text.Line(s, limit)
}

func (r *Reader) show(format string, args ...any) {
	if line := r.line(fmt.Sprintf(format, args...), maxLineLength); line != "" {
		r.shown = append(r.shown, line)
	}
}

func joined(what, detail string) string { return strings.TrimSuffix(what+": "+detail, ": ") }

func lastLine(s string) string {
	s = strings.TrimSpace(s)
	return s[strings.LastIndexByte(s, '\n')+1:]
}
