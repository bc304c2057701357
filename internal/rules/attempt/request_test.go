package attempt

import (
	"testing"
	"time"
)

func TestARequestKeepsTheGuardAndOnlyTheCapsThatStand(t *testing.T) {
	for name, c := range map[string]struct{ last, command, want string }{
		"a first request":    {"", "run", `"" 0s`},
		"after a run":        {"run", "run", `"make test" 0s`},
		"after approve":      {"approve", "run", `"make test" 1h0m0s`},
		"approve, once more": {"approve", "approve", `"make test" 0s`},
		"with its own":       {"approve", "run --check= --max-time=1m", `"" 1m0s`},
	} {
		if got := printTerms(c.last, c.command); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestCapsStandForOneAgentAndMaxCostNeedsReportedMoney(t *testing.T) {
	for _, c := range []struct {
		agent   string
		maxTime time.Duration
		maxCost float64
		want    string
	}{
		{"claude", 0, 0, "1h0m0s $5 stand=true"},
		{"claude", 0, 2, "1h0m0s $2 stand=true"},
		{"codex", 0, 0, "0s $0 stand=false"},
		{"mine", time.Minute, 0, "1m0s $0 stand=false"},
		{"codex", 0, 2, "refused"},
		{"gemini", 0, 2, "refused"},
		{"mine", 0, 2, "refused"},
	} {
		if got := printCaps(c.agent, c.maxTime, c.maxCost); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
