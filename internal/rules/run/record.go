// Package run is the rules of one execution of a plan. Record.Apply is the one
// function that changes a run's state, and Decide says what a running one does
// next. It does no I/O: package runner carries out the directives, and package
// view words the transitions.
package run

import (
	"time"

	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/proc/procid"
)

// State is where a run stands. The values are public.
type State string

// The states.
const (
	Queued      State = "queued"
	Running     State = "running"
	Waiting     State = "waiting" // for an agent or a rollback
	Held        State = "held"    // its environment went with the daemon that had it
	Stopped     State = "stopped" // it needs a new approval, or a valid plan
	Completed   State = "completed"
	Failed      State = "failed"
	Cancelled   State = "cancelled"
	Interrupted State = "interrupted" // its process died
)

// InFlight reports whether a run in this state goes on without anyone's help.
func (s State) InFlight() bool { return s == Queued || s == Running }

// NeedsSomeone reports whether the plan goes no further until someone steps in.
func (s State) NeedsSomeone() bool {
	return s == Waiting || s == Held || s == Stopped || s == Interrupted
}

// Info is the public part of a run's record.
type Info struct {
	ID      int       `json:"id"`
	Root    string    `json:"root"`
	Plan    string    `json:"plan"` // path in the root
	Title   string    `json:"title"`
	State   State     `json:"state"`
	Node    string    `json:"node,omitempty"` // where it waits or failed
	Message string    `json:"message,omitempty"`
	Hint    string    `json:"hint,omitempty"`
	Log     string    `json:"log"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	// Agent is the name of the agent that it hands prose to, or "".
	Agent string `json:"agent,omitempty"`
	// Question is what its agent needs of a person, while it waits for that.
	Question string `json:"question,omitempty"`
	// Branch is the git branch that its work is committed to, or "" if it works in the root.
	Branch string `json:"branch,omitempty"`
	// Worktree is how its process last left the worktree of that branch, or nil.
	Worktree *Worktree `json:"worktree,omitempty"`
	// Foreground marks a run in someone's terminal, which the queue leaves alone.
	Foreground bool      `json:"foreground"`
	Process    procid.ID `json:"process,omitzero"`
}

// Record is all that is stored of a run. Its environment is never part of it.
type Record struct {
	Info
	Pin
	Executed  Executed  `json:"executed,omitzero"`
	Submitted time.Time `json:"submitted,omitzero"` // last, since enqueuing again keeps the id
	Daemon    procid.ID `json:"holder,omitzero"`    // the daemon that has the environment in memory
	WaitsAt   string    `json:"waits_at,omitempty"` // the key of the plan's position
	// MessageParts and HintParts are Message and Hint with their commands as data, to get --plan when they are shown.
	// Where they are empty, the strings are shown as they are.
	MessageParts []hint.Part `json:"message_parts,omitempty"`
	HintParts    []hint.Part `json:"hint_parts,omitempty"`
	// Brief is the message in one line, where that is not its first.
	Brief string `json:"brief,omitempty"`
	// PlanFailed says that the plan itself failed, which is notified for the plan and not for the run.
	PlanFailed bool   `json:"plan_failed,omitempty"`
	Notified   string `json:"notified,omitempty"`
	// AgentStopped says that it was stopped by its agent's trouble or by a cap, which no approval mends.
	AgentStopped bool `json:"agent_stopped,omitempty"`
	// Trial is nil until the checks have had their trial.
	Trial *TrialNotes `json:"trial,omitempty"`
	// Summary is where its process last left the plan. Only a run with an agent has one.
	Summary *Summary `json:"summary,omitempty"`
	// Sequence counts the submissions in its root, and SubmittedUptime is how long the machine had been up
	// at this one. Neither steps with the clock.
	Sequence        int           `json:"sequence,omitempty"`
	SubmittedUptime time.Duration `json:"submitted_uptime,omitempty"`

	stepped time.Duration // see FollowClock
}

// TrialNotes name the checks that pass before any work, or cannot start.
type TrialNotes struct {
	Notes []string `json:"notes,omitempty"`
}

// Active reports whether the run may still execute something.
func (i *Info) Active() bool {
	return i.State.InFlight() || i.State == Held || i.State == Waiting && !i.Foreground
}

// AwaitsItsPlan reports whether the run has no process, and asks for something that the end of its plan makes moot.
func (i *Info) AwaitsItsPlan() bool { return i.IsIdle() || i.State == Waiting || i.State == Stopped }

// IsIdle reports whether the run is active, but has no process.
func (i *Info) IsIdle() bool { return i.Active() && i.State != Running }
