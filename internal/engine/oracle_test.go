package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"testing"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// spec is a random tree together with what each of its commands will do.
type spec struct {
	kind                 string
	name                 string
	score                float64
	children             []*spec
	fails, rollbackFails bool
	needsNoRollback      bool
}

func randomSpec(r *rand.Rand, kind string, depth int, actions map[string]*spec) *spec {
	s := &spec{kind: kind, score: float64(r.IntN(4)) / 4}
	if kind == "ACTION" {
		s.name = fmt.Sprint("a", len(actions))
		s.fails, s.rollbackFails, s.needsNoRollback = r.IntN(100) < 30, r.IntN(100) < 12, r.IntN(100) < 15
		actions[s.name] = s
		return s
	}
	for range 1 + r.IntN(3) {
		kinds := []string{"ACTION", "ACTION", "AND", "OR", "OR"}
		if depth == 4 {
			kinds = kinds[:1]
		}
		s.children = append(s.children, randomSpec(r, kinds[r.IntN(len(kinds))], depth+1, actions))
	}
	return s
}

func (s *spec) markdown(indent string, scored bool) string {
	line := indent + "- " + s.kind + ": " + s.name
	if s.kind != "ACTION" {
		line += "group"
	}
	if scored {
		line += fmt.Sprintf(" (score: %v)", s.score)
	}
	line += " [PENDING]\n"
	if s.needsNoRollback {
		line += indent + "  - Rollback: none\n"
	} else if s.kind == "ACTION" {
		line += indent + "  - Rollback: `undo`\n"
	}
	for _, c := range s.children {
		line += c.markdown(indent+"  ", s.kind == "OR")
	}
	return line
}

// oracle is the rules as one would write them with a call stack and no file.
type oracle struct {
	trace  []string
	dirty  []*spec // executed and not rolled back
	halted bool
}

func (o *oracle) run(s *spec) bool {
	if s.kind == "ACTION" {
		o.trace, o.dirty = append(o.trace, "run "+s.name), append(o.dirty, s)
		return !s.fails
	}
	if s.kind == "AND" || len(s.children) == 1 {
		return !slices.ContainsFunc(s.children, func(c *spec) bool { return !o.run(c) })
	}
	children := slices.Clone(s.children)
	sort.SliceStable(children, func(i, j int) bool { return children[i].score > children[j].score })
	for _, c := range children {
		mark := len(o.dirty)
		if o.run(c) {
			return true
		}
		for !o.halted && len(o.dirty) > mark {
			last := o.dirty[len(o.dirty)-1]
			o.dirty = o.dirty[:len(o.dirty)-1]
			if !last.needsNoRollback {
				o.trace, o.halted = append(o.trace, "undo "+last.name), last.rollbackFails
			}
		}
		if o.halted {
			break
		}
	}
	return false
}

type saver func(*plan.Plan, plan.Changes) *plan.Plan

// drive asks the engine what to do until the plan ends. save stands between every two marks.
func drive(t *testing.T, p *plan.Plan, actions map[string]*spec, save saver) (trace []string, end *plan.Plan) {
	apply := func(n *plan.Node, failed bool, good, bad engine.Outcome) {
		ev := engine.Mark{ID: n.ID, Outcome: good}
		if failed {
			ev.Outcome, ev.Reason = bad, "it failed"
		}
		changes, _, err := engine.Apply(p, ev)
		if err != nil {
			t.Fatalf("%+v: %v", ev, err)
		}
		p = save(p, changes)
	}
	for range 10_000 {
		switch pos := engine.Next(p); {
		case pos.Need == engine.Completed || pos.Need == engine.Failed:
			return trace, p
		case len(pos.Unconfirmed) > 0:
			t.Fatalf("doubtful cleanup of %s after %v", pos.Unconfirmed[0].ID, trace)
		case pos.Need == engine.RollBack:
			trace = append(trace, "undo "+pos.Rollbacks[0].Text)
			apply(pos.Rollbacks[0], actions[pos.Rollbacks[0].Text].rollbackFails, engine.RolledBack, engine.RollbackFailed)
		case pos.Need == engine.Act:
			trace = append(trace, "run "+pos.Node.Text)
			apply(pos.Node, false, engine.Started, "")
			apply(pos.Node, actions[pos.Node.Text].fails, engine.Done, engine.Fail)
		default:
			t.Fatalf("stuck at %s after %v", pos.Need, trace)
		}
	}
	t.Fatal("the plan never ended")
	return nil, nil
}

func TestEngineAgreesWithANaiveOracle(t *testing.T) {
	ends := map[string]int{}
	for seed := range uint64(1500) {
		actions := map[string]*spec{}
		root := randomSpec(rand.New(rand.NewPCG(seed, 0)), "AND", 0, actions)
		var o oracle
		succeeds := o.run(root)
		ends[fmt.Sprint(succeeds, o.halted)]++

		src := "\n" + root.markdown("", false)
		s := tree(t, src)
		reparsed := func(_ *plan.Plan, c plan.Changes) *plan.Plan { return s.write(c).doc.Plan }
		for _, save := range []saver{(*plan.Plan).With, reparsed} {
			trace, end := drive(t, s.doc.Plan, actions, save)
			if !slices.Equal(trace, o.trace) || (end.Status == plan.StatusCompleted) != succeeds {
				t.Fatalf("seed %d ended %s:\nengine %v\noracle %v%s", seed, end.Status, trace, o.trace, src)
			}
		}
		if !succeeds {
			checkRetryCompletes(t, s, actions, o.trace)
		}
	}
	if len(ends) != 3 || ends["true false"] < 100 || ends["false false"] < 100 || ends["false true"] < 50 {
		t.Errorf("the trees do not cover success, failure and halting: %v", ends)
	}
}

// checkRetryCompletes mends every command and reopens the plan. It must then
// complete without running a success twice unless it was rolled back in between.
func checkRetryCompletes(t *testing.T, s *session, actions map[string]*spec, before []string) {
	inEffect := map[string]bool{}
	for _, entry := range before {
		verb, name, _ := strings.Cut(entry, " ")
		inEffect[name] = verb == "run" && !actions[name].fails
	}
	for _, a := range actions {
		a.fails, a.rollbackFails = false, false
	}
	trace, end := drive(t, s.retry().doc.Plan, actions, func(_ *plan.Plan, c plan.Changes) *plan.Plan { return s.write(c).doc.Plan })
	for _, entry := range trace {
		verb, name, _ := strings.Cut(entry, " ")
		if verb == "run" && inEffect[name] {
			t.Fatalf("%s ran twice: %v, then %v\n%s", name, before, trace, s.doc.Data)
		}
		inEffect[name] = verb == "run"
	}
	if end.Status != plan.StatusCompleted {
		t.Fatalf("still %s: %v, then %v\n%s", end.Status, before, trace, s.doc.Data)
	}
}
