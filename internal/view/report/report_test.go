package report

import (
	"strings"
	"testing"
	"time"

	"planwatchd/internal/plan/format"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/evidence"
	"planwatchd/internal/rules/proof"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/rules/timeline"
	"planwatchd/internal/view"
)

func inputOf(t *testing.T, tree string) Input {
	t.Helper()
	p := format.ParseFile(".and-or-plan.md", []byte("# AND/OR Plan: T\nStatus: in_progress\n\n"+tree)).Plan
	if !p.Valid() {
		t.Fatal(p.Diagnostics)
	}
	return Input{Plan: p}
}

func TestOnlyWhatHoldsAPlanUpMakesItStuck(t *testing.T) {
	const (
		open     = "- AND: G\n  - ACTION: a [PENDING]\n"
		fallback = "- AND: G\n  - OR: O\n    - ACTION: a (score: 0.9) [FAILED]\n      - Rollback: none\n    - ACTION: b (score: 0.5) [PENDING]\n"
		failed   = "- AND: G\n  - ACTION: a [FAILED]\n    - Reason: no luck\n"
	)
	ended := time.Unix(1000, 0)
	edit := []timeline.Entry{{Time: ended.Add(time.Second), Who: timeline.Who{Kind: timeline.Shell}}}
	for name, c := range map[string]struct {
		tree       string
		state      run.State
		since      []timeline.Entry
		hasSession bool
		isStale    bool
		stage      Stage
		first      Kind
	}{
		"never run":                      {tree: open, stage: Idle},
		"running":                        {tree: open, state: run.Running, stage: Working},
		"cancelled":                      {tree: open, state: run.Cancelled, stage: Idle},
		"stopped":                        {tree: open, state: run.Stopped, stage: Stuck, first: Stopped},
		"stopped, and seen to":           {tree: open, state: run.Stopped, since: edit, stage: Idle},
		"waiting for a person":           {tree: open, state: run.Waiting, stage: Stuck, first: Stopped},
		"waiting for a session":          {tree: open, state: run.Waiting, hasSession: true, stage: Working},
		"left by its session":            {tree: open, isStale: true, stage: Stuck, first: Stopped},
		"a failure with an alternative":  {tree: fallback, stage: Idle},
		"a failure without":              {tree: failed, state: run.Failed, stage: Stuck, first: Failure},
		"done on someone's word, no run": {tree: "- AND: G\n  - ACTION: a [SUCCESS]\n", stage: Finished, first: Claim},
	} {
		in := inputOf(t, c.tree)
		in.Timeline = c.since
		in.HasSession = c.hasSession
		in.IsStale = c.isStale
		if c.state != "" {
			in.Runs.Latest = &view.Run{Info: run.Info{State: c.state, Updated: ended}}
		}
		r := Build(in)
		var first Kind
		if len(r.Needs) > 0 {
			first = r.Needs[0].Kind
		}
		if r.Stage != c.stage || first != c.first {
			t.Errorf("%s: %s with %+v", name, r.Stage, r.Needs)
		}
	}
}

func TestEvidenceSaysNoMoreThanWasSeen(t *testing.T) {
	failed := proof.Result{Ran: true, Failure: "exit status 1"}
	byRun := func(p attempt.Proof) attempt.Step { return attempt.Step{Attempts: 1, Submission: 1, Proof: p} }
	for name, c := range map[string]struct {
		step  attempt.Step
		known evidence.Kind
		want  string
	}{
		"failed before": {byRun(attempt.Proof{Check: "t", Before: failed, Passed: 3}), evidence.Seen, "`t` failed before this work, and passes with it. 2 other checks passed too."},
		"new tests":     {byRun(attempt.Proof{OnOldWork: failed, Passed: 1}), evidence.Seen, "The plan's check fails with the new tests and the old code, and passes with this work."},
		"done again by hand": {
			attempt.Step{Attempts: 1, Proof: attempt.Proof{Check: "t", Before: failed, Passed: 1}}, evidence.Seen, "`t` was seen to pass.",
		},
		"evidence has lapsed": {
			byRun(attempt.Proof{Check: "t", Before: failed, Passed: 1}), evidence.None,
			"It is marked done, and no check of it as it stands was seen to pass.",
		},
	} {
		in := inputOf(t, "- AND: G\n  - ACTION: a [SUCCESS]\n    - Verify: `t`\n")
		c.step.Action = in.Plan.Find("1.1").Key
		c.step.Phase = attempt.Over
		in.Attempts = &attempt.History{Steps: []attempt.Step{c.step}}
		in.Evidence = evidence.Facts{1: c.known}
		if got := Build(in).Find("1.1").Evidence; got != c.want {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestSomeonesWordsStayTextInMarkdown(t *testing.T) {
	for words, want := range map[string]string{
		"Call `f(a, *b)` in snake_case":     "Call `f(a, *b)` in snake_case",
		"<img src=x> **b** _i_ ~s~ &amp; |": `\<img src=x\> \*\*b\*\* \_i\_ \~s\~ \&amp; \|`,
		"![x](y) $a$":                       `!\[x\](y) \$a\$`,
		"Fixes #12, says @someone.":         "Fixes `#12`, says `@someone`.",
		"see (https://example.com/a_b).":    "see (`https://example.com/a_b`).",
		"# Heading\n- item":                 `\# Heading - item`,
		"1. first":                          `1\. first`,
		"a ` b":                             "a \\` b",
		"``a`b``":                           "`` a`b ``",
		"\\`<b>`":                           "\\\\`<b>`",
		"\x1b[2J":                           `\\x1b\[2J`,
	} {
		if got := inline(words); got != want {
			t.Errorf("%q becomes %q, want %q", words, got, want)
		}
	}
	if got := quote("a\n\n```\n## Needs a person"); strings.Count(got, "\n>") != 3 || strings.Contains(got, "> #") {
		t.Errorf("a note leaves its quotation:\n%s", got)
	}
}

func TestAFinishedPlanIsNeitherVerifiedNorCompleteBeforeItsFinalChecks(t *testing.T) {
	for _, isChecked := range []bool{false, true} {
		in := inputOf(t, "- AND: G\n  - ACTION: a [SUCCESS]\n    - Verify: `test -f a`\n")
		action := in.Plan.Nodes[1]
		action.Key = 2
		in.Evidence = evidence.Facts{action.Index: evidence.Seen}
		in.Attempts = &attempt.History{
			Steps: []attempt.Step{{Action: action.Key, Phase: attempt.Over, Attempts: 1}}, LacksFinalChecks: !isChecked,
		}
		stage, outcome := Finished, Verified
		if !isChecked {
			in.Plan.AgentForFinalChecks = "claude"
			stage, outcome = Stuck, Claimed
		}
		r := Build(in)
		if r.Stage != stage || r.Steps[0].Outcome != outcome || r.Steps[1].Outcome != outcome {
			t.Errorf("checked: %t, and %s with %+v", isChecked, r.Stage, r.Steps)
		}
	}
}
