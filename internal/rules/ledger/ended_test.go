package ledger_test

import (
	"fmt"
	"testing"
	"time"

	"planwatchd/internal/plan"
	"planwatchd/internal/rules/ledger"
)

func TestWhatExpiresOfEndedPlans(t *testing.T) {
	const day, gib = 24 * time.Hour, 1 << 30
	ended := func(key plan.Key, ago time.Duration, bytes, snapshotBytes int64) ledger.Ending {
		return ledger.Ending{Key: key, Time: epoch.Add(-ago), Bytes: bytes, SnapshotBytes: snapshotBytes}
	}
	r := newRoot()
	r.edit(todo) // its key is A
	for want, endings := range map[string]ledger.Endings{
		"2 {[] []}":  {ended("x", 0, 1, 1), ended("y", 30*day, 1, 1)},
		"2 {[] [y]}": {ended("x", 0, 1, 1), ended("y", 31*day, 1, 1)},
		"2 {[] [z]}": {ended("x", 0, 1, 9*gib), ended("z", day, 1, 1)},
		"1 {[y] []}": {ended("x", 0, gib, 0), ended("y", day, 1, 0)},
		"3 {[] []}":  {ended("x", 0, gib, 0), ended("A", 99*day, gib, gib), ended("x", 99*day, gib, gib)},
	} {
		kept, expired := endings.Expire(r.Ledger, epoch)
		if got := fmt.Sprint(len(kept), " ", expired); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if _, again := kept.Expire(r.Ledger, epoch); len(again.Folders)+len(again.Snapshots) > 0 {
			t.Errorf("%s: %v expires twice", want, again)
		}
	}
}
