package view

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/evidence"
	"planwatchd/internal/rules/landing"
	"planwatchd/internal/rules/run"
)

// SummarizeRun sorts a plan's actions by what became of them. recorded must be the evidence of p.
// attempts may be nil, and so may p, if the plan could not be read.
func SummarizeRun(p *plan.Plan, attempts *attempt.History, recorded evidence.Facts, took time.Duration) *run.Summary {
	s := &run.Summary{
		Verified: []run.Tally{}, Claimed: []run.Tally{}, Undone: []run.Tally{},
		Failed: []run.Tally{}, Unfinished: []run.Tally{},
		Millis: max(0, took.Milliseconds()),
	}
	if attempts != nil {
		s.Spend = attempts.Spend
	}
	if attempts != nil && attempts.PlanCheck.Ran {
		s.Check = &run.LastCheck{Passed: attempts.PlanCheck.Passed(), Failure: attempts.PlanCheck.Failure}
	}
	if p == nil {
		s.PlanUnread = true
		return s
	}
	recorded = run.StandingEvidence(p, attempts, recorded)
	steps := map[plan.NodeKey]attempt.Step{}
	for _, step := range attempts.CopyFor(p).Steps {
		steps[step.Action] = step
	}
	for n := range p.Actions {
		if named := asSummarized(p, n, steps); named != nil {
			addAction(s, named, steps[n.Key], recorded[n.Index])
		}
	}
	s.NotReached = notReached(p.Root())
	for n := range p.Units {
		if n.Task != nil && n.State == plan.Pending {
			s.NotReached++
		}
	}
	changed, others := splitChangedTests(s.Claimed)
	s.Claimed = append(append([]run.Tally{}, changed...), others...)
	return s
}

// asSummarized returns an action as a summary names it, or nil. A task is named once for each step that led a session,
// or once if none did.
func asSummarized(p *plan.Plan, n *plan.Node, steps map[plan.NodeKey]attempt.Step) *plan.Node {
	named := n.AsStep()
	hadSession := func(n *plan.Node) bool { return steps[n.Key].Action != 0 }
	switch {
	case n.Task == nil || steps[n.Key].Attempts > 0 && steps[n.Key].Covers == nil:
		return named
	case !hadSession(n) && (n != p.Lead(n.Task) || slices.ContainsFunc(p.StepsOf(n.Task), hadSession)):
		return nil
	}
	named.ID = n.Task.ID
	named.Text = n.Task.Text
	return named
}

// notReached counts, of an OR, only the alternative that would be tried. It leaves out the steps of tasks.
func notReached(n *plan.Node) (count int) {
	switch {
	case n == nil, n.Task != nil, n.IsAlternative() && !n.State.Open():
	case n.Kind == plan.Action && n.State == plan.Pending:
		return 1
	case n.Kind == plan.Or:
		return notReached(n.Chosen())
	default:
		for _, child := range n.Children {
			count += notReached(child)
		}
	}
	return count
}

// addAction puts an action in the list to which it belongs, if any. step is the zero one if it has none.
func addAction(s *run.Summary, n *plan.Node, step attempt.Step, known evidence.Kind) {
	if n.RollbackState == plan.RollbackDone && n.OnlyToUndo() == nil {
		step.Deleted = nil // they are back
	}
	if n.State != plan.Success || n.RollbackState == plan.RollbackDone {
		step.Conflicts = nil // its work is not in the project
	}
	add := func(list *[]run.Tally, why string) {
		*list = append(*list, run.Tally{
			Node: n.ID, Label: n.Text, Attempts: step.Attempts, Why: why, Spend: step.Spend,
			Agent:      step.Agent,
			CheckFiles: step.CheckFiles, ChangedTests: step.ChangedTests,
			Conflicts: step.Conflicts, Held: step.Held, Deleted: step.Deleted, Kept: step.Kept,
		})
	}
	hasFailed := n.State == plan.Failed || n.State == plan.Blocked
	wasPutBack := step.Undone && step.Submission != 0 // `retry` clears the latter, and work may have followed
	isRollbackLeft := n.RollbackState.IsUnfinished() || n.RollbackState == plan.RollbackFailed
	switch {
	case wasPutBack && isRollbackLeft && n.Rollback.Declared():
		add(&s.Failed, "none of its work is in the project, but its Rollback: is not done; "+whyUndone(n, step))
	case n.RollbackState == plan.RollbackDone || hasFailed && wasPutBack:
		add(&s.Undone, whyUndone(n, step))
	case n.State == plan.Pruned && step.Attempts > 0:
		add(&s.Undone, step.Why)
	case n.State == plan.Success && known == evidence.Seen:
		add(&s.Verified, "")
	case n.State == plan.Success:
		add(&s.Claimed, whyClaimed(n, step, known))
	case hasFailed || n.State == plan.InProgress && step.Failed && !step.Undone: // a step stays open if its check fails
		add(&s.Failed, whyActionFailed(n, step))
	case n.State == plan.InProgress:
		add(&s.Unfinished, lastSetback(step))
	}
}

func whyActionFailed(n *plan.Node, step attempt.Step) string {
	if step.Failed && step.Submission != 0 {
		return step.Why
	}
	return cmp.Or(n.Why(), step.Why, engine.NoReason)
}

// whyUndone also explains an action that succeeded, and went with the alternative that it was part of.
func whyUndone(n *plan.Node, step attempt.Step) string {
	if n.State != plan.Success && (n.State != plan.InProgress || step.Failed) {
		return whyActionFailed(n, step)
	}
	for above := n.Parent; above != nil; above = above.Parent {
		if above.State == plan.Failed {
			return "it was part of " + above.ID + ", which failed"
		}
	}
	return "its alternative was given up"
}

func whyClaimed(n *plan.Node, step attempt.Step, known evidence.Kind) string {
	switch {
	case known == evidence.Untested:
		return evidence.WhyUntested(n)
	case step.Phase == attempt.Over && !step.Failed && step.Why != "":
		return step.Why
	case known == evidence.Weakened && step.Attempts == 0 && n.Run.Declared() && !n.HandedOver:
		return "it passes only because an agent's step changed check files"
	case known == evidence.Weakened:
		return "its work changed its own check"
	case known == evidence.Outdated:
		return "its check has not run on the plan's final files"
	case known == evidence.Waived:
		return "it was marked done with --no-verify"
	}
	return "it is marked done, and no check of it as it stands was seen to pass"
}

func lastSetback(step attempt.Step) string {
	switch {
	case step.Phase == attempt.Landing:
		return "its work has passed, and is yet to land"
	case len(step.Shortfalls) == 0:
		return ""
	}
	return "its last setback: " + step.Shortfalls[len(step.Shortfalls)-1]
}

// SummaryLines words the summary of a run, and where it has left its branch. It may have neither.
func (r Run) SummaryLines() (lines []string) {
	if r.Summary != nil {
		lines = r.tallyLines()
	}
	if r.Worktree != nil {
		lines = append(lines, WorktreeLines(r.Branch, *r.Worktree)...)
	}
	return lines
}

func (r Run) tallyLines() []string {
	s := r.Summary
	lines := []string{fmt.Sprintf("Run %d with %s: %s", r.ID, text.Line(r.Agent, 40), SummaryBrief(s))}
	for _, group := range groupsOf(s) {
		lines = append(lines, group.lines()...)
	}
	for _, id := range s.Removed {
		lines = append(lines, "warning: "+StrandedByRemoval(id).For(r.SummaryAddress).String())
	}
	switch {
	case s.Check == nil:
	case s.Check.Passed:
		lines = append(lines, "--check passed when it last ran.")
	default:
		lines = append(lines, "--check failed when it last ran: "+text.Line(s.Check.Failure, 300))
	}
	return append(lines,
		r.SummaryAddress.Sprintf("%s is the full account, and `planwatchd web` shows it with the diffs.", hint.Report),
		r.SummaryAddress.Sprintf("%s shows what an action changed, and %s what happened when.",
			hint.Diff.With("ID"), hint.Timeline))
}

// SummaryBrief puts a summary in one line: "2 verified, 1 undone · 4m12s · $0.31".
func SummaryBrief(s *run.Summary) string {
	var counts []string
	for _, group := range groupsOf(s) {
		if len(group.actions) > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", len(group.actions), group.word))
		}
	}
	if s.NotReached > 0 {
		counts = append(counts, fmt.Sprintf("%d not reached", s.NotReached))
	}
	outcome := cmp.Or(joinKnown(", ", counts...), "no action has an outcome")
	if s.PlanUnread {
		outcome = "the plan could not be read"
	}
	took := (time.Duration(s.Millis) * time.Millisecond).Round(time.Second / 10)
	if took >= time.Minute {
		took = took.Round(time.Second)
	}
	return joinKnown(" · ", outcome, took.String(), Spend(s.Spend))
}

// tallyGroup is one list of a summary, with the words for it.
type tallyGroup struct {
	heading, word string
	actions       []run.Tally
}

func splitChangedTests(claimed []run.Tally) (changed, others []run.Tally) {
	for _, action := range claimed {
		if action.ChangedTests != "" {
			changed = append(changed, action)
		} else {
			others = append(others, action)
		}
	}
	return changed, others
}

func groupsOf(s *run.Summary) []tallyGroup {
	changed, claimed := splitChangedTests(s.Claimed)
	return []tallyGroup{
		{"Changed tests, so only claimed", "with changed tests", changed},
		{"Verified", "verified", s.Verified},
		{"Only claimed", "only claimed", claimed},
		{"Undone", "undone", s.Undone},
		{"Failed, and not undone", "failed", s.Failed},
		{"Unfinished", "unfinished", s.Unfinished},
	}
}

func (g tallyGroup) lines() []string {
	const most = 30
	if len(g.actions) == 0 {
		return nil
	}
	lines := []string{g.heading + ":"}
	firstWith := map[string]string{} // by reason
	for _, action := range g.actions[:min(most, len(g.actions))] {
		line := "  " + text.Escape(action.Node) + " " + text.Line(action.Label, 100)
		first, isRepeated := firstWith[action.Why]
		used := Used(action.Attempts, action.Spend)
		if isRepeated {
			used = joinKnown("; ", used, "for the same reason as "+text.Escape(first))
		}
		if used != "" {
			line += " (" + used + ")"
		}
		lines = append(lines, line)
		if action.Why != "" && !isRepeated {
			firstWith[action.Why] = action.Node
			lines = append(lines, "    "+text.Line(action.Why, 300))
		}
		lines = append(lines, fileNotes(action)...)
	}
	if extra := len(g.actions) - most; extra > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more, which --json lists", extra))
	}
	return lines
}

// fileNotes name the check files that an action's work changed, where it met other edits, what it left out,
// and what it deleted that git cannot bring back.
func fileNotes(action run.Tally) (lines []string) {
	if len(action.CheckFiles) > 0 {
		lines = append(lines, "    Changed existing check files: "+PathList(action.CheckFiles))
	}
	if len(action.Conflicts) > 0 {
		lines = append(lines, "    Redone after a conflict with other edits to: "+PathList(action.Conflicts))
	}
	for _, line := range HeldBack(action.Held) {
		lines = append(lines, "    Held back: "+line)
	}
	if len(action.Deleted) > 0 {
		lines = append(lines, "    Deleted, and never committed: "+PathList(action.Deleted),
			"    The old content is under before/ in "+text.Escape(action.Kept))
	}
	return lines
}

// HeldBack names some changes that did not land, with one line for each reason.
func HeldBack(held []landing.Held) (lines []string) {
	var reasons []landing.Reason
	paths := map[landing.Reason][]string{}
	for _, h := range held {
		if paths[h.Why] == nil {
			reasons = append(reasons, h.Why)
		}
		paths[h.Why] = append(paths[h.Why], h.Path)
	}
	for _, why := range reasons {
		lines = append(lines, PathList(paths[why])+". "+why.Sentence())
	}
	return lines
}
