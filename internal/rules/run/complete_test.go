package run_test

import (
	"testing"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/evidence"
	"planwatchd/internal/rules/proof"
	"planwatchd/internal/rules/run"
)

func TestWhatKeepsEachCompleterFromCompletingAPlan(t *testing.T) {
	const (
		finished = "  - ACTION: One [SUCCESS]\n    - Verify: `one`\n"
		underWay = "  - ACTION: `one` [IN_PROGRESS]\n"
		box      = "\n## Notes\n\n- [ ] Tell the team\n"
		moreWork = "\n## Next steps\n\n- [ ] Tell the team\n"
		free     = run.NoObstacle
	)
	type obstacles [4]run.Obstacle // for Unasked, ByRun, ByMark and ByArchive
	all := func(o run.Obstacle) obstacles { return obstacles{o, o, o, o} }
	awaiting := &attempt.History{AwaitsFinalChecks: true}
	unchecked := func(known evidence.Kind) run.Completion {
		steps := []attempt.Step{{Action: tree(t, finished).doc.Plan.Find("1.1").Key, Attempts: 1}}
		attempts := &attempt.History{LacksFinalChecks: true, Steps: steps}
		return run.Completion{HasAgent: true, Attempts: attempts, Evidence: evidence.Facts{1: known}}
	}
	checkFailed := &attempt.History{PlanCheck: proof.Result{Ran: true, Failure: "exit 1"}}
	for name, c := range map[string]struct {
		body   string
		marked bool      // 1.1 is about to be marked done
		run    run.State // "" without a run
		given  run.Completion
		want   obstacles
	}{
		"nothing":                     {body: finished, want: all(free)},
		"a command under way":         {body: underWay, marked: true, run: run.Running, want: all(run.CommandUnderWay)},
		"a command that was cut off":  {body: underWay, marked: true, run: run.Waiting, want: all(free)},
		"prose under way":             {body: "  - ACTION: Think [IN_PROGRESS]\n", marked: true, run: run.Running, want: all(free)},
		"an unchecked tick":           {body: finished, run: run.Waiting, want: all(run.CheckPending)},
		"an unchecked mark":           {body: "  - ACTION: One\n    - Verify: `one`\n", marked: true, run: run.Waiting, want: all(run.CheckPending)},
		"a checked tick":              {body: finished, run: run.Waiting, given: run.Completion{Evidence: evidence.Facts{1: evidence.Seen}}, want: all(free)},
		"a waived check":              {body: finished, run: run.Waiting, given: run.Completion{Evidence: evidence.Facts{1: evidence.Waived}}, want: all(free)},
		"--check failed":              {body: finished, given: run.Completion{HasAgent: true, HasPlanCheck: true, Attempts: checkFailed}, want: obstacles{run.FinalChecksDue, run.FinalChecksDue, free, free}},
		"--check failed, work left":   {body: finished + "  - ACTION: Two\n", given: run.Completion{HasAgent: true, HasPlanCheck: true, Attempts: checkFailed}, want: all(free)},
		"--check failed, and dropped": {body: finished, given: run.Completion{Attempts: checkFailed}, want: all(free)},
		"--check, and no attempt":     {body: finished, given: run.Completion{HasAgent: true, HasPlanCheck: true, Attempts: &attempt.History{}}, want: all(free)},
		"final checks are due":        {body: finished, given: run.Completion{HasAgent: true, Attempts: awaiting}, want: obstacles{run.FinalChecksDue, run.FinalChecksDue, free, free}},
		"a verified step lacks them":  {body: finished, given: unchecked(evidence.Seen), want: obstacles{run.FinalChecksDue, run.FinalChecksDue, run.FinalChecksDue, free}},
		"a claimed step lacks them":   {body: finished, given: unchecked(evidence.Unproven), want: all(free)},
		"the agent was dropped":       {body: finished, given: run.Completion{Attempts: awaiting}, want: all(free)},
		"an open box":                 {body: finished + box, want: obstacles{run.OpenBoxes, free, free, free}},
		"a box of more work":          {body: finished + moreWork, want: obstacles{run.OpenBoxes, run.OpenBoxes, run.OpenBoxes, free}},
	} {
		w := tree(t, c.body)
		completion := c.given
		completion.Plan = w.doc.Plan
		if c.run != "" {
			w.record.State = c.run
			completion.Run = w.record
		}
		if c.marked {
			changes, _, err := engine.Apply(w.doc.Plan, engine.Mark{ID: "1.1", Outcome: engine.Done})
			if err != nil {
				t.Fatal(err)
			}
			completion.Changes = changes
		}
		var got obstacles
		for i, by := range []run.Completer{run.Unasked, run.ByRun, run.ByMark, run.ByArchive} {
			completion.By = by
			got[i] = run.MayComplete(completion)
		}
		if got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestEveryObstacleButOpenBoxesKeepsAPlanOpen(t *testing.T) {
	for obstacle, want := range map[run.Obstacle]bool{
		run.NoObstacle: false, run.OpenBoxes: false,
		run.CommandUnderWay: true, run.CheckPending: true, run.FinalChecksDue: true,
	} {
		if obstacle.KeepsOpen() != want {
			t.Errorf("obstacle %d keeps it open: %t", obstacle, !want)
		}
	}
}

func TestARunWithoutAProcessEndsWithItsPlan(t *testing.T) {
	planOf := func(body string) *plan.Plan { return tree(t, body).doc.Plan }
	finished := planOf("  - ACTION: Think [SUCCESS]\n")
	abandoned := start(t, "Status: abandoned\n- AND: all\n  - ACTION: Think\n").doc.Plan
	for name, c := range map[string]struct {
		around run.IdleInput
		want   run.State // "" if it stays as it is
	}{
		"open":                 {run.IdleInput{Plan: planOf("  - ACTION: Think [SUCCESS]\n  - ACTION: More\n")}, ""},
		"completed":            {run.IdleInput{Plan: finished}, run.Completed},
		"ticked but unchecked": {run.IdleInput{Plan: finished, HasPendingCheck: true}, ""},
		"failed":               {run.IdleInput{Plan: planOf("  - ACTION: Think [FAILED]\n")}, run.Failed},
		"abandoned":            {run.IdleInput{Plan: abandoned}, run.Cancelled},
		"archived complete":    {run.IdleInput{Missing: run.MissingPlan{Archive: "a.md", Status: plan.StatusCompleted}}, run.Completed},
		"archived incomplete":  {run.IdleInput{Missing: run.MissingPlan{Archive: "a.md", Status: plan.StatusInProgress}}, run.Cancelled},
		"replaced":             {run.IdleInput{Missing: run.MissingPlan{Replaced: true}}, run.Cancelled},
		"deleted":              {run.IdleInput{Missing: run.MissingPlan{Lasting: true}}, run.Cancelled},
		"being saved":          {run.IdleInput{}, ""},
	} {
		for _, info := range []run.Info{{State: run.Waiting, Foreground: true}, {State: run.Stopped, Foreground: true}, {State: run.Stopped}} {
			for _, c.around.DaemonAlive = range []bool{false, true} {
				r := &run.Record{Info: info}
				var got run.State
				if transition, due := r.DueTransition(c.around); due {
					r.Apply(transition, run.Description{})
					got = r.State
				}
				if got != c.want || r.AwaitsItsPlan() != (c.want == "") {
					t.Errorf("%s: a %s run (foreground %t, daemon %t) is %q, want %q", name, info.State, info.Foreground, c.around.DaemonAlive, got, c.want)
				}
			}
		}
	}
}
