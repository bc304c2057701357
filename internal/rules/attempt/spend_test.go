package attempt

import (
	"testing"

	"planwatchd/internal/agent/headless"
)

func TestAKilledTurnIsCountedOnceAtThePriceOfAnother(t *testing.T) {
	killed := headless.Spend{Tokens: 512, Unpriced: 512}
	whole := headless.Turn{Spend: headless.Spend{USD: 2, Tokens: 1024}}
	begun := &History{Steps: []Step{{Action: 1, Phase: Working}}}
	for name, got := range map[string]*History{
		"the run is killed later": begun.After(1, whole).Spending(1, killed).AfterKill().AfterKill(),
		"the run is killed first": begun.Spending(1, killed).AfterKill().Spending(1, killed).After(1, whole).AfterKill(),
		"only the agent is":       begun.After(1, whole).After(1, headless.Turn{Spend: killed}),
	} {
		if want := (headless.Spend{USD: 3, Tokens: 1536}); got.Spend != want || got.Steps[0].Spend != want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
