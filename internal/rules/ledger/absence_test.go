package ledger_test

import (
	"testing"
	"time"

	"planwatchd/internal/rules/ledger"
)

func TestAnAbsenceCountsOnlyTimeThatSurelyPassed(t *testing.T) {
	const day = 24 * time.Hour
	var a ledger.Absence
	for _, look := range []struct {
		boot            string
		elapsed, lasted time.Duration
	}{
		{"first", 90 * day, 0},
		{"first", 100 * day, 10 * day},
		{"first", 100 * day, 10 * day},
		{"second", 2 * day, 12 * day},
		{"second", 20*day - time.Second, 30*day - time.Second},
		{"second", 20 * day, 30 * day},
	} {
		a = a.StillMissing(ledger.Uptime{Boot: look.boot, Elapsed: look.elapsed})
		if a.Lasted != look.lasted || a.IsFinal() != (look.lasted == 30*day) {
			t.Fatalf("after %+v: lasted %v, final %t", look, a.Lasted, a.IsFinal())
		}
	}
}
