package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/run"
)

const goesOn = "`planwatchd run` goes on from here"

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
			"once that is settled, `planwatchd run` or `planwatchd enqueue` hands it over again; "+MarkHint(t.Node.ID))
	case run.AttemptInterrupted:
		words = say("an attempt at "+name+" was interrupted, and no check shows that it is done",
			"`planwatchd diff "+t.Node.ID+"` shows its work so far; after `planwatchd retry`, "+goesOn+"; "+MarkHint(t.Node.ID))
	case run.PlanCheckFailsAtStart:
		words = say("--check fails before any work, so nothing was spent: "+t.Detail,
			"mend that, or give another --check; then `planwatchd run` or `planwatchd enqueue` begins")
	case run.PlanCheckFailsAtEnd:
		words = say("every action is done, but --check fails: "+t.Detail, "mend that; then "+goesOn)
	case run.PlanGoneInAttempt:
		words = say("the plan vanished during an agent's attempt",
			"`planwatchd restore` brings it back, given a version from `planwatchd history` if another plan has its place; "+
				"then "+goesOn)
		if t.Err != nil {
			words = say("an agent's attempt has left the plan invalid: "+t.Err.Error(),
				"mend that line, or give `planwatchd restore` a version from `planwatchd history`; then "+goesOn)
		}
	case run.AgentTrouble:
		words = say("the agent could not work on "+name+": "+t.Detail+". No attempt was used"+nothingLost,
			t.Fix+"; then "+goesOn)
	case run.CallsDenied:
		words = say(name+" is not done ("+t.Detail+"), but the agent was denied: "+PathList(t.Paths)+nothingLost,
			cmp.Or(t.Fix, "allow those calls")+"; then "+goesOn+". `planwatchd mark "+t.Node.ID+" failed` gives it up")
	case run.OutOfTime:
		words = say("the run has reached its cap of "+maxTime(t.Caps)+" at "+name+nothingLost,
			goesOn+", and --max-time sets another cap")
	case run.LimitOutlastsCap:
		words = say("the agent is at a limit ("+t.Detail+"), and waiting"+untilWords(t.ResetAt)+
			" would pass the run's cap of "+maxTime(t.Caps)+". No attempt was used"+nothingLost,
			"once the limit is over, "+goesOn+"; with a longer --max-time it waits by itself")
	case run.OutOfMoney:
		words = say(fmt.Sprintf("the plan has cost $%.2f, and its cap is $%.2f, at %s%s",
			t.Spend.USD, t.Caps.MaxCost, name, nothingLost),
			"with a higher --max-cost, "+goesOn+"; `planwatchd retry` sets the spend back to zero")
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
	words.Hint = "deal with that, and `planwatchd run` or `planwatchd enqueue` puts its work back; "
	if t.Cause == run.BothChanged {
		words.Hint = "their originals are in " + t.Detail + "; once they are right, "
	}
	words.Hint += "`planwatchd mark " + t.Node.ID + " failed` records the failure as things stand"
	return words
}

// TransitionOf is Transition, with hints whose commands go on with the run's agent.
func TransitionOf(r *run.Record, t run.Transition) run.Description {
	words := Transition(t)
	words.Hint = WithAgent(words.Hint, r.Agent)
	return words
}

// WithAgent makes the commands in a hint go on with a run's agent, if it has one.
func WithAgent(hint, agent string) string {
	if agent == "" {
		return hint
	}
	var pairs []string
	for _, command := range []string{"run", "enqueue", "approve"} {
		pairs = append(pairs, "`planwatchd "+command+"`", "`planwatchd "+command+" --agent "+text.ShellWord(agent)+"`")
	}
	return strings.NewReplacer(pairs...).Replace(hint)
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
	fix := cmp.Or(problem.Hint, "make the state folder writable again")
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
		WithHint("`planwatchd run` sets the ticks back, and with --agent it judges the attempt")
}
