package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/run"
)

func goesOn() hint.Hint { return hint.New("%s goes on from here", hint.Run) }

func replanHint() hint.Hint { return hint.New("%s has an agent propose another way", hint.Replan) }

const nothingLost = ". Nothing is marked failed or undone"

// agentWords words the endings that only a run with an agent has. found is false for any other.
func agentWords(t run.Transition) (words run.Description, found bool) {
	name := "the plan"
	if t.Node != nil {
		name = nodeName(t.Node)
	}
	switch t.Cause {
	case run.AgentBlocked:
		words = say("the agent needs a person for "+name+": "+t.Detail,
			"%s settles that, and a queued run goes on; %s or %s hands it over again; %s",
			hint.Answer.With(t.Node.ID, "TEXT"), hint.Run, hint.Enqueue, markHint(t.Node.ID))
		if len(t.Paths) > 0 {
			words = say("the agent needs a person for "+name+": "+t.Detail+". It was denied: "+PathList(t.Paths),
				"if it needs those calls, %s; then %s. Otherwise %s settles it; %s",
				t.Fix, goesOn(), hint.Answer.With(t.Node.ID, "TEXT"), markHint(t.Node.ID))
		}
	case run.AttemptInterrupted:
		words = say("an attempt at "+name+" was interrupted, and no check shows that it is done",
			"%s shows its work so far; after %s, %s; %s", hint.Diff.With(t.Node.ID), hint.Retry, goesOn(), markHint(t.Node.ID))
	case run.LandingConflict:
		words = say("the work of "+name+" has not landed, since it conflicts with changes made meanwhile to "+
			PathList(t.Paths),
			"%s shows that work; %s or %s gives it another attempt on the files as they are now; %s",
			hint.Diff.With(t.Node.ID), hint.Run, hint.Enqueue, markHint(t.Node.ID))
	case run.EditedSinceLanding:
		words = say("the work of "+name+" was not taken out, since these have been edited since it landed: "+
			PathList(t.Paths),
			"%s shows that work; once it is undone, %s lets the plan go on",
			hint.Diff.With(t.Node.ID), hint.Mark.With(t.Node.ID, "rolled-back"))
	case run.HeldBack:
		words = say(name+" is not done ("+t.Detail+"), but its changes to these were held back: "+
			PathList(t.Paths)+nothingLost,
			"to let them land, name them in the text or the Files: line of %s, "+
				"or make those changes yourself; then %s. %s gives it up",
			cmp.Or(t.Earlier, t.Node.ID), goesOn(), hint.Mark.With(t.Node.ID, "failed"))
	case run.CopyFailed, run.CommitFailed:
		problem := fault.From(t.Err)
		what := "the run cannot go on with " + name + ": "
		if t.Cause == run.CommitFailed {
			what = "the work of " + name + " is in the branch's worktree, but could not be committed: "
		}
		words = say(what+problem.Message+nothingLost, "%s; then %s", cmp.Or(problem.Hint.String(), "mend that"), goesOn())
	case run.AgentTrouble:
		words = say("the agent could not work on "+name+": "+t.Detail+". No attempt was used"+nothingLost,
			"%s; then %s", t.Fix, goesOn())
	case run.CallsDenied:
		words = say(name+" is not done ("+t.Detail+"), but the agent was denied: "+PathList(t.Paths)+nothingLost,
			"%s; then %s. %s gives it up", cmp.Or(t.Fix, "allow those calls"), goesOn(), hint.Mark.With(t.Node.ID, "failed"))
	case run.OutOfTime:
		words = say("the run has reached its cap of "+maxTime(t.Caps)+" at "+name+nothingLost,
			"%s, and --max-time sets another cap", goesOn())
	case run.LimitOutlastsCap:
		words = say("the agent is at a limit ("+t.Detail+"), and waiting"+untilWords(t.ResetAt)+
			" would pass the run's cap of "+maxTime(t.Caps)+". No attempt was used"+nothingLost,
			"once the limit is over, %s; with a longer --max-time it waits by itself", goesOn())
	case run.OutOfMoney:
		words = say(fmt.Sprintf("the plan has cost $%.2f, and its cap is $%.2f, at %s%s",
			t.Spend.USD, t.Caps.MaxCost, name, nothingLost),
			"with a higher --max-cost, %s; %s sets the spend back to zero", goesOn(), hint.Retry)
	default:
		return checkWords(t, name)
	}
	return words, true
}

// checkWords is agentWords for the endings that a check has caused.
func checkWords(t run.Transition, name string) (words run.Description, found bool) {
	switch t.Cause {
	case run.CheckRefused:
		words = say("a check of "+name+" is confined, and was refused "+text.Line(t.Detail, 300)+nothingLost,
			"if it should write there, add that folder to `writable` in the config; `confine: false` lifts all its limits. "+
				"Then %s", goesOn())
	case run.PlanCheckFailsAtStart:
		words = say("--check fails before any work, so nothing was spent: "+t.Detail,
			"it fails in your checkout too. Mend that, or give another --check; then %s or %s begins", hint.Run, hint.Enqueue)
	case run.CopyFailsPlanCheck:
		fix := "it may depend on the checkout's path, its git remotes or tags, or build output. Give a --check that does not"
		if len(t.Paths) > 0 {
			fix = "the copy lacks " + PathList(t.Paths) + ". Raise copy_limit in the config, or give another --check"
		}
		words = say("--check passes in your checkout but fails in the agent's copy, so nothing was spent: "+t.Detail,
			"%s; then %s or %s begins", fix, hint.Run, hint.Enqueue)
	case run.CheckCannotStart:
		words = say(name+" cannot be checked: "+t.Detail+nothingLost, "install it, or change the check; then %s", goesOn())
	case run.BreaksEarlier:
		words = say("the work of "+name+" has not landed, since "+t.Detail+nothingLost,
			"if that check was meant to hold only for a while, add the line `Recheck: no` under %s; then %s. "+
				"Otherwise %s gives it more attempts, and %s shows its work",
			t.Earlier, goesOn(), hint.Retry, hint.Diff.With(t.Node.ID))
	case run.FinalCheckFails:
		words = say("the check of "+name+" does not hold on the plan's final files: "+t.Detail+nothingLost,
			"mend that or, if it was meant to hold only for a while, add the line `Recheck: no` under it; then %s", goesOn())
	case run.PlanCheckFailsAtEnd:
		words = say("every action is done, but --check fails: "+t.Detail, "mend that; then %s", goesOn())
	default:
		return words, false
	}
	return words, true
}

func maxTime(caps approval.Caps) string {
	whole := cmp.Or(caps.MaxTime, approval.DefaultMaxTime).String()
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(whole)
}

func untilWords(reset time.Time) string {
	if reset.IsZero() {
		return ""
	}
	return " until " + reset.Local().Format("Mon 15:04")
}

// TransitionOf is Transition, with hints whose commands go on with the run's agent.
func TransitionOf(r *run.Record, t run.Transition) run.Description {
	words := Transition(t)
	if t.Cause == run.PlanFailed && r.Agent != "" && t.Position.Plan.Format.Shape == plan.Tree {
		words.Hint = replanHint()
	}
	words.Hint = words.Hint.WithAgent(r.Agent)
	return words
}

// AgentEvent words something that has happened to a handed-over action. It is "" for one that shows in another way.
func AgentEvent(i run.Event) string {
	switch i.Kind {
	case run.Stranded:
		return "warning: " + Stranded(i.Node).String()
	case run.FellShort:
		return "  " + i.Node.ID + " is not done after " + text.Line(i.Detail, 300)
	case run.Reopened:
		return "↻ " + i.Node.ID + " is reopened, since " + text.Line(i.Detail, 300)
	case run.HeldUp:
		message, fix := HeldUpNotice(i.Ending)
		return "‖ " + text.EscapeLines(message) + "\n  " + fix.String()
	case run.WillFail:
		return "✗ " + i.Node.ID + " fails the plan, once the steps beside it are through: " + text.Line(i.Detail, 300)
	case run.AgentIsOut:
		return "  " + text.Line(i.Detail, 300)
	case run.Replanned:
		if i.Detail != "" {
			return "  " + i.Node.ID + " gets no new plan: " + text.Line(i.Detail, 300)
		}
		return "⟳ " + i.Node.ID + " has one more alternative, which an agent has written"
	case run.Reviewed:
		return "  The reviewer has no objection to " + i.Node.ID
	case run.OnlyClaimed:
		return "  " + i.Node.ID + " is only claimed: " + text.Line(i.Detail, 300)
	default:
		return ""
	}
}

// WaitingOut says that a run sleeps through a limit.
func WaitingOut(d run.Directive) string {
	return "‖ " + d.Node.ID + " is waiting until " + d.Until.Local().Format("Mon 15:04:05") + ", with no attempt used: " +
		text.Line(d.Previous, 300)
}

// AttemptError refuses a mark while a run's agent is at work.
func AttemptError(runID int) error {
	return fault.New(fault.Conflict, "run %d has handed a step to an agent, and records the outcome itself", runID).
		WithHint("if you are that agent, end with the RESULT line; otherwise `planwatchd cancel %d` stops it", runID)
}

// HeldUpNotice words an ending that waits while other steps go on.
func HeldUpNotice(t run.Transition) (message string, fix hint.Hint) {
	fix = hint.Text("The steps beside it go on, and the run then says what to do.")
	if t.Cause == run.AgentBlocked {
		fix = hint.New("The steps beside it go on, and %s lets it join them.", hint.Answer.With(t.Node.ID, "TEXT"))
	}
	return Transition(t).Message, fix
}
