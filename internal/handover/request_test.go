package handover

import (
	"testing"
	"time"

	"planwatchd/internal/agent/headless"
)

func TestARequestKeepsTheGuardAndOnlyTheCapsThatStand(t *testing.T) {
	program := headless.Program{Name: "mine"}
	byRun := Approval{Terms: Terms{Program: program, Guard: "make test", Caps: Caps{MaxTime: time.Hour}}}
	byApprove := byRun
	byApprove.CapsStand = true
	for name, c := range map[string]struct {
		request Request
		last    *Approval
		guard   string
		maxTime time.Duration
	}{
		"a first request":    {Request{}, nil, "", 0},
		"after a run":        {Request{}, &byRun, "make test", 0},
		"after approve":      {Request{}, &byApprove, "make test", time.Hour},
		"approve, once more": {Request{CapsStand: true}, &byApprove, "make test", 0},
		"with its own":       {Request{Guard: new(""), Caps: Caps{MaxTime: time.Minute}}, &byApprove, "", time.Minute},
	} {
		if got, _, err := c.request.Terms(program, c.last); err != nil || got.Guard != c.guard || got.MaxTime != c.maxTime {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}
