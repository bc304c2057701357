package run

import (
	"cmp"
	"slices"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/evidence"
	"planwatchd/internal/rules/proof"
)

// ownCheck returns an action's Verify, or the zero Check if it has none that may run.
func (c *chooser) ownCheck(n *plan.Node) proof.Check {
	command, isCommand := c.command(n, approval.Verify)
	if !isCommand {
		return proof.Check{}
	}
	isSlow := slices.Contains(c.Attempts.Slow, command)
	return proof.Check{Command: command, Fence: n.Verify.Fence, Timeout: n.Timeout, Step: n.ID, IsSlow: isSlow}
}

// checksWith returns a node's own check and --check, and the other checks of the actions that are wanted.
func (c *chooser) checksWith(n *plan.Node, isWanted func(*plan.Node) bool) proof.Checks {
	checks := proof.Checks{Own: c.ownCheck(n), Plan: proof.Check{Command: c.record.planCheck()}}
	seen := map[string]bool{"": true, checks.Own.Command: true, checks.Plan.Command: true}
	for other := range c.position.Plan.Actions {
		if !isWanted(other) || engine.IsDiscarded(other) {
			continue
		}
		if check := c.ownCheck(other); !seen[check.Command] {
			seen[check.Command] = true
			checks.Others = append(checks.Others, check)
		}
	}
	return checks
}

// checksOf returns what work on a node must pass.
func (c *chooser) checksOf(n *plan.Node) proof.Checks { return c.checksWith(n, c.mustHold) }

func (c *chooser) mustHold(n *plan.Node) bool { return mustHold(n, c.Attempts, c.recorded[n.Index]) }

// mustHold reports whether an action is an agent's finished step, whose check is to go on passing.
func mustHold(n *plan.Node, attempts *attempt.History, known evidence.Kind) bool {
	if n.State != plan.Success || n.NoRecheck {
		return false
	}
	step := attempts.Of(n)
	hasPassed := known == evidence.Seen || known == evidence.Outdated || known.OutlastsChecks()
	return hasPassed && step != nil && step.Attempts > 0 && !step.IsRed
}

func (c *chooser) isVerifiedCommand(n *plan.Node) bool {
	_, isCommand := c.command(n, approval.Run)
	return isCommand && n.State == plan.Success && !n.NoRecheck && c.recorded[n.Index] == evidence.Seen
}

// trial tries the checks of the steps that an agent may be handed, the first of which is n.
func (c *chooser) trial(n *plan.Node) Directive {
	checks := c.checksWith(n, func(other *plan.Node) bool { return other.HandedOver && other.State.Open() })
	return Directive{Kind: Trial, Node: n, Checks: checks}
}

// baseline learns what passes before any work is done.
func (c *chooser) baseline(n *plan.Node, isNew bool) Directive {
	checks := c.checksWith(n, func(*plan.Node) bool { return false })
	return Directive{Kind: Baseline, Node: n, Checks: checks, IsNew: isNew}
}

// isLost reports whether the work of an action's last attempt is gone.
func (c *chooser) isLost(n *plan.Node) bool { return !c.Work[n.Key].Attempted || c.Work[n.Key].IsLost }

// judge runs the checks after an attempt. One that was cut off is judged only if its check can prove it done.
func (c *chooser) judge(n *plan.Node, step *attempt.Step) Directive {
	d := Directive{Kind: Judge, Node: n, Attempt: step.Attempts, Before: step.Before, Conflicted: step.Conflicts}
	d.Before.IsOutdated = step.SawLandings != c.Attempts.Landings
	provesNothing := step.Phase == attempt.Working && !step.Before.Failed()
	gaveUp := step.Answer.GivesUp() && step.Before.Missing == "" // a missing program may be why
	if !provesNothing && !c.isLost(n) && !gaveUp && step.Answer.Outcome != attempt.Blocked {
		d.Checks = c.checksOf(n)
	}
	return d
}

// finalChecks returns the directive that keeps a plan from completing until all checks have passed on its final files.
func (c *chooser) finalChecks() (Directive, bool) {
	if !c.record.hasAgent() {
		return Directive{}, false
	}
	root := c.position.Plan.Root()
	checks := c.checksOf(root)
	if slices.ContainsFunc(c.Attempts.Steps, func(s attempt.Step) bool { return len(s.CheckFiles) > 0 }) {
		checks.OfCommands = c.checksWith(root, c.isVerifiedCommand).Others
	}
	hasPassed := c.last != nil && c.last.Kind == FinalChecks && c.last.Status == Succeeded
	c.Attempts.AwaitsFinalChecks = c.Attempts.HasBegun() && len(checks.Commands()) > 0 && !hasPassed
	c.Attempts.LacksFinalChecks = c.Attempts.AwaitsFinalChecks
	obstacle := MayComplete(Completion{
		By: ByRun, Plan: c.position.Plan, Attempts: c.Attempts, HasAgent: true, HasPlanCheck: checks.Plan.Command != "",
	})
	c.holdsOpen = obstacle == FinalChecksDue
	switch {
	case c.Cancelled:
		return end(Cancel, nil), c.holdsOpen
	case !c.Approved:
		return end(ApprovalVoid, nil), c.holdsOpen
	}
	return Directive{Kind: FinalChecks, Node: root, Checks: checks}, c.holdsOpen
}

func (c *chooser) recordTrial(last *Result) {
	ending := Transition{Cause: PlanCheckFailsAtStart, Node: last.Node, Detail: last.Findings.Plan.Failure}
	if last.PassesInCheckout {
		ending.Cause = CopyFailsPlanCheck
		ending.Paths = last.Copy.Lacks
	}
	if path := last.Findings.Refused(); path != "" {
		ending = Transition{Cause: CheckRefused, Detail: path}
	}
	if last.Findings.Plan.Failed() {
		c.stop(ending)
	}
}

const failsAtEnd = "its check fails on the plan's final files: "

// recordFinalChecks reopens the step whose check fails, once in a run. Otherwise a failure ends the run.
func (c *chooser) recordFinalChecks(p *plan.Plan, found proof.Findings) *plan.Plan {
	for n := range p.Actions { // a person may have mended what an earlier run found
		if found.Broken == nil && !found.Plan.Failed() && c.mustHold(n) && c.recorded[n.Index] == evidence.Outdated {
			c.Attempts.Of(n).Why = ""
			c.decision.Evidence[n.Index] = evidence.Seen
			c.recorded[n.Index] = evidence.Seen
		}
	}
	if r := found.NeedsEarlier; r != nil {
		c.undermine(p, r.Commands(), attempt.Undermined("the plan's steps", r.Files))
	}
	var n *plan.Node
	for action := range p.Actions {
		if found.Broken != nil && c.mustHold(action) && c.ownCheck(action).Command == found.Broken.Check.Command {
			n = action
		}
	}
	switch {
	case found.Refused() != "":
		c.stop(Transition{Cause: CheckRefused, Node: n, Detail: found.Refused()})
	case n != nil && c.Attempts.Of(n).Reopened != c.submission():
		why := failsAtEnd + found.Broken.Result.Failure
		c.note(n, Reopened, why)
		was := *c.Attempts.Of(n)
		step := c.Attempts.Begin(n)
		step.Reopened = c.submission()
		step.Spend = was.Spend
		step.Rejections = was.Rejections
		step.CheckFiles = was.CheckFiles
		step.ChangedTests = was.ChangedTests
		step.NoteShortfall(why, found.Broken.Result.Output)
		c.Attempts.AwaitsFinalChecks = false
		return p.With(engine.RevertDone(p, n))
	case found.Broken != nil:
		if n != nil {
			c.demote(n, evidence.Outdated, failsAtEnd+found.Broken.Result.Failure)
		}
		c.stop(Transition{Cause: FinalCheckFails, Node: n, Detail: found.Broken.Result.Failure})
	case found.Plan.Failed():
		c.stop(Transition{Cause: PlanCheckFailsAtEnd, Detail: found.Plan.Failure})
	}
	return p
}

// undermine takes "verified" from the agent's steps and the commands that one of these checks has proved.
func (c *chooser) undermine(p *plan.Plan, commands []string, why string) {
	for n := range p.Actions {
		withoutVerify, isCommand := c.command(n, approval.Run)
		if step := c.Attempts.Of(n); step != nil && step.Attempts > 0 {
			withoutVerify = c.record.planCheck()
		} else if !isCommand {
			continue
		}
		if n.State == plan.Success && slices.Contains(commands, cmp.Or(c.ownCheck(n).Command, withoutVerify)) {
			c.demote(n, evidence.Weakened, why)
		}
	}
}

// demote makes an action only claimed, if it is verified.
func (c *chooser) demote(n *plan.Node, to evidence.Kind, why string) {
	if known := c.recorded[n.Index]; known == evidence.Seen || known == evidence.Outdated {
		c.decision.Evidence[n.Index] = to
		c.note(n, OnlyClaimed, why)
		if step := c.Attempts.Of(n); step != nil {
			step.Why = why
		}
	}
}
