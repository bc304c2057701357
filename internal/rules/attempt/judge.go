package attempt

import (
	"cmp"
	"slices"
	"strings"

	"planwatchd/internal/base/text"
	"planwatchd/internal/rules/proof"
)

// Findings is all that an attempt is judged by.
type Findings struct {
	proof.Findings
	Answer Answer
	// PlanBefore is --check ahead of the first attempt.
	PlanBefore proof.Result
	// Conflicts has the files in which the work clashes with the checkout as it is now. No check has run then.
	Conflicts []string
	// IsLost says that the work is gone, as after a reboot in mid-attempt. No check has run then either.
	IsLost bool
	// HasHeld says that some of the step's changes were held back, and WasTold that the agent knew.
	HasHeld, WasTold bool
	// IsLastAttempt says that no other may follow, and IsLastAction that a success would complete the plan.
	IsLastAttempt, IsLastAction bool
	// HasAlternative says that the plan would go on after a failure.
	HasAlternative bool
}

// Ruling is what becomes of an action after an attempt.
type Ruling uint8

// The rulings.
const (
	Verified      Ruling = iota
	Claimed              // done, on the agent's word
	Weakened             // the same, and its check now proves nothing, however often it passes
	Again                // another attempt, which keeps this one's edits
	Fails                // the action
	NeedsPerson          // the agent is blocked
	WasDenied            // it would fail, but the agent's permissions may be the cause
	WasHeldBack          // it would fail, but what was held back may be the cause
	Conflicts            // with the checkout, and no attempt is left
	BreaksEarlier        // an earlier step's check, which may be meant to hold only for a while, and no attempt is left
	CannotWork           // the agent has met a mishap, has changed nothing, and has no attempt left
	CannotCheck          // for want of a program
	CheckRefused         // a check could not write the path in Why, since it is confined
)

// Passes reports whether the work may land.
func (r Ruling) Passes() bool { return r <= Weakened }

// Verdict is a ruling with one sentence that says why. Output is that of a check which failed.
type Verdict struct {
	Ruling      Ruling
	Why, Output string
}

// Judge is the decision table. The first row that applies decides.
func Judge(a Findings) Verdict {
	answer := a.Answer
	why := cmp.Or(answer.Why, "it gave no reason")
	mayBeRed := answer.Outcome == Red && !a.IsLastAction
	isRed := mayBeRed && (a.Plan.Failed() || a.Broken != nil)
	saysDone := answer.Outcome == Done || answer.Outcome == ChangedTests || isRed
	// Where it failed before, the last action must mend --check. It is not undone for that if its own check passes.
	mustMend := a.IsLastAction && (!a.IsLastAttempt || !a.Own.Passed())
	planMustPass := a.PlanBefore.Passed() && !mayBeRed || mustMend
	switch {
	// No check can speak for the work.
	case answer.Outcome == Blocked && len(answer.Denied) > 0 && a.HasAlternative:
		return a.fails("the agent was blocked: "+why, "")
	case answer.Outcome == Blocked:
		return Verdict{Ruling: NeedsPerson, Why: why}
	case proof.CannotStart(a.Before, a.Own):
		return Verdict{Ruling: CannotCheck, Why: "its Verify needs " + cannotStart(a.Own)}
	case proof.CannotStart(a.PlanBefore, a.Plan):
		return Verdict{Ruling: CannotCheck, Why: "--check needs " + cannotStart(a.Plan)}
	case a.Refused() != "":
		return Verdict{Ruling: CheckRefused, Why: a.Refused()}
	case answer.Outcome == Failed:
		return a.fails("the agent gave up: "+why, "")
	case answer.Outcome == Replan:
		return a.fails("the agent asks for a new plan: "+why, "")
	case a.IsLost:
		return a.again(Fails, "its copy of the project was lost, with that attempt's work", "")
	case len(a.Conflicts) > 0:
		return a.again(Conflicts, "its work conflicts with what has changed in the project meanwhile: "+list(a.Conflicts), "")

	// The work falls short.
	case len(a.Marked) > 0:
		return a.again(Fails, "it left conflict markers in "+list(a.Marked), "")
	case a.Own.Failed():
		return a.again(Fails, answer.lateness()+"Verify failed: "+a.Own.Failure, a.Own.Output)
	case a.Own.NoTests:
		return a.again(Fails, answer.lateness()+"Verify ran no test", a.Own.Output)
	case a.Plan.Failed() && planMustPass:
		return a.again(Fails, answer.lateness()+"--check failed: "+a.Plan.Failure, a.Plan.Output)
	case a.NeedsRewrite != nil && answer.Outcome != ChangedTests:
		return a.again(Fails, onlyBecause("it", a.NeedsRewrite), a.NeedsRewrite.Failures[0].Result.Output)
	case !saysDone && !a.IsProved() && (a.NeedsEither == nil || !a.Before.Failed()):
		return a.again(Fails, answer.whyNotDone(), "")
	case a.Broken != nil && !isRed:
		broken := "it breaks the check of " + a.Broken.Check.Step + ": " + a.Broken.Result.Failure
		return a.again(BreaksEarlier, broken, a.Broken.Result.Output)
	}
	return a.judgeProof(why)
}

// judgeProof is the rest of the table, for work that is done. why is the agent's reason.
func (a Findings) judgeProof(why string) Verdict {
	switch {
	case a.NeedsRewrite != nil:
		return Verdict{Ruling: Weakened, Why: onlyBecause("it", a.NeedsRewrite) + ", and it says why: " + why}
	case a.NeedsEither != nil:
		const doubt = ", which may be both work and check; a test that calls it could prove the step"
		return Verdict{Ruling: Weakened, Why: onlyBecause("it", a.NeedsEither) + doubt}
	case a.NeedsEarlier != nil:
		return Verdict{Ruling: Weakened, Why: onlyBecause("an earlier step", a.NeedsEarlier)}
	case a.Doubt != "":
		return Verdict{Ruling: Weakened, Why: a.Doubt}
	case a.ChangedNothing:
		return Verdict{Ruling: Claimed, Why: "it changed no file"}
	case a.Answer.Outcome == Red: // its check is not run again, so it cannot be verified on the final files
		return Verdict{Ruling: Claimed, Why: "it leaves a test failing on purpose: " + why}
	case a.OnlyCheckFiles:
		return Verdict{Ruling: Claimed, Why: "it changed nothing but tests and other check files"}
	case a.OnOldWork.Passed():
		return Verdict{Ruling: Claimed, Why: "its new tests pass without its other changes, so they prove nothing"}

	case a.IsProved():
		return Verdict{Ruling: Verified}
	case a.Own.Passed():
		return Verdict{Ruling: Claimed, Why: "its check passed before the work too"}
	}
	return Verdict{Ruling: Claimed, Why: "it has no check of its own"}
}

// Clash returns the verdict on work that conflicts or fails a check, which other work may be the cause of.
func (a Findings) Clash() (Verdict, bool) {
	a.IsLastAttempt = false
	v := Judge(a)
	return v, v.Ruling == Again && (len(a.Conflicts) > 0 || a.Own.Failed() || a.Plan.Failed() || a.Broken != nil)
}

// again asks for another attempt or, after the last, rules otherwise.
func (a Findings) again(atLast Ruling, why, output string) Verdict {
	switch {
	case !a.IsLastAttempt:
		return Verdict{Again, why, output}
	case atLast == Fails:
		return a.fails(why, output)
	}
	return Verdict{atLast, why, output}
}

// fails fails the action, unless the limits on the agent may be the cause. A denied call never ends the search.
func (a Findings) fails(why, output string) Verdict {
	// An agent that gives up on its first attempt still saw its own changes, so holding them back is not the cause.
	mayNeedHeld := a.HasHeld && (a.WasTold || !a.Answer.GivesUp())
	switch {
	case a.Answer.Mishap != "" && a.Answer.Outcome == NoOutcome && a.ChangedNothing:
		return Verdict{Ruling: CannotWork, Why: a.Answer.Mishap}
	case len(a.Answer.Denied) > 0 && !a.HasAlternative:
		return Verdict{WasDenied, why, output}
	case mayNeedHeld:
		return Verdict{WasHeldBack, why, output}
	case len(a.Answer.Denied) > 0:
		why = "it was denied " + text.Quote(a.Answer.Denied[0], 100) + ", and " + why
	}
	return Verdict{Fails, why, output}
}

// PassOf returns what is to be remembered of an attempt whose work may land.
func (a Findings) PassOf(v Verdict) Pass {
	pass := Pass{
		Unproven: v.Why, Weakened: v.Ruling == Weakened, Output: cmp.Or(a.Own.Output, a.Plan.Output), PlanCheck: a.Plan,
		IsRed: a.Answer.Outcome == Red, CheckFiles: a.CheckFiles[:min(len(a.CheckFiles), mostCheckFiles)],
	}
	pass.OnOldWork = a.OnOldWork.Brief()
	pass.Files = a.Changed[:min(len(a.Changed), maxItems)]
	for _, check := range a.Passed() {
		pass.Checks = append(pass.Checks, check.Command)
	}
	for _, r := range []*proof.Reliance{a.NeedsRewrite, a.NeedsEither} {
		if r != nil {
			pass.Undermined = append(pass.Undermined, r.Commands()...)
			pass.Needed = slices.Concat(pass.Needed, r.Files[:min(len(r.Files), mostCheckFiles)])
		}
	}
	if a.NeedsRewrite != nil {
		pass.ChangedTests = cmp.Or(a.Answer.Why, "it gave no reason")
	}
	return pass
}

// mostCheckFiles bounds what a step stores, since a formatter may touch every test.
const mostCheckFiles = 200

func cannotStart(r proof.Result) string {
	return text.Line(r.Missing, maxLine) + ", which is not installed or cannot start"
}

func onlyBecause(who string, r *proof.Reliance) string {
	check := "--check"
	if step := r.Failures[0].Check.Step; step != "" {
		check = "the check of " + step
	}
	return check + " passes only because " + who + " changed " + list(r.Files)
}

// Undermined says why a verified step is only claimed, now that someone has changed check files.
func Undermined(who string, files []string) string {
	return "its check now passes only because " + who + " changed " + list(files)
}

func list(paths []string) string {
	const most = 5
	named := text.Line(strings.Join(paths[:min(len(paths), most)], ", "), maxLine)
	if len(paths) > most {
		named += " and " + text.Count(len(paths)-most, "more file")
	}
	return named
}

func (a Answer) lateness() string {
	switch {
	case a.TimedOut:
		return "the agent timed out, and "
	case a.Mishap != "":
		return "the agent's turn was cut short (" + a.Mishap + "), and "
	}
	return ""
}

func (a Answer) whyNotDone() string {
	switch {
	case a.TimedOut:
		return "the agent timed out"
	case a.Mishap != "":
		return "the agent's turn was cut short (" + a.Mishap + ")"
	case a.Outcome == Red:
		return "the agent ended with RESULT: red, but no check fails, or no step is left to mend it"
	case a.Why == "":
		return "the agent said nothing"
	}
	return "the agent ended without a RESULT line, on: " + a.Why
}
