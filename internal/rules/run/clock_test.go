package run_test

import (
	"testing"
	"time"

	"planwatchd/internal/rules/run"
)

func TestTheLatestRunWhateverTheClockSays(t *testing.T) {
	noon := time.Date(2026, 3, 11, 12, 0, 0, 0, time.UTC)
	first := &run.Record{Info: run.Info{ID: 1, Created: noon}}
	first.NoteSubmitted(nil, noon, time.Hour)
	second := &run.Record{Info: run.Info{ID: 2, Created: noon.Add(-time.Hour)}}
	second.NoteSubmitted([]*run.Record{first}, second.Created, 2*time.Hour)
	if !second.IsLaterThan(first) || first.IsLaterThan(second) {
		t.Error("a step back has changed the order")
	}
	first.NoteSubmitted([]*run.Record{first, second}, noon.Add(-2*time.Hour), 3*time.Hour)
	if !first.IsLaterThan(second) {
		t.Error("a run that is enqueued again is not the latest")
	}
}

func TestTheCapOnTimeIgnoresStepsOfTheClock(t *testing.T) {
	noon := time.Date(2026, 3, 11, 12, 0, 0, 0, time.UTC)
	for _, step := range []time.Duration{0, -24 * time.Hour, 24 * time.Hour} {
		r := recordWithMaxTime(time.Hour)
		r.NoteSubmitted(nil, noon, time.Minute)
		now := noon.Add(10*time.Minute + step)
		r.FollowClock(now, 11*time.Minute)
		if left := r.Deadline().Sub(now); left != 50*time.Minute {
			t.Errorf("after a step of %s, %s is left", step, left)
		}
	}
}
