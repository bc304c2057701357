package view

import (
	"cmp"
	"fmt"
	"strings"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/run"
)

// Run is a run as the surfaces show it.
type Run struct {
	run.Info
	// Activities are what it is doing, if it is running and has an agent: its lanes in order, and then any other job.
	// Activity is the first.
	Activities []run.Activity `json:"activities,omitempty"`
	Activity   *run.Activity  `json:"activity,omitempty"`
	// Summary is where it left the plan, if it has an agent and is neither queued nor running.
	Summary *run.Summary `json:"summary,omitempty"`
	// SummaryAddress names the plan, which may be archived, in the summary's hints.
	SummaryAddress hint.Address `json:"-"`
	// Brief is the message in one line.
	Brief string `json:"-"`
	// PlanFailed says that the message is the summary of a failed plan.
	PlanFailed bool `json:"-"`
}

// RunOf describes a run, with commands that act on the plan at an address.
func RunOf(r *run.Record, address hint.Address) Run {
	shown := Run{Info: r.Info, Brief: BriefOf(r), PlanFailed: r.PlanFailed}
	shown.Message = render(r.MessageParts, r.Message, address)
	shown.Hint = render(r.HintParts, r.Hint, address)
	return shown
}

// render returns stored words as they are, unless their commands were stored too.
func render(parts hint.Hint, stored string, address hint.Address) string {
	if len(parts) == 0 {
		return stored
	}
	return parts.For(address).String()
}

// BriefOf returns a run's message in one line.
func BriefOf(r *run.Record) string {
	first, _, _ := strings.Cut(r.Message, "\n")
	return cmp.Or(r.Brief, first)
}

// Transition words a change of a run's state.
func Transition(t run.Transition) run.Description {
	if words, found := agentWords(t); found {
		return words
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
			"%s in the project releases it", hint.Enqueue)
	case run.Interrupted:
		return say("the run's process died, so the outcome of what it was running is unknown",
			"%s shows the interrupted action; %s", hint.Status, retryOrMark())
	default:
		return run.Description{}
	}
}

func retryOrMark() hint.Hint {
	return hint.New("%s lets it run again, and %s says how to record its outcome", hint.Retry, hint.Next)
}

// say describes a transition by a message and a hint, which it formats.
func say(message, format string, args ...any) run.Description {
	return run.Description{Message: message, Hint: hint.New(format, args...)}
}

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
		summary := FailureSummary(t.Position.Plan, t.Detail)
		return run.Description{Message: summary.String(), MessageParts: summary, Brief: blockedOn(t.Position.Plan)}
	case run.StepFailed:
		return say("step "+nodeName(t.Node)+" failed: "+t.Detail,
			"mend the cause, then %s and %s", hint.Retry, hint.Run)
	case run.StepFailedVerify:
		return say("step "+nodeName(t.Node)+" failed: Verify failed: "+t.Detail,
			"mend the cause, and %s verifies it again; after %s it repeats the whole step", hint.Run, hint.Retry)
	case run.NeverStarted:
		return say("the run's process could not start: "+t.Detail,
			"%s shows why; `planwatchd service restart` picks up a moved binary", hint.Run)
	case run.SnapshotFailed:
		problem := fault.From(t.Err)
		return say(t.Detail+" was not started, since it could not be undone: "+problem.Message, "%s", problem.Hint)
	default:
		return errorWords(t)
	}
}

func errorWords(t run.Transition) run.Description {
	problem := fault.From(t.Err)
	if t.Unwritten == "" {
		return say(problem.Message, "%s", problem.Hint)
	}
	mark := hint.New("%s records the outcome that could not be written", hint.Mark.With(t.Node.ID, string(t.Unwritten)))
	if len(problem.Hint) > 0 {
		return say(problem.Message, "%s; then %s", problem.Hint, mark)
	}
	return say(problem.Message, "%s", mark)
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
		return say("the plan is abandoned", "%s reopens it", hint.Retry)
	default:
	}
	if t.Node == nil {
		return say("cancelled between two commands", "%s goes on from here", hint.Run)
	}
	return say("cancelled during "+nodeName(t.Node)+", whose outcome is unknown",
		"%s; then %s goes on", retryOrMark(), hint.Run)
}

func stoppedWords(t run.Transition) run.Description {
	switch t.Cause {
	case run.PlanUnreadable:
		return say("the plan could not be read", "")
	case run.VerifyNotApproved:
		return say(nodeName(t.Node)+" has run, but the approval became void before its Verify:",
			"%s shows the commands, asks again and verifies it", hint.Run)
	default:
		return say("the approval is void: "+
			"it was revoked, the plan's title, commands, shape or handed-over words were edited, or its folder was replaced",
			"%s shows what changed, and a queued run then goes on; %s asks too", hint.Approve, hint.Run)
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

// PlanRuns is what the runs of one plan come to.
type PlanRuns struct {
	// IDs has them all, oldest first. Latest is nil if there is none.
	IDs    []int
	Latest *Run
	// Again starts a run on the terms of the latest, even if the plan's approval has ended.
	Again hint.Command
}
