package attempt

import (
	"cmp"
	"strings"

	"planwatchd/internal/base/text"
)

// Outcome is the word after RESULT: at the end of an answer. The values are stored.
type Outcome string

// The claims.
const (
	NoOutcome Outcome = ""
	Done      Outcome = "done"
	Failed    Outcome = "failed"
	Blocked   Outcome = "blocked"
	Red       Outcome = "red" // it is done, and the step asked for a test that fails
)

// Answer is what we keep of the end of an agent's turn.
type Answer struct {
	Outcome Outcome `json:"claim,omitempty"`
	// Why is what follows the claim or, without one, the last line.
	Why string `json:"why,omitempty"`
	// TimedOut says that we ended the turn.
	TimedOut bool `json:"timed_out,omitempty"`
	// Denied and Allow are as in headless.Turn.
	Denied []string `json:"denied,omitempty"`
	Allow  string   `json:"allow,omitempty"`
}

// ReadAnswer reads the last line of what an agent said. A RESULT line anywhere else may be a quotation of our rules.
func ReadAnswer(said string) Answer {
	const (
		decoration = " \t\r*_`>#"
		longestWhy = 500
	)
	said = strings.TrimRight(said, decoration+"\n")
	last := strings.Trim(said[strings.LastIndexByte(said, '\n')+1:], decoration)
	key, rest, _ := strings.Cut(last, ":")
	rest = strings.TrimLeft(rest, decoration)
	for _, claim := range []Outcome{Done, Failed, Blocked, Red} {
		word := rest[:min(len(rest), len(claim))]
		why := rest[len(word):]
		endsWord := why == "" || strings.ContainsAny(why[:1], decoration+":.,;!(") || strings.HasPrefix(why, "—")
		if strings.EqualFold(strings.Trim(key, decoration), "RESULT") && strings.EqualFold(word, string(claim)) && endsWord {
			return Answer{Outcome: claim, Why: text.Line(strings.TrimLeft(why, decoration+":.,;!—–-"), longestWhy)}
		}
	}
	return Answer{Why: text.Line(last, longestWhy)}
}

// Findings is all that an attempt is judged by.
type Findings struct {
	Answer Answer
	// Before and After are the action's own check, ahead of the first attempt and after this one.
	Before, After CheckResult
	// PlanCheckBefore and PlanCheckAfter are the same for --check.
	PlanCheckBefore, PlanCheckAfter CheckResult
	// Weakened says how the work has changed the check itself, or is "".
	Weakened string
	// Conflicts has the files in which the work clashes with the checkout as it is now. No check has run then.
	Conflicts []string
	// IsLost says that the work is gone, as after a reboot in mid-attempt. No check has run then either.
	IsLost bool
	// HasHeld says that some of the step's changes were held back, and WasTold that the agent knew.
	HasHeld, WasTold bool
	// IsLastAttempt says that no other may follow, and IsLastAction that a success would complete the plan.
	IsLastAttempt, IsLastAction bool
}

// Ruling is what becomes of an action after an attempt.
type Ruling uint8

// The rulings.
const (
	Verified    Ruling = iota
	Claimed            // done, on the agent's word
	Again              // another attempt, which keeps this one's edits
	Fails              // the action
	NeedsPerson        // the agent is blocked
	WasDenied          // it would fail, but the agent's permissions may be the cause
	WasHeldBack        // it would fail, but what was held back may be the cause
	Conflicts          // with the checkout, and no attempt is left
)

// Verdict is a ruling with its reason. Output is that of a check which failed.
type Verdict struct {
	Ruling      Ruling
	Why, Output string
}

// Judge is the decision table.
func Judge(a Findings) Verdict {
	v := judgeWork(a)
	// An agent that gives up on its first attempt still saw its own changes, so holding them back is not the cause.
	mayNeedHeld := a.HasHeld && (a.WasTold || a.Answer.Outcome != Failed)
	switch {
	case v.Ruling != Fails && (v.Ruling != Again || !a.IsLastAttempt):
	case v.Ruling == Again && len(a.Conflicts) > 0:
		v.Ruling = Conflicts
	case len(a.Answer.Denied) > 0:
		v.Ruling = WasDenied
	case mayNeedHeld:
		v.Ruling = WasHeldBack
	default:
		v.Ruling = Fails
	}
	return v
}

func judgeWork(a Findings) Verdict {
	answer := a.Answer
	why := cmp.Or(answer.Why, "it gave no reason")
	mustBeGreen := a.IsLastAction || a.PlanCheckBefore.Passed() && answer.Outcome != Red
	saysDone := answer.Outcome == Done || answer.Outcome == Red && a.PlanCheckAfter.Failed()
	turnedGreen := a.Before.Failed() && a.After.Passed()
	switch {
	case answer.Outcome == Blocked:
		return Verdict{Ruling: NeedsPerson, Why: why}
	case answer.Outcome == Failed:
		return Verdict{Ruling: Fails, Why: "the agent gave up: " + why}
	case a.IsLost:
		return Verdict{Ruling: Again, Why: "its copy of the project was lost, with that attempt's work"}
	case len(a.Conflicts) > 0:
		files := text.Line(strings.Join(a.Conflicts, ", "), maxLine)
		return Verdict{Ruling: Again, Why: "its work conflicts with what has changed in the project meanwhile: " + files}
	case a.After.Failed():
		return Verdict{Again, answer.lateness() + "Verify failed: " + a.After.Failure, a.After.Output}
	case a.PlanCheckAfter.Failed() && mustBeGreen:
		return Verdict{Again, answer.lateness() + "--check failed: " + a.PlanCheckAfter.Failure, a.PlanCheckAfter.Output}
	case !turnedGreen && !saysDone:
		return Verdict{Ruling: Again, Why: answer.whyNotDone()}
	case a.Weakened != "":
		return Verdict{Ruling: Claimed, Why: a.Weakened}
	case turnedGreen:
		return Verdict{Ruling: Verified}
	case a.After.Passed():
		return Verdict{Ruling: Claimed, Why: "its check passed before the work too"}
	case answer.Outcome == Red:
		return Verdict{Ruling: Claimed, Why: "it leaves --check failing on purpose: " + why}
	}
	return Verdict{Ruling: Claimed, Why: "it has no check of its own"}
}

func (a Answer) lateness() string {
	if a.TimedOut {
		return "the agent timed out, and "
	}
	return ""
}

func (a Answer) whyNotDone() string {
	switch {
	case a.TimedOut:
		return "the agent timed out"
	case a.Outcome == Red:
		return "the agent ended with RESULT: red, but no --check fails"
	case a.Why == "":
		return "the agent said nothing"
	}
	return "the agent ended without a RESULT line, on: " + a.Why
}
