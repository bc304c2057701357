package run_test

import (
	"testing"
	"time"

	"planwatchd/internal/rules/run"
)

func TestEveryEndingOfARunWithAnAgentReachesOnNoticeOnce(t *testing.T) {
	watched := time.Unix(100, 0)
	endings := []run.State{run.Completed, run.Failed, run.Cancelled, run.Waiting, run.Stopped, run.Interrupted}
	for _, state := range endings {
		for _, foreground := range []bool{false, true} {
			r := run.Record{Info: run.Info{State: state, Agent: "mine", Foreground: foreground, Updated: watched.Add(1)}}
			r.PlanFailed = state == run.Failed
			byDaemon := r.NoteNotice(watched) && !r.SendsOwnNotice()
			if byDaemon == r.SendsOwnNotice() || r.NoteNotice(watched) {
				t.Errorf("%s, in a terminal %t: by the daemon %t, by itself %t", state, foreground, byDaemon, r.SendsOwnNotice())
			}
		}
	}
}

func TestARunWithAnAgentThatStopsAgainIsNotifiedAgain(t *testing.T) {
	r := run.Record{Info: run.Info{State: run.Queued, Agent: "mine"}}
	for round := range 2 {
		r.Apply(run.Transition{Cause: run.Started}, run.Description{})
		if r.NoteNotice(time.Time{}) {
			t.Error("notified while it runs")
		}
		r.Apply(run.Transition{Cause: run.ApprovalVoid}, run.Description{})
		if !r.NoteNotice(time.Time{}) {
			t.Errorf("stop %d is not notified", round+1)
		}
		r.Apply(run.Transition{Cause: run.Reapproved}, run.Description{})
	}
}

func TestARunReportsOnlyTheFailureThatItSaw(t *testing.T) {
	ended := time.Unix(100, 0)
	r := run.Record{Info: run.Info{State: run.Failed, Agent: "mine", Updated: ended}, PlanFailed: true}
	if !r.ReportsFailure(ended.Add(-time.Second)) || r.ReportsFailure(ended.Add(time.Second)) {
		t.Error("a failure belongs to the run only if the plan was saved before the run ended")
	}
}
