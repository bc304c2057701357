package run_test

import (
	"slices"
	"testing"
	"time"

	"planwatchd/internal/base/proc/procid"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/run"
)

func in(state run.State) *run.Record { return &run.Record{Info: run.Info{State: state}} }

// This is the diagram in docs/architecture.md.
func TestTheStatesThatEachStateCanLeadTo(t *testing.T) {
	ownEndings := []run.State{run.Cancelled, run.Completed, run.Failed, run.Stopped, run.Waiting}
	for from, want := range map[run.State][]run.State{
		"":              {run.Queued},
		run.Queued:      {run.Cancelled, run.Completed, run.Failed, run.Held, run.Running},
		run.Running:     append([]run.State{run.Interrupted}, ownEndings...),
		run.Interrupted: ownEndings,
		run.Waiting:     {run.Cancelled, run.Completed, run.Failed, run.Held, run.Queued},
		run.Held:        {run.Cancelled, run.Completed, run.Failed},
		run.Stopped:     {run.Cancelled, run.Completed, run.Failed, run.Queued},
		run.Completed:   nil, run.Failed: nil, run.Cancelled: nil,
	} {
		var got []run.State
		for cause := run.Submitted; cause <= run.LeftChanges; cause++ {
			r := in(from)
			if r.Apply(run.Transition{Cause: cause}, run.Description{}) {
				got = append(got, r.State)
			} else if r.State != from {
				t.Errorf("cause %d was refused, but changed %s to %s", cause, from, r.State)
			}
		}
		slices.Sort(got)
		if got := slices.Compact(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("%q leads to %v, want %v", from, got, want)
		}
	}
}

func TestAWaitingRunInATerminalIsOver(t *testing.T) {
	r := in(run.Waiting)
	r.Foreground = true
	if r.Active() || r.Apply(run.Transition{Cause: run.Woken}, run.Description{}) {
		t.Errorf("got %+v", r)
	}
}

func TestReview(t *testing.T) {
	open := tree(t, "  - ACTION: Think\n").doc.Plan
	done := tree(t, "  - ACTION: Think [SUCCESS]\n").doc.Plan
	invalid := &plan.Plan{}
	invalid.Diagnostics.Error(1, plan.NoNodes, "", "")
	for name, c := range map[string]struct {
		around run.IdleInput
		want   run.Cause
	}{
		"nothing new":         {run.IdleInput{DaemonAlive: true, Plan: open}, 0},
		"marked":              {run.IdleInput{DaemonAlive: true, Plan: done}, run.Woken},
		"in mid-edit":         {run.IdleInput{DaemonAlive: true, Plan: invalid}, 0},
		"in mid-save":         {run.IdleInput{DaemonAlive: true}, 0},
		"deleted":             {run.IdleInput{DaemonAlive: true, Missing: run.MissingPlan{Lasting: true}}, run.PlanGone},
		"replaced":            {run.IdleInput{Missing: run.MissingPlan{Replaced: true}}, run.PlanReplaced},
		"archived":            {run.IdleInput{Missing: run.MissingPlan{Archive: "a", Status: plan.StatusCompleted}}, run.ArchivedComplete},
		"archived as failed":  {run.IdleInput{Missing: run.MissingPlan{Archive: "a", Status: plan.StatusFailed}}, run.ArchivedIncomplete},
		"the daemon has gone": {run.IdleInput{Plan: open}, run.DaemonGone},
		"done with no daemon": {run.IdleInput{Plan: done}, run.DoneElsewhere},
	} {
		r := in(run.Waiting)
		r.WaitsAt = engine.Next(open).Key()
		if got, due := r.DueTransition(c.around); due != (c.want != 0) || due && got.Cause != c.want {
			t.Errorf("%s: cause %d, %t", name, got.Cause, due)
		}
	}
}

func TestAdmit(t *testing.T) {
	for name, c := range map[string]struct {
		old              run.State
		key              plan.Key
		foreground       bool
		wantID, replaced int
	}{
		"joins a running run":      {run.Running, "P", false, 7, 0},
		"renews a held run":        {run.Held, "P", false, 7, 0},
		"ignores one that is over": {run.Failed, "P", false, 0, 0},
		"replaces another plan's":  {run.Waiting, "other", false, 0, 1},
		"takes over in a terminal": {run.Waiting, "P", true, 0, 1},
	} {
		old, submitted := in(c.old), in(run.Queued)
		old.ID, old.PlanKey = 7, c.key
		submitted.PlanKey, submitted.Foreground, submitted.Daemon = "P", c.foreground, procid.ID{PID: 2}
		p := tree(t, "  - ACTION: `true`\n").doc.Plan
		old.Approval, submitted.Approval = approval.Standing(p), approval.Standing(p)
		got, superseded := run.Admit(submitted, p, []*run.Record{old}, map[int]bool{7: true})
		if got.ID != c.wantID || got.Daemon.PID != 2 || len(superseded) != c.replaced {
			t.Errorf("%s: got %+v, superseding %d", name, got, len(superseded))
		}
	}
}

func TestWhichRunsAreNotifiedOnce(t *testing.T) {
	watched := time.Unix(100, 0)
	for name, c := range map[string]struct {
		run  run.Record
		want bool
	}{
		"waiting":                    {run.Record{Info: run.Info{State: run.Waiting}}, true},
		"completed":                  {run.Record{Info: run.Info{State: run.Completed}}, false},
		"its plan has the notice":    {run.Record{Info: run.Info{State: run.Failed}, PlanFailed: true}, false},
		"waiting in a terminal":      {run.Record{Info: run.Info{State: run.Waiting, Foreground: true, Updated: watched.Add(1)}}, false},
		"failed in a terminal":       {run.Record{Info: run.Info{State: run.Failed, Foreground: true, Updated: watched.Add(1)}}, true},
		"failed before the watching": {run.Record{Info: run.Info{State: run.Failed, Foreground: true}}, false},
	} {
		if got := c.run.NoteNotice(watched); got != c.want || c.run.NoteNotice(watched) {
			t.Errorf("%s: %t, or again", name, got)
		}
	}
}
