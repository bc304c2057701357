package format_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/plan/format/andor"
)

// Each sample and many random trees are worked through. Whenever Retag takes a step, its text must be
// that of a whole rewrite, and a whole parse of that must give the very same plan.
func TestRetaggingAgreesWithAWholeParse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	known := samples(t)
	var sources []string
	for _, name := range slices.Sorted(maps.Keys(known)) {
		sources = append(sources, known[name])
	}
	for range 600 {
		sources = append(sources, randomTree(random))
	}
	ways := slices.Sorted(maps.Keys(savings))
	retagged := 0
	for _, src := range sources {
		for _, stages := range []plan.Stages{both, keepSpelling} {
			doc := format.Parse(format.AndOr, savings[ways[random.IntN(len(ways))]](src))
			for step := 0; step < 12 && doc.Plan.Valid(); step++ {
				changes := randomProgress(random, doc.Plan)
				after, err := doc.Rewrite(changes, stages)
				if err != nil {
					break
				}
				if step > 0 && canRetag(doc, changes) {
					retagged++
					checkAgainstWholeParse(t, doc, after, changes, stages)
				}
				doc = after
			}
		}
	}
	if retagged < 1000 {
		t.Errorf("only %d steps took the short way", retagged)
	}
}

func canRetag(doc *format.Document, changes plan.Changes) bool {
	src, _, _ := text.Decode(doc.Data)
	_, ok := andor.Retag(src, doc.Plan, doc.Plan.With(changes), changes)
	return ok && !changes.IsEmpty()
}

func checkAgainstWholeParse(t *testing.T, doc, after *format.Document, changes plan.Changes, stages plan.Stages) {
	t.Helper()
	src, encoding, _ := text.Decode(doc.Data)
	if want := encoding.Encode(andor.Parse(src).Rewrite(changes, stages)); !bytes.Equal(after.Data, want) {
		t.Fatalf("%s\nbecame\n%s\nand not\n%s", doc.Data, after.Data, want)
	}
	whole := format.Parse(format.AndOr, after.Data)
	// A clone has no nil list of children.
	if !reflect.DeepEqual(after.Plan.Clone(), whole.Plan.Clone()) || !reflect.DeepEqual(after.Prose(), whole.Prose()) {
		t.Fatalf("a whole parse reads this differently:\n%s\n%+v\n%+v", after.Data, after.Plan, whole.Plan)
	}
}

// randomProgress mostly does what a run does. Otherwise it gives any node any state, as no rule would.
func randomProgress(random *rand.Rand, p *plan.Plan) plan.Changes {
	next := engine.Next(p).Node
	if next == nil || random.IntN(5) == 0 {
		states := p.Format.States
		return p.Nodes[random.IntN(len(p.Nodes))].Change(func(c *plan.Condition) {
			c.State = states[random.IntN(len(states))]
		})
	}
	outcomes := []engine.Outcome{engine.Started, engine.Started, engine.Done, engine.Done, engine.Done, engine.Fail}
	changes, _, _ := engine.Apply(p, engine.Mark{ID: next.ID, Outcome: outcomes[random.IntN(len(outcomes))]})
	return changes
}

// randomTree returns a plan whose labels and notes look like statuses, comments and other syntax.
func randomTree(random *rand.Rand) string {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	var b strings.Builder
	b.WriteString("# AND/OR Plan: random\n\nStatus: in_progress\n\n")
	var node func(kind string, depth int, score string)
	node = func(kind string, depth int, score string) {
		margin := strings.Repeat("  ", depth)
		label := pick("work", "work", "work", "`echo [PENDING]`", "a ` tick", "ship ✅", "é (done)", "a <!-- b", "**b**")
		state := pick("[PENDING]", "[PENDING]", "[PENDING]", "[PENDING]", "[IN_PROGRESS]", "[SUCCESS]", "[PENDING] — soon")
		fmt.Fprintf(&b, "%s- %s: %s%s %s\n", margin, kind, label, score, state)
		if kind == "ACTION" {
			under := pick("", "", "- Run: `true`", "- Reason: it is needed", "- [ ] a box", "- Verfy: `x`", "- Reason: Done: x")
			b.WriteString(margin + "  " + under + "\n")
			return
		}
		score = ""
		for i := range 1 + random.IntN(5) {
			if kind == "OR" {
				score = fmt.Sprintf(" (score: 0.%d)", 9-i)
			}
			if depth == 2 {
				node("ACTION", depth+1, score)
			} else {
				node(pick("ACTION", "ACTION", "ACTION", "AND", "OR"), depth+1, score)
			}
		}
	}
	node("AND", 0, "")
	return b.String() + pick("", "\n## Remaining\n\n- [ ] more\n")
}
