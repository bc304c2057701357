package view

import (
	"cmp"
	"fmt"
	"strings"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/run"
)

// Run is a run as the surfaces show it.
type Run struct {
	run.Info
	// Activity is what it is doing, if it is running and has an agent.
	Activity *run.Activity `json:"activity,omitempty"`
	// Summary is where it left the plan, if it has an agent and is neither queued nor running.
	Summary *run.Summary `json:"summary,omitempty"`
	// SummaryAddress names the plan, which may be archived, in the summary's hints.
	SummaryAddress plan.Address `json:"-"`
	// Brief is the message in one line.
	Brief string `json:"-"`
	// PlanFailed says that the message is the summary of a failed plan.
	PlanFailed bool `json:"-"`
}

// RunOf describes a run.
func RunOf(r *run.Record) Run {
	firstLine, _, _ := strings.Cut(r.Message, "\n")
	return Run{Info: r.Info, Brief: cmp.Or(r.Brief, firstLine), PlanFailed: r.PlanFailed}
}

// Transition words a change of a run's state.
func Transition(t run.Transition) run.Description {
	if words, found := agentWords(t); found {
		return words
	}
	if t.BeforeFailing && t.Cause.State() == run.Waiting {
		return notPutBackWords(t)
	}
	switch t.Cause.State() {
	case run.Waiting:
		return waitingWords(t)
	case run.Failed:
		return failedWords(t)
	case run.Cancelled:
		return cancelledWords(t)
	case run.Stopped:
		return stoppedWords(t)
	case run.Completed:
		return completedWords(t)
	case run.Held:
		return say("the daemon that had this run's environment has stopped, and environments are never saved",
			"`planwatchd enqueue` in the project releases it")
	case run.Interrupted:
		return say("the run's process died, so the outcome of what it was running is unknown",
			"`planwatchd status` shows the interrupted action; "+retryOrMark)
	default:
		return run.Description{}
	}
}

const retryOrMark = "`planwatchd retry` lets it run again, and `planwatchd next` says how to record its outcome"

func say(message, hint string) run.Description { return run.Description{Message: message, Hint: hint} }

func nodeName(n *plan.Node) string { return TaskOf(n).Name(Plain) }

func completedWords(t run.Transition) run.Description {
	switch {
	case t.Cause == run.DoneElsewhere:
		return say("the plan was completed without this run", "")
	case t.Detail != "":
		return say("the plan is complete, and archived as "+t.Detail, "")
	}
	return say("the plan is complete", "")
}

func failedWords(t run.Transition) run.Description {
	switch t.Cause {
	case run.PlanFailed:
		return run.Description{Message: FailureSummary(t.Position.Plan, t.Detail), Brief: blockedOn(t.Position.Plan)}
	case run.StepFailed:
		return say("step "+nodeName(t.Node)+" failed: "+t.Detail,
			"mend the cause, then `planwatchd retry` and `planwatchd run`")
	case run.StepFailedVerify:
		return say("step "+nodeName(t.Node)+" failed: Verify failed: "+t.Detail,
			"mend the cause, and `planwatchd run` verifies it again; after `planwatchd retry` it repeats the whole step")
	case run.NeverStarted:
		return say("the run's process could not start: "+t.Detail,
			"`planwatchd run` shows why; `planwatchd service restart` picks up a moved binary")
	case run.SnapshotFailed:
		problem := fault.From(t.Err)
		return say(t.Detail+" was not started, since it could not be undone: "+problem.Message, problem.Hint)
	default:
		return errorWords(t)
	}
}

func errorWords(t run.Transition) run.Description {
	problem := fault.From(t.Err)
	if t.Unwritten == "" {
		return say(problem.Message, problem.Hint)
	}
	hint := fmt.Sprintf("`planwatchd mark %s %s` records the outcome that could not be written", t.Node.ID, t.Unwritten)
	if problem.Hint != "" {
		hint = problem.Hint + "; then " + hint
	}
	return say(problem.Message, hint)
}

func cancelledWords(t run.Transition) run.Description {
	switch t.Cause {
	case run.Superseded:
		return say("a newer run took its place", "")
	case run.Withdrawn:
		return say("cancelled before it ran anything more", "")
	case run.ArchivedIncomplete:
		return say("the plan was archived unfinished", "")
	case run.PlanReplaced:
		return say("a different plan has replaced the one that this run was for", "")
	case run.PlanGone:
		return say("the plan is gone", "")
	case run.PlanAbandoned:
		return say("the plan is abandoned", "`planwatchd retry` reopens it")
	default:
	}
	if t.Node == nil {
		return say("cancelled between two commands", "`planwatchd run` goes on from here")
	}
	return say("cancelled during "+nodeName(t.Node)+", whose outcome is unknown",
		retryOrMark+"; then `planwatchd run` goes on")
}

func stoppedWords(t run.Transition) run.Description {
	switch t.Cause {
	case run.PlanUnreadable:
		return say("the plan could not be read", "")
	case run.VerifyNotApproved:
		return say(nodeName(t.Node)+" has run, but the approval became void before its Verify:",
			"`planwatchd run` shows the commands, asks again and verifies it")
	default:
		return say("the approval is void: "+
			"it was revoked, the plan's title, commands, shape or handed-over words were edited, or its folder was replaced",
			"`planwatchd approve` shows what changed, and a queued run then goes on; `planwatchd run` asks too")
	}
}

// Unrecorded words an outcome that a run could not put in its plan.
func Unrecorded(u run.Unrecorded) string {
	if u.Refusal != nil {
		return fmt.Sprintf("the outcome of %s (%s) is not recorded: %v", u.ID, u.Outcome, u.Refusal)
	}
	return fmt.Sprintf("%s was edited or removed while it ran, so its outcome (%s) is not recorded", u.ID, u.Outcome)
}

// PathList names the first few of some paths.
func PathList(paths []string) string {
	const most = 10
	shown := text.Escape(strings.Join(paths[:min(most, len(paths))], ", "))
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", shown, len(paths)-most)
	}
	return shown
}
