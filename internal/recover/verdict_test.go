package recovery

import (
	"testing"
	"time"

	"planwatchd/internal/plan"
)

func TestJudge(t *testing.T) {
	const working, long = plan.StatusInProgress, 24 * time.Hour
	for name, c := range map[string]struct {
		Activity
		want Verdict
	}{
		"a quiet owner is not a dead one": {Activity{Status: working, Owner: Alive, Idle: long}, Active},
		"a dead owner, however recent":    {Activity{Status: working, Owner: Gone}, Stale},
		"a run outlives the owner":        {Activity{Status: working, Owner: Gone, Running: true}, Active},
		"no owner, changed just now":      {Activity{Status: working}, Unowned},
		"no owner, unchanged for long":    {Activity{Status: working, Idle: long}, Stale},
		"a draft never goes stale":        {Activity{Status: plan.StatusDraft, Owner: Gone, Idle: long}, Resting},
	} {
		if got := Judge(c.Activity, time.Hour); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}
