package timeline_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"planwatchd/internal/agent"
	"planwatchd/internal/agent/headless"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/timeline"
)

func TestTheEntryForEachEdit(t *testing.T) {
	source := func(status, action string) string {
		return "Status: " + status + "\n- AND: r\n  - ACTION: a " + action + "\n  - ACTION: b\n"
	}
	const failed = "[FAILED]\n    - Cleanup: "
	for _, c := range []struct{ before, after, want string }{
		{source("in_progress", ""), source("in_progress", "[IN_PROGRESS]"), "edit 1.1 started"},
		{source("in_progress", ""), source("in_progress", "[PRUNED]"), "edit 1.1 pruned"},
		{source("in_progress", "[SUCCESS]"), source("in_progress", ""), "edit 1.1 reopened"},
		{source("in_progress", failed+"running"), source("in_progress", failed+"done"), "edit 1.1 rolled back"},
		{source("in_progress", failed+"running"), source("in_progress", failed+"failed"), "edit 1.1 rollback failed"},
		{source("in_progress", ""), source("abandoned", ""), "edit abandoned"},
		{source("in_progress", "[FAILED]"), source("failed", "[FAILED]"), "edit failed"},
		{source("abandoned", ""), source("in_progress", ""), "edit reopened"},
	} {
		s := begin(t, c.before)
		s.edit(c.after)
		s.expect(c.want)
	}
}

func TestWhichEntriesSayWhatAnAgentUsed(t *testing.T) {
	type used struct {
		tokens   int64
		attempts int
	}
	for _, c := range []struct {
		node string // "" for the plan
		what timeline.What
		want used
	}{
		{"1.1", timeline.Started, used{}},
		{"1.1", timeline.AttemptFailed, used{tokens: 10}},
		{"1.1", timeline.Done, used{10, 2}},
		{"1.1", timeline.Failed, used{10, 2}},
		{"1.2", timeline.Done, used{}},
		{"", timeline.Completed, used{tokens: 30}},
	} {
		s := begin(t, two)
		history := &attempt.History{Spend: headless.Spend{Tokens: 30}, Steps: []attempt.Step{
			{Action: s.plan.Find("1.1").Key, Attempts: 2, Spend: headless.Spend{Tokens: 10}},
		}}
		s.stored = append(s.stored, timeline.Event(s.plan.Find(c.node), c.what, "", timeline.Cause{Time: s.now, Attempts: history})...)
		e := s.log().Entries[1]
		if got := (used{e.Spend.Tokens, e.Attempts}); got != c.want {
			t.Errorf("%q %s: got %+v, want %+v", c.node, c.what, got, c.want)
		}
	}
}

func TestAPublicEntryAlwaysHasANodeAndAnEvent(t *testing.T) {
	data, err := json.Marshal(begin(t, two).log().Public())
	if err != nil || !strings.Contains(string(data), `"node":""`) || !strings.Contains(string(data), `"event":"first seen"`) {
		t.Errorf("got %s and %v", data, err)
	}
	if new(timeline.Log).Public() == nil {
		t.Error("an empty log would be null in JSON")
	}
}

func TestACallerIsASessionOnlyIfItHasAnID(t *testing.T) {
	if got := timeline.Caller(ledger.Session{Agent: agent.Claude}); got != (timeline.Who{Kind: timeline.Shell}) {
		t.Errorf("without an id: %+v", got)
	}
	want := timeline.Who{Kind: timeline.Session, Session: "s", Agent: agent.Claude}
	if got := timeline.Caller(ledger.Session{ID: "s", Agent: agent.Claude}); got != want {
		t.Errorf("with an id: %+v", got)
	}
}

func TestAFilesTimeIsBelievedOnlyInThePast(t *testing.T) {
	now := time.Unix(1e9, 0)
	earlier := now.Add(-time.Hour)
	for saved, want := range map[time.Time]time.Time{{}: now, now.Add(time.Hour): now, earlier: earlier} {
		if got := timeline.ByEdit(saved, now).Time; !got.Equal(want) {
			t.Errorf("saved at %s: got %s, want %s", saved, got, want)
		}
	}
}
