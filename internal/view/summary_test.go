package view_test

import (
	"strings"
	"testing"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/evidence"
	"planwatchd/internal/rules/proof"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

const night = `# AND/OR Plan: Night
Status: in_progress

- AND: goal [IN_PROGRESS]
  - OR: ways [SUCCESS]
    - AND: first way (score: 0.9) [FAILED]
      - ACTION: prepare [SUCCESS]
        - Cleanup: done
      - ACTION: break [FAILED]
        - Cleanup: done
    - ACTION: stuck way (score: 0.8) [FAILED]
      - Reason: it broke
      - Cleanup: failed
    - ACTION: good way (score: 0.7) [SUCCESS]
    - ACTION: spare way (score: 0.1) [PRUNED]
  - ACTION: unchecked [SUCCESS]
  - ACTION: ticked by hand [SUCCESS]
  - ACTION: under way [IN_PROGRESS]
  - ACTION: later [PENDING]
`

func TestASummarySaysOnlyWhatWasSeen(t *testing.T) {
	p := format.ParseFile(plan.AndOrFile, []byte(night)).Plan
	at := func(id string) plan.NodeKey { return p.Find(id).Key }
	effort := &attempt.History{
		Spend:     headless.Spend{USD: 1.234, Tokens: 45_600},
		PlanCheck: proof.Result{Ran: true, Failure: "exit status 1"},
		Steps: []attempt.Step{
			{Action: at("1.1.1.2"), Phase: attempt.Over, Attempts: 3, Failed: true, Submission: 1, Why: "Verify failed: \x1b[2J"},
			{Action: at("1.1.3"), Phase: attempt.Over, Attempts: 1, Spend: headless.Spend{USD: 0.5}},
			{Action: at("1.2"), Phase: attempt.Over, Attempts: 1, Why: "it has no check of its own"},
			{Action: at("1.4"), Phase: attempt.Ready, Attempts: 1, Shortfalls: []string{"the agent timed out"}},
		},
	}
	facts := evidence.Facts{p.Find("1.1.1.1").Index: evidence.Seen, p.Find("1.1.3").Index: evidence.Seen}
	r := view.Run{Info: run.Info{ID: 4, Agent: "mine"}, Summary: view.SummarizeRun(p, effort, facts, 252*time.Second)}
	const want = `Run 4 with mine: 1 verified, 2 only claimed, 2 undone, 1 failed, 1 unfinished, 1 not reached · 4m12s · $1.23, 46k tokens
Verified:
  1.1.3 good way (1 attempt, $0.50)
Only claimed:
  1.2 unchecked (1 attempt)
    it has no check of its own
  1.3 ticked by hand
    it is marked done, and no check of it as it stands was seen to pass
Undone:
  1.1.1.1 prepare
    it was part of 1.1.1, which failed
  1.1.1.2 break (3 attempts)
    Verify failed: \x1b[2J
Failed, and not undone:
  1.1.2 stuck way
    it broke
Unfinished:
  1.4 under way (1 attempt)
    its last setback: the agent timed out
--check failed when it last ran: exit status 1
`
	if got := strings.Join(r.SummaryLines(), "\n"); !strings.HasPrefix(got, want) {
		t.Errorf("got:\n%s", got)
	}
}

func TestAnActionIsUndoneOnlyByItsLatestFailure(t *testing.T) {
	for name, c := range map[string]struct {
		state      string
		submission int64
		want       string
	}{
		"never landed":                 {"[FAILED]", 1, "1 undone"},
		"reopened":                     {"[PENDING]", 0, "1 not reached"},
		"reopened and begun by hand":   {"[IN_PROGRESS]", 0, "1 unfinished"},
		"reopened and failed by hand":  {"[FAILED]", 0, "1 failed"},
		"its rollback is still owed":   {"[FAILED]\n    - Rollback: tell the team\n    - Cleanup: pending", 1, "1 failed"},
		"nothing is left to roll back": {"[FAILED]\n    - Cleanup: pending", 1, "1 undone"},
	} {
		source := "# AND/OR Plan: One\n\n- AND: goal [IN_PROGRESS]\n  - ACTION: work " + c.state + "\n"
		p := format.ParseFile(plan.AndOrFile, []byte(source)).Plan
		step := attempt.Step{Action: 2, Phase: attempt.Over, Failed: true, Undone: true, Submission: c.submission}
		effort := &attempt.History{Steps: []attempt.Step{step}}
		if got := view.SummaryBrief(view.SummarizeRun(p, effort, nil, 0)); got != c.want+" · 0s" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestASummaryWithoutItsPlanKeepsTheSpend(t *testing.T) {
	s := view.SummarizeRun(nil, &attempt.History{Spend: headless.Spend{Tokens: 900}}, nil, time.Second)
	if got := view.SummaryBrief(s); got != "the plan could not be read · 1s · 900 tokens" {
		t.Error(got)
	}
}
