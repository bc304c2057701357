package run

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/evidence"
	"planwatchd/internal/rules/landing"
)

// editedCheck is why a success whose check is not the one from before the work is only claimed.
const editedCheck = "its check was edited after the work began"

// findings gathers what an attempt is judged by. last is a Judge, or a Land that has met an obstacle.
func (c *chooser) findings(p *plan.Plan, n *plan.Node, step *attempt.Step, last *Result) attempt.Findings {
	found := attempt.Findings{
		Findings: last.Findings, Answer: step.Answer, PlanBefore: step.PlanCheckBefore,
		Conflicts: last.Paths, IsLost: c.isLost(n) || last.Status == LacksSnapshot, WasTold: len(step.Held) > 0,
		IsLastAttempt: step.Attempts >= c.record.MaxAttempts, IsLastAction: attempt.Completes(p, n),
	}
	found.HasAlternative = step.Reopened == 0 && hasAlternative(n)
	held := c.Work[n.Key].Held
	if i := slices.IndexFunc(held, func(h landing.Held) bool { return h.Why == landing.Unreadable }); i >= 0 {
		found.Doubt = "its checks ran beside " + held[i].Path + ", which cannot be read and does not land"
	}
	if found.Outside != step.Outside && (found.Own.Ran || found.Plan.Ran) {
		found.Doubt = "its check runs a script outside the project, which has changed since the work began"
	}
	if step.Verify != c.ownCheck(n).Command {
		found.Doubt = editedCheck
	}
	if step.BeganInCheckout {
		found.Doubt = "it was begun before the upgrade, and those edits were not examined"
	}
	step.NoteConflicts(found.Conflicts)
	step.NoteHeld(held)
	found.HasHeld = len(step.Held) > 0
	return found
}

// hasAlternative reports whether an OR above an action has another alternative that is still open.
func hasAlternative(action *plan.Node) bool {
	for n := action; n.Parent != nil; n = n.Parent {
		isOpenRival := func(other *plan.Node) bool { return other != n && other.State.Open() }
		if n.IsAlternative() && slices.ContainsFunc(n.Parent.Children, isOpenRival) {
			return true
		}
	}
	return false
}

func (c *chooser) applyVerdict(p *plan.Plan, n *plan.Node, step *attempt.Step, last *Result) *plan.Plan {
	found := c.findings(p, n, step, last)
	isMerged := step.SawLandings != c.Attempts.Landings && (engine.IsInParallel(n) || n.MayOverlap)
	why, clashes := found.Clash()
	isNew := !slices.Contains(step.Shortfalls, why.Why) // or else the merge is not to blame
	if clashes && isMerged && isNew && !step.HasClashed && step.Phase == attempt.Answered {
		step.HasClashed = true
		step.NoteShortfall("together with other steps' work, which has landed meanwhile, "+why.Why, why.Output)
		step.UncountAttempt()
		c.note(n, FellShort, "a merge with other steps' work, which uses no attempt: "+why.Why)
		return p
	}
	switch verdict := attempt.Judge(found); {
	case verdict.Ruling.Passes():
		step.Passed = found.PassOf(verdict)
		step.Passed.ID = strconv.FormatInt(c.Now.UnixNano(), 10)
		step.Passed.Judged = step.Phase
		step.Phase = attempt.Landing
		if c.record.Approval.Agent.Reviewer.Name != "" && !step.Review.IsDone {
			step.Phase = attempt.InReview
		}
	case verdict.Ruling == attempt.CannotCheck: // the next run judges the same work again, as in the next two cases
		c.stop(Transition{Cause: CheckCannotStart, Node: n, Detail: verdict.Why})
	case verdict.Ruling == attempt.CheckRefused:
		c.stop(Transition{Cause: CheckRefused, Node: n, Detail: verdict.Why})
	case verdict.Ruling == attempt.BreaksEarlier:
		judged := step.Phase
		step.NoteShortfall(verdict.Why, verdict.Output) // for the prompt after `retry`
		step.Phase = judged
		c.stop(Transition{Cause: BreaksEarlier, Node: n, Detail: verdict.Why, Earlier: found.Broken.Check.Step})
	case step.Phase == attempt.Working:
		c.stop(Transition{Cause: AttemptInterrupted, Node: n})
	case verdict.Ruling == attempt.Fails || verdict.Ruling == attempt.Again:
		return c.fallShort(p, n, step, verdict)
	default:
		c.askPerson(n, step, verdict, found)
	}
	return p
}

func (c *chooser) recordReview(p *plan.Plan, n *plan.Node, step *attempt.Step, turn headless.Turn) *plan.Plan {
	isLastAttempt := step.Attempts >= c.record.MaxAttempts
	switch objection := step.NoteReview(turn, isLastAttempt); {
	case objection != "" && isLastAttempt:
		return c.fallShort(p, n, step, attempt.Verdict{Ruling: attempt.Fails, Why: objection})
	case objection != "":
		return c.fallShort(p, n, step, attempt.Verdict{Ruling: attempt.Again, Why: objection})
	case step.Review.Doubt == "":
		c.note(n, Reviewed, "")
	}
	step.Phase = attempt.Landing
	return p
}

// fallShort gives a step another attempt, or fails it. One that the final checks have reopened is never undone.
func (c *chooser) fallShort(p *plan.Plan, n *plan.Node, step *attempt.Step, verdict attempt.Verdict) *plan.Plan {
	step.NoteShortfall(verdict.Why, verdict.Output)
	switch {
	case verdict.Ruling == attempt.Again:
		c.note(n, FellShort, fmt.Sprintf("attempt %d of %d: %s", step.Attempts, c.record.MaxAttempts, verdict.Why))
		return p
	case step.Reopened != 0:
		step.UncountAttempt()
		c.stop(Transition{Cause: FinalCheckFails, Node: n, Detail: verdict.Why})
		return p
	}
	step.Phase = attempt.Failing
	step.Why = verdict.Why
	step.MayReplan = p.Format.Shape == plan.Tree
	if c.putsOffFailure(n) && !c.mayReplan(n, step) {
		c.note(n, WillFail, verdict.Why)
	}
	return p
}

// markFailures has the plan say that steps have failed, except those that are to be replanned first.
func (c *chooser) markFailures(p *plan.Plan) *plan.Plan {
	for i := range c.Attempts.Steps {
		step := &c.Attempts.Steps[i]
		n := p.Node(step.Action)
		hasBegun := n.State == plan.InProgress || n.State == plan.Pending && c.gaveUp() == n.Key
		if step.Phase != attempt.Failing || !hasBegun || c.mayReplan(n, step) {
			continue
		}
		isLastWord := c.gaveUp() != 0 && !engine.HasFallback(c.last.Node)
		if c.putsOffFailure(n) && !isLastWord && c.gaveUp() != n.Key {
			continue
		}
		step.Why = text.Line(step.Why, longestWhy)
		if engine.IsDiscarded(n) || p.Status == plan.StatusFailed { // by a step beside it
			p = p.With(engine.FailToo(n, step.Why))
		} else {
			p = c.decision.mark(p, engine.Mark{ID: n.ID, Outcome: engine.Fail, Reason: step.Why})
		}
		if p.Format.Shape == plan.List {
			c.stop(Transition{Cause: StepFailed, Node: n, Detail: step.Why})
		}
		step.Failed = true
		step.Undone = step.Attempts > 0 && !c.Work[n.Key].Landed && !step.BeganInCheckout
		step.Close(c.submission())
	}
	return p
}

const longestWhy = 2000

func (c *chooser) mayReplan(n *plan.Node, step *attempt.Step) bool {
	return step.MayReplan && c.record.hasAgent() && c.Attempts.Replans < c.record.Approval.Agent.Replans &&
		(step.Answer.Outcome == attempt.Replan || !engine.HasFallback(n))
}

// askPerson ends the run after an attempt that fell short through no fault of the work, and so is not counted.
func (c *chooser) askPerson(n *plan.Node, step *attempt.Step, verdict attempt.Verdict, findings attempt.Findings) {
	ending := Transition{Node: n, Detail: verdict.Why}
	switch verdict.Ruling {
	case attempt.WasDenied:
		ending.Cause = CallsDenied
		ending.Paths = step.Answer.Denied
		ending.Fix = step.Answer.Allow
	case attempt.WasHeldBack:
		ending.Cause = HeldBack
		ending.Earlier = c.Attempts.Authority(n).ID
		for _, h := range step.Held {
			ending.Paths = append(ending.Paths, h.Path)
		}
		step.Held = nil // the person deals with these
	case attempt.Conflicts:
		ending.Cause = LandingConflict
		ending.Paths = findings.Conflicts
	case attempt.CannotWork:
		ending.Cause = AgentTrouble
		ending.Fix = "try " + step.Agent + " by hand in the project"
	default:
		ending.Cause = AgentBlocked
		ending.Paths = step.Answer.Denied
		ending.Fix = step.Answer.Allow
		step.Question = verdict.Why
		step.Submission = c.submission()
		verdict.Why = "it was blocked, and asked a person: " + verdict.Why
	}
	step.NoteShortfall(verdict.Why, verdict.Output)
	step.UncountAttempt()
	c.stop(ending)
}

// recordLanding marks an action done if its work has landed.
func (c *chooser) recordLanding(p *plan.Plan, n *plan.Node, step *attempt.Step, last *Result) *plan.Plan {
	passed := step.Passed
	if last.Status != Succeeded {
		step.Phase = passed.Judged
		step.Passed = attempt.Pass{}
		if last.Status == Stale {
			return p
		}
		return c.applyVerdict(p, n, step, last)
	}
	if step.Verify != c.ownCheck(n).Command && !passed.Weakened {
		passed.Unproven = editedCheck
		passed.Weakened = true
	}
	c.Attempts.Landings++
	c.Attempts.LacksFinalChecks = true
	c.Attempts.PlanCheck = passed.PlanCheck
	if last.Unchecked {
		c.Attempts.NoteFilesChanged()
	}
	c.undermine(p, passed.Undermined, attempt.Undermined(n.ID, passed.Needed))
	given := append([]plan.NodeKey{n.Key}, step.Covers...)
	p = c.decision.mark(p, engine.Mark{ID: n.ID, Outcome: engine.Done, Only: given})
	step.Why = passed.Unproven
	if doubt := step.Review.Doubt; doubt != "" {
		step.Why = strings.TrimSuffix(doubt+"; "+step.Why, "; ")
	}
	if step.Why != "" {
		c.decision.Evidence[n.Index] = evidence.Unproven
		if passed.Weakened {
			c.decision.Evidence[n.Index] = evidence.Weakened
		}
		c.note(n, OnlyClaimed, step.Why)
	}
	step.IsRed = passed.IsRed
	step.Files = passed.Files
	step.CheckFiles = slices.Compact(slices.Sorted(slices.Values(slices.Concat(step.CheckFiles, passed.CheckFiles))))
	step.ChangedTests = cmp.Or(passed.ChangedTests, step.ChangedTests)
	if len(last.Paths) > 0 {
		step.Deleted = last.Paths
		step.Kept = last.Kept
	}
	step.Close(c.submission())
	return p
}
