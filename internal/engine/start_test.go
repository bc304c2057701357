package engine_test

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// Random trees get random marks, in turn and out of it, and now and then a state that was set by hand.
func TestStartAndNextAfterAgreeWithApplyAndNext(t *testing.T) {
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 1))
		p := tree(t, "\n"+randomSpec(random, "AND", 0, map[string]*spec{}).markdown("", false)).doc.Plan
		if seed%20 == 0 {
			p = stepList(t, "P", "").doc.Plan
		}
		for range 25 {
			position := engine.Next(p)
			if position.Need == engine.Act {
				got, gotErr := position.Start()
				want, _, wantErr := engine.Apply(position.Plan, engine.Mark{ID: position.Node.ID, Outcome: engine.Started})
				if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(gotErr, wantErr) {
					t.Fatalf("seed %d: Start gives %+v, %v and Apply %+v, %v", seed, got, gotErr, want, wantErr)
				}
			}
			n := p.Nodes[random.IntN(len(p.Nodes))]
			if random.IntN(10) == 0 {
				state := p.Format.States[random.IntN(len(p.Format.States))]
				p = p.With(n.Change(func(c *plan.Condition) { c.State = state }))
				continue
			}
			if position.Node != nil && random.IntN(4) > 0 {
				n = position.Node
			}
			outcomes := append(engine.Outcomes(), engine.Done, engine.Done, engine.Done)
			p = checkNextAfter(t, p, engine.Mark{ID: n.ID, Outcome: outcomes[random.IntN(len(outcomes))]}, seed)
		}
	}
}

// checkNextAfter returns the plan with the mark, if that is accepted.
func checkNextAfter(t *testing.T, p *plan.Plan, mark engine.Mark, seed uint64) *plan.Plan {
	t.Helper()
	changes, _, wantErr := engine.Apply(p, mark)
	got, _, err := engine.NextAfter(p, mark)
	if !reflect.DeepEqual(err, wantErr) {
		t.Fatalf("seed %d, %+v: NextAfter fails with %v and Apply with %v", seed, mark, err, wantErr)
	}
	if err != nil {
		return p
	}
	after := p.With(changes)
	if want := engine.Next(after); got.Key() != want.Key() || !got.Plan.ChangesTo(want.Plan).IsEmpty() {
		t.Fatalf("seed %d, %+v: NextAfter is at %s and Next at %s, after %+v",
			seed, mark, got.Key(), want.Key(), got.Plan.ChangesTo(want.Plan))
	}
	return after
}
