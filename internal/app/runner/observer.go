package runner

import (
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/proof"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/shell/output"
	"planwatchd/internal/shell/script"
)

// Job is one command of a run.
type Job struct {
	Node     string
	Label    string
	Role     approval.Role
	Command  string
	Fence    string // the language of the command's code fence, if any
	Progress plan.Progress
	// Attempt counts from 1, out of Attempts, in the job of an agent. Its Command is the agent's name.
	Attempt, Attempts int
	// Lane is that of a turn which goes on beside other jobs, or 0.
	Lane int
	// Spent is what the plan has cost before this job.
	Spent headless.Spend
	// Purpose says why a check is run, and Of names the other step that it belongs to, if any.
	Purpose proof.Purpose
	Of      string
	// IsRoutine marks a check that a person need only hear of if it fails the work.
	IsRoutine bool
	// LikelyNext is a job whose shell is started while this one runs, or nil.
	LikelyNext *Job
}

// Activity describes the job, which began at a time. It leaves out a shell's command, which may hold a secret.
func (j Job) Activity(since time.Time) run.Activity {
	a := run.Activity{
		Node: j.Node, Label: j.Label, Role: j.Role, Lane: j.Lane,
		IsBaseline: j.Purpose == proof.BeforeWork, Purpose: j.Purpose, Of: j.Of,
		Attempt: j.Attempt, Attempts: j.Attempts, Since: since, Spent: j.Spent,
	}
	if j.Role.IsAgent() {
		a.Agent = j.Command
	}
	return a
}

// IsExperiment reports whether the job is a check on other files than the work's, whose failure is that of nothing.
func (j Job) IsExperiment() bool { return j.Purpose != proof.AsLeft && j.Purpose != proof.SecondTry }

// program returns what a shell is given for the job.
func (j Job) program() script.Program {
	purpose := script.Work
	if j.Role == approval.Verify || j.Role == approval.PlanCheck {
		purpose = script.Check
	}
	return script.Prepare(plan.Command{Text: j.Command, Fence: j.Fence}, purpose)
}

// Exit is how a command ended.
type Exit struct {
	// Refused is a path that its confinement kept a failed job from writing, or "".
	Refused   string
	Failure   string // why it failed; "" if it did not
	Cancelled bool
	Took      time.Duration
	Tail      []string // the lines of its output that best show a failure
	Signs     output.Signs
}

// Observer follows a run. Its methods are called from several goroutines, and each lane has one job at a time.
type Observer interface {
	Begin(Job)
	Output(lane int, line string)
	End(Job, Exit)
	Say(message string)
}
