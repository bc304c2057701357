package approval_test

import (
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/rules/approval"
)

const tree = `# AND/OR Plan: T
- AND: goal
  - ACTION: 'first' [SUCCESS]
    - Rollback: 'undo'
  - ACTION: Think it over
  - OR: ways
    - ACTION: 'fast' (score: 0.9)
      - Restore: 'a, b'
      - Timeout: 30s
      - Retries: 2
    - ACTION: make slow (score: 0.5)
  - ACTION: Check
    - Run: 'last'
    - Verify: make check
    - Rollback: ask whoever's on call
`

// edited parses the tree after replacing pairs of texts. An apostrophe stands for a backtick, except in "'s ".
func edited(t *testing.T, pairs ...string) *plan.Plan {
	t.Helper()
	source := tree
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(source, pair[0]) {
			t.Fatalf("no %q", pair[0])
		}
		source = strings.Replace(source, pair[0], pair[1], 1)
	}
	p := parse(t, plan.AndOrFile, source)
	p.Follow(parse(t, plan.AndOrFile, tree).Outline())
	return p
}

func parse(t *testing.T, path, source string) *plan.Plan {
	t.Helper()
	p := format.ParseFile(path, []byte(strings.NewReplacer("'s ", "'s ", "'", "`").Replace(source))).Plan
	if !p.Valid() {
		t.Fatal(p.Diagnostics)
	}
	return p
}

func propose(p *plan.Plan) approval.Proposal {
	return approval.Propose(p, func(program string) bool { return program == "make" })
}

// commands returns what an approval runs for the actions of a plan.
func commands(a approval.Approval, p *plan.Plan) (texts []string) {
	for n := range p.Actions {
		if command, allowed := a.Command(n, approval.Run); allowed {
			texts = append(texts, command)
		}
	}
	return texts
}

func TestProseKeepsAnApproval(t *testing.T) {
	g := propose(edited(t)).Approve(true)
	want := []string{"first", "fast", "make slow", "last"}
	for name, edit := range map[string][]string{
		"a status":                          {"[SUCCESS]", "[PENDING]"},
		"reworded labels":                   {"Think it over", "Ponder", "ways", "means", "Check", "Look"},
		"a reworded prose rollback":         {"on call", "awake"},
		"an action before all":              {"goal\n", "goal\n  - ACTION: Read\n    - Timeout: 1s\n"},
		"a group":                           {"goal\n", "goal\n  - OR: x\n    - ACTION: One (score: 0.5)\n    - ACTION: Two (score: 0.4)\n"},
		"an alternative":                    {"ways\n", "ways\n    - ACTION: By hand (score: 1.0)\n"},
		"a label that looks like a command": {"goal\n", "goal\n  - ACTION: make other\n"},
		"a label with a Verify's words":     {"goal\n", "goal\n  - ACTION: make check\n"},
	} {
		p := edited(t, edit...)
		if got := commands(g, p); !g.CoversCommands(p) || !slices.Equal(got, want) {
			t.Errorf("%s: covered is %t, with %q", name, g.CoversCommands(p), got)
		}
	}
}

func TestAProseStepKeepsAnApprovalThoughItRenumbers(t *testing.T) {
	const head = "---\nplan-id: p\ncreated: today\nstatus: in-progress\ncheckpoint: none\ntotal-steps: 3\n---\n"
	before := parse(t, "plans/p.md", head+"[ ] Step 1: 'a'\n[ ] Step 2: make b\n")
	after := parse(t, "plans/p.md", head+"[ ] Step 1: Think\n[ ] Step 2: 'a'\n[ ] Step 3: make b\n")
	g := propose(before).Approve(true)
	if !g.CoversCommands(after) || !slices.Equal(commands(g, after), []string{"a", "make b"}) {
		t.Errorf("got %q", commands(g, after))
	}
}

func TestAnyChangeToWorkVoidsAnApproval(t *testing.T) {
	g := propose(edited(t)).Approve(true)
	const first = "  - ACTION: 'first' [SUCCESS]\n    - Rollback: 'undo'\n"
	for name, edit := range map[string][]string{
		"a command":                   {"'last'", "'evil'"},
		"a rollback":                  {"'undo'", "'evil'"},
		"a bare Verify":               {"make check", "make evil"},
		"a bare Verify that is added": {"'undo'\n", "'undo'\n    - Verify: make more\n"},
		"a claim to need no rollback": {"ask whoever's on call", "none"},
		"an inferred label":           {"make slow", "make evil"},
		"a twin of an inferred label": {"Think it over", "make slow"},
		"a timeout":                   {"30s", "31s"},
		"retries":                     {"Retries: 2", "Retries: 3"},
		"a whole path for a list":     {"'a, b'", "a, b"},
		"the shell":                   {"Run: 'last'", "Run:\n      '''bash\n      last\n      '''"},
		"a score":                     {"0.9", "0.4"},
		"a kind":                      {"OR: ways", "AND: ways"},
		"the order":                   {first, "", "  - ACTION: Check", first + "  - ACTION: Check"},
		"the nesting":                 {first, "  - AND: x\n    - ACTION: 'first'\n      - Rollback: 'undo'\n"},
		"a Verify on the next action": {"    - Verify: make check\n", "  - ACTION: Then\n    - Verify: make check\n"},
		"the plan":                    {"Plan: T", "Plan: U"},
	} {
		if g.CoversCommands(edited(t, edit...)) {
			t.Errorf("%s is covered", name)
		}
	}
}

func TestAnApprovalIncludesOnlyNarrowerOnes(t *testing.T) {
	p := edited(t)
	proposal := propose(p)
	widening := []approval.Approval{approval.Standing(p), approval.Standing(p), proposal.Approve(false), proposal.Approve(true)}
	widening[0].NoRetries = true
	for i, a := range widening {
		for j, other := range widening {
			if a.IncludesCommands(other) != (i >= j) {
				t.Errorf("%d includes %d: %t", i, j, i < j)
			}
		}
		if !a.CoversCommands(p) || proposal.IsWhollyIn(a) != (i == 3) {
			t.Errorf("%d allows the wrong things", i)
		}
	}
	fast := p.Find("1.3.1")
	if widening[0].Retries(fast) != 0 || widening[1].Retries(fast) != 2 {
		t.Error("wrong retries")
	}
}

func TestAReviewHidesOnlyFinishedWorkThatIsUnchanged(t *testing.T) {
	approved := propose(edited(t)).Approve(true)
	const first = "  - ACTION: 'first' [SUCCESS]\n    - Rollback: 'undo'\n"
	for want, edit := range map[string][]string{
		"1.1 settled":                           {},
		"1.2 settled":                           {"goal\n", "goal\n  - ACTION: Read\n"},
		"":                                      {"[SUCCESS]", "[PENDING]"},
		"1.1 changed first":                     {"'undo'", "'evil'"},
		"1.1 settled, 1.2 new":                  {"Think it over", "'evil' [SUCCESS]"},
		"1.1 removed first":                     {first, ""},
		"1.1 settled, 1.3.1 changed fast":       {"Retries: 2", "Retries: 9"},
		"1.1 settled, 1.3.1 moved":              {"(score: 0.9)", "(score: 0.1) [SUCCESS]"},
		"1.4 moved":                             {first, "", "on call\n", "on call\n" + first},
		"1.1.1 moved":                           {first, "  - AND: x\n    - ACTION: 'first' [SUCCESS]\n      - Rollback: 'undo'\n"},
		"1.1 settled, 1.3.2 removed make slow":  {"make slow", "Go slow"},
		"1.1 settled, 1.4 changed last":         {"ask whoever's on call", "none"},
		"1.1 settled, 1.3.1 moved, 1.3.2 moved": {"OR: ways", "AND: ways"},
	} {
		if got := describe(propose(edited(t, edit...)).Review(&approved)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	finished := propose(edited(t, "(score: 0.5)", "(score: 0.5) [SUCCESS]"))
	if got := describe(finished.Review(new(finished.Approve(false)))); got != "1.1 settled, 1.3.2 declined" {
		t.Errorf("with a label that was never approved: %q", got)
	}
	if got := describe(finished.Review(nil)); got != "" {
		t.Errorf("with no approval: %q", got)
	}
}

func describe(entries []approval.Entry) string {
	var parts []string
	for _, e := range entries {
		switch {
		case e.Settled:
			parts = append(parts, e.Node+" settled")
		case len(e.Was.Items) > 0:
			parts = append(parts, e.Node+" "+string(e.Change)+" "+e.Was.Items[0].Text)
		case e.Change != approval.Unchanged:
			parts = append(parts, e.Node+" "+string(e.Change))
		}
	}
	return strings.Join(parts, ", ")
}

func BenchmarkCovers(b *testing.B) {
	source := "- AND: goal\n" + strings.Repeat("  - ACTION: `go build ./...`\n    - Verify: make check\n  - ACTION: Think\n", 500)
	p := format.ParseFile(plan.AndOrFile, []byte(source)).Plan
	g := propose(p).Approve(true)
	for b.Loop() {
		g.CoversCommands(p)
	}
}
