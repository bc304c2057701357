package ledger_test

import (
	"testing"
	"time"

	"planwatchd/internal/rules/ledger"
)

func TestTimersFromTheFutureRestart(t *testing.T) {
	now := time.Date(2026, 3, 11, 12, 0, 0, 0, time.UTC)
	past := now.Add(-time.Hour)
	future := now.Add(time.Hour)
	l := ledger.Ledger{Plans: map[string]*ledger.Record{
		"old": {ChangedAt: past},
		"new": {ChangedAt: future, GoneAt: future},
	}}
	l.FollowClock(now)
	if r := l.Plans["old"]; !r.ChangedAt.Equal(past) || !r.GoneAt.IsZero() {
		t.Errorf("got %+v", r)
	}
	if r := l.Plans["new"]; !r.ChangedAt.Equal(now) || !r.GoneAt.Equal(now) {
		t.Errorf("got %+v", r)
	}
}
