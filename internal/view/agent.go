package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/run"
)

func goesOn() hint.Hint { return hint.New("%s goes on from here", hint.Run) }

// agentWords words the endings that only a run with an agent has. found is false for any other.
func agentWords(t run.Transition) (words run.Description, found bool) {
	name := "the plan"
	if t.Node != nil {
		name = nodeName(t.Node)
	}
	const nothingLost = ". Nothing is marked failed or undone"
	switch t.Cause {
	case run.AgentBlocked:
		words = say("the agent needs a person for "+name+": "+t.Detail,
			"once that is settled, %s or %s hands it over again; %s", hint.Run, hint.Enqueue, markHint(t.Node.ID))
	case run.AttemptInterrupted:
		words = say("an attempt at "+name+" was interrupted, and no check shows that it is done",
			"%s shows its work so far; after %s, %s; %s", hint.Diff.With(t.Node.ID), hint.Retry, goesOn(), markHint(t.Node.ID))
	case run.PlanCheckFailsAtStart:
		words = say("--check fails before any work, so nothing was spent: "+t.Detail,
			"mend that, or give another --check; then %s or %s begins", hint.Run, hint.Enqueue)
	case run.PlanCheckFailsAtEnd:
		words = say("every action is done, but --check fails: "+t.Detail, "mend that; then %s", goesOn())
	case run.PlanGoneInAttempt:
		words = say("the plan vanished during an agent's attempt",
			"%s brings it back, given a version from %s if another plan has its place; then %s",
			hint.Restore, hint.History, goesOn())
		if t.Err != nil {
			words = say("an agent's attempt has left the plan invalid: "+t.Err.Error(),
				"mend that line, or give %s a version from %s; then %s", hint.Restore, hint.History, goesOn())
		}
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

// notPutBackWords is for the work of an action that has failed outside any alternative, and could not be undone.
func notPutBackWords(t run.Transition) run.Description {
	words := waitingWords(t)
	giveUp := hint.New("%s records the failure as things stand", hint.Mark.With(t.Node.ID, "failed"))
	words.Hint = hint.New("deal with that, and %s or %s puts its work back; %s", hint.Run, hint.Enqueue, giveUp)
	if t.Cause == run.BothChanged {
		words.Hint = hint.New("their originals are in %s; once they are right, %s", t.Detail, giveUp)
	}
	return words
}

// TransitionOf is Transition, with hints whose commands go on with the run's agent.
func TransitionOf(r *run.Record, t run.Transition) run.Description {
	words := Transition(t)
	words.Hint = words.Hint.WithAgent(r.Agent)
	return words
}

// AgentEvent words something that has happened to a handed-over action. It is "" for one that shows in another way.
func AgentEvent(i run.Event) string {
	switch i.Kind {
	case run.Ticked:
		return "warning: " + i.Node.ID + " was ticked in the plan during an attempt, and is set back; " +
			"`planwatchd history` has that version"
	case run.FellShort:
		return "  " + i.Node.ID + " is not done after " + text.Line(i.Detail, 300)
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

// UnsavedTurn stands in for a turn whose end could not be stored. Without its count, no other may follow.
func UnsavedTurn(err error) headless.Turn {
	problem := fault.From(err)
	fix := cmp.Or(problem.Hint.String(), "make the state folder writable again")
	return headless.Turn{Ending: headless.Trouble, Problem: problem.Message, Fix: fix}
}

// AttemptError refuses a mark while a run's agent is at work.
func AttemptError(runID int) error {
	return fault.New(fault.Conflict, "run %d has handed a step to an agent, and records the outcome itself", runID).
		WithHint("if you are that agent, end with the RESULT line; otherwise `planwatchd cancel %d` stops it", runID)
}

// UnjudgedTicksError is for a plan that was ticked during an attempt which no run has judged.
func UnjudgedTicksError(p *plan.Plan) error {
	title := text.Quote(p.Title, 80)
	return fault.New(fault.Conflict, "%s was ticked during an agent's attempt, which nobody has judged", title).
		WithHint("%s sets the ticks back, and with --agent it judges the attempt", hint.Run)
}
