package engine_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// flakyWork works on a random tree whose commands fail at random, and keeps its own account of what is in place.
type flakyWork struct {
	*session
	random  *rand.Rand
	inPlace map[string]bool // by id: run, and not rolled back since
	ran     map[string]bool
	trace   []string
}

func (w *flakyWork) fail(format string, args ...any) {
	w.t.Helper()
	w.t.Fatalf("%s after %q\n%s", fmt.Sprintf(format, args...), w.trace, w.doc.Data)
}

func (w *flakyWork) markAtRandom(n *plan.Node, good, bad string, failsIn100 int) (succeeded bool) {
	succeeded = w.random.IntN(100) >= failsIn100
	outcome := bad
	if succeeded {
		outcome = good
	}
	w.trace = append(w.trace, n.ID+" "+outcome)
	w.mark(n.ID + " " + outcome)
	return succeeded
}

// step does what the plan needs next. It reports false if the plan has ended.
func (w *flakyWork) step() bool {
	switch pos := engine.Next(w.doc.Plan); {
	case pos.Need == engine.Completed || pos.Need == engine.Failed:
		return false
	case len(pos.Unconfirmed) > 0:
		w.fail("the rollback of %s is in doubt", pos.Unconfirmed[0].ID)
	case pos.Need == engine.RollBack:
		n := pos.Rollbacks[0]
		if !w.inPlace[n.ID] {
			w.fail("%s is rolled back with nothing in place", n.ID)
		}
		w.inPlace[n.ID] = !w.markAtRandom(n, "rolled-back", "rollback-failed", 3)
	case pos.Need == engine.Act:
		w.checkGroundIsClear(pos.Node)
		w.inPlace[pos.Node.ID] = !pos.Node.NeedsNoRollback()
		w.ran[pos.Node.ID] = true
		w.markAtRandom(pos.Node, "done", "failed flaky", 30)
	default:
		w.fail("stuck at %s", pos.Need)
	}
	return true
}

// checkGroundIsClear fails if an action is about to run on top of a rival alternative's work.
func (w *flakyWork) checkGroundIsClear(action *plan.Node) {
	for alt := action; alt != nil; alt = alt.Parent {
		if !alt.IsAlternative() {
			continue
		}
		for n := range alt.Parent.Walk {
			if w.inPlace[n.ID] && !n.IsWithin(alt) {
				w.fail("%s runs on top of %s", action.ID, n.ID)
			}
		}
	}
}

// retryAtRandom returns how many alternatives that set aside.
func (w *flakyWork) retryAtRandom() int {
	nodes := w.doc.Plan.Nodes
	id := nodes[w.random.IntN(len(nodes))].ID
	change, err := engine.RetryAt(w.doc.Plan, id)
	if err != nil {
		return 0
	}
	w.trace = append(w.trace, "retry "+id)
	w.write(change.Changes)
	if n := change.Reopened; n != nil && !w.doc.Plan.Find(n.ID).State.Open() {
		w.fail("%s is not open", n.ID)
	}
	return len(change.SetAside)
}

func (w *flakyWork) finish() {
	for steps := 0; w.step(); steps++ {
		if steps > 1000 {
			w.fail("the plan does not end")
		}
	}
	for n := range w.doc.Plan.Actions {
		if w.ran[n.ID] && n.State == plan.Pruned {
			w.fail("%s ran, and reads as pruned", n.ID)
		}
	}
}

func TestChangingCourseAtRandomUndoesEverythingOnceAndEnds(t *testing.T) {
	setAside := 0
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		root := randomSpec(random, "AND", 1, map[string]*spec{})
		w := flakyWork{session: tree(t, "\n"+root.markdown("", false)), random: random}
		w.inPlace = map[string]bool{}
		w.ran = map[string]bool{}
		w.trace = []string{fmt.Sprint("seed ", seed)}
		for range 60 {
			if random.IntN(4) > 0 && w.step() {
				continue
			}
			setAside += w.retryAtRandom()
			if random.IntN(10) == 0 {
				w.trace = append(w.trace, "retry")
				w.write(engine.Retry(w.doc.Plan).Changes)
			}
		}
		w.finish()
	}
	if setAside < 100 {
		t.Errorf("only %d alternatives were set aside", setAside)
	}
}
