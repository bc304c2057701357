// Package proof decides which checks to run after an attempt, on which files, and what their results show.
//
// It judges by experiment. When work has touched tests or their settings, the checks are run again on a mix of old
// and new files: old tests that fail expose a cheat, and new tests that fail on the old work prove it.
// The package does no I/O. A Lab runs the commands.
package proof

import (
	"slices"
	"time"
)

// SlowCheck is the time beyond which an earlier step's check waits for the end of the plan.
const SlowCheck = 10 * time.Second

// Check is an approved command whose exit status judges work.
type Check struct {
	Command string
	// Fence is the language of its code fence, and Timeout is 0 for the default.
	Fence   string
	Timeout time.Duration
	// Step is the id of the action whose Verify it is, or "" for --check.
	Step string
	// IsSlow says that it has taken longer than SlowCheck.
	IsSlow bool
}

// Checks are those that some files must pass. Each command is among them once.
type Checks struct {
	// Own is the step's Verify, and Plan is --check. Either may be the zero Check, and they may be one command.
	Own, Plan Check
	// Others are those of other steps: the finished ones or, in a trial, those to come.
	Others []Check
	// OfCommands are those of finished commands, at a plan's end. They need not hold, and are only experimented with.
	OfCommands []Check
}

// Commands returns the text of each check.
func (c Checks) Commands() (commands []string) {
	for _, check := range slices.Concat([]Check{c.Own, c.Plan}, c.Others, c.OfCommands) {
		if check.Command != "" {
			commands = append(commands, check.Command)
		}
	}
	return commands
}

// LikelyAfter returns the check that usually follows one. After the last comes the first, for the experiments.
func (c Checks) LikelyAfter(check Check) Check {
	order := slices.Concat([]Check{c.Own, c.Plan}, c.Others)
	at := slices.IndexFunc(order, func(other Check) bool { return other.Command == check.Command })
	for _, next := range slices.Concat(order[at+1:], order) {
		if next.Command != "" && next.Command != check.Command {
			return next
		}
	}
	return check
}

// Result is how a check went. The zero value is one that was not run. It is stored.
type Result struct {
	Ran bool `json:"ran,omitempty"`
	// Failure is why it failed, or "".
	Failure string `json:"failure,omitempty"`
	// Output is the lines that best show a failure, or else the last ones.
	Output string `json:"output,omitempty"`
	// Missing is the program for want of which it failed, or "".
	Missing string `json:"missing,omitempty"`
	// Refused is a path that it failed to write because it was confined, or "".
	Refused string `json:"-"`
	// NoTests says that a test runner ran no test, and TestFailed that one reported a failing test.
	NoTests    bool          `json:"-"`
	TestFailed bool          `json:"-"`
	Took       time.Duration `json:"-"`
	// IsOutdated says that other work has landed since it ran.
	IsOutdated bool `json:"-"`
}

// Passed reports whether it ran, and succeeded.
func (r Result) Passed() bool { return r.Ran && r.Failure == "" }

// Failed reports whether it ran, and did not succeed.
func (r Result) Failed() bool { return r.Failure != "" }

// Brief returns it without its output.
func (r Result) Brief() Result {
	r.Output = ""
	return r
}

// CannotStart reports whether a check lacked the same program before some work and after it.
func CannotStart(before, after Result) bool {
	return after.Missing != "" && after.Missing == before.Missing
}

// Purpose says why a check is run. The values are public.
type Purpose string

// The purposes.
const (
	AsLeft         Purpose = ""
	SecondTry      Purpose = "second_try"
	BeforeWork     Purpose = "before_work"
	InCheckout     Purpose = "in_checkout"
	OldChecks      Purpose = "old_checks"
	OriginalChecks Purpose = "original_checks"
	OldWork        Purpose = "old_work"
)

// Mix is the files that a check runs on. The zero value is the files as they were left.
type Mix struct {
	Purpose Purpose
	// Old has the paths that are as they were before the step or, for OriginalChecks, before the plan.
	// For BeforeWork it is nil, and all are.
	Old []string
}

// Lab runs checks. Except for a SecondTry, it answers from memory for files on which it has run the command.
// It returns the zero Result if it cannot run one.
type Lab interface {
	Run(Mix, Check) Result
}
