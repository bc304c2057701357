package format_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
)

const inTwo = "- AND: In two\n  - ACTION: First half\n    Use the small table.\n  - ACTION: Second half\n    - Verify: `true`\n"

// ticked lets a test write backticks as apostrophes.
func ticked(s string) string { return strings.ReplaceAll(s, "'", "`") }

func tree(t *testing.T, nodes string) *format.Document {
	return valid(t, []byte("# AND/OR Plan: T\nStatus: in_progress\n\n"+ticked(nodes)))
}

// graft expects a proposal to be taken, and checks all that Graft promises.
func graft(t *testing.T, doc *format.Document, action *plan.Node, proposal string) *format.Document {
	t.Helper()
	after, problems := doc.Graft(action, proposal)
	if len(problems) > 0 {
		t.Fatalf("at %s: %q\n%s\n%s", action.ID, problems, doc.Data, proposal)
	}
	or := after.Plan.Nodes[action.Index]
	if or.Kind != plan.Or || len(or.Children) != 2 || or.Ranked()[0] != or.Children[0] || or.Score != action.Score {
		t.Fatalf("%s is no OR of itself and the subtree:\n%s", action.ID, after.Data)
	}
	if moved := or.Children[0]; moved.Text != action.Text || moved.Body != action.Body || moved.Reason != action.Reason {
		t.Errorf("%+v %+v has become %+v %+v:\n%s", action, action.Work, moved, moved.Work, after.Data)
	}
	added := slices.Collect(or.Children[1].Walk)
	last := added[len(added)-1]
	isSame := last.Verify == action.Verify && last.Timeout == action.Timeout && last.Retries == action.Retries
	if action.Verify.Declared() && (!isSame || last.NoRecheck != action.NoRecheck) {
		t.Errorf("the last action lacks the check of %s:\n%s", action.ID, after.Data)
	}
	words := func(d *format.Document) (texts []string) {
		for _, passage := range d.Prose() {
			texts = append(texts, passage.Heading+passage.Text)
		}
		return texts
	}
	if !slices.Equal(words(doc), words(after)) {
		t.Errorf("the prose %q has become %q", words(doc), words(after))
	}
	return after
}

func TestEveryOpenActionOfTheCorpusTakesASubtree(t *testing.T) {
	for _, path := range corpus(t) {
		src := string(read(t, path))
		for action := range valid(t, []byte(src)).Plan.Actions {
			if !strings.HasPrefix(filepath.Base(path), "andor") || !action.State.Open() {
				continue
			}
			t.Run(filepath.Base(path)+"/"+action.ID, func(t *testing.T) {
				plain := graft(t, valid(t, []byte(src)), action, inTwo)
				for name, save := range savings {
					doc := valid(t, save(src))
					if got := graft(t, doc, doc.Plan.Nodes[action.Index], inTwo); string(got.Data) != string(save(string(plain.Data))) {
						t.Errorf("%s was not kept:\n%q", name, got.Data)
					}
				}
			})
		}
	}
}

func TestAGraftedPlanReadsWell(t *testing.T) {
	doc := tree(t, "- AND: Go [PENDING]\n  - ACTION: Big [PENDING]\n    All of it.\n    - Verify: 'make'\n  - ACTION: Last [PENDING]\n")
	want := tree(t, `- AND: Go [PENDING]
  - OR: Big [PENDING]
    - ACTION: Big (score: 0.9) [PENDING]
      All of it.
      - Verify: 'make'
    - AND: In two (score: 0.5) [PENDING]
      - ACTION: First half [PENDING]
        Use the small table.
      - ACTION: Second half [PENDING]
        - Verify: 'make'
  - ACTION: Last [PENDING]
`)
	if got := graft(t, doc, doc.Plan.Find("1.1"), inTwo); string(got.Data) != string(want.Data) {
		t.Errorf("got:\n%s", got.Data)
	}
}

var graftedStyles = map[string]string{
	"tabs":             "- AND: Go\n\t- ACTION: Big\n\t\t- Verify: 'make'\n\t- ACTION: Last\n",
	"four spaces":      "* AND: Go\n    * ACTION: Big\n        * Verify: 'make'\n    * ACTION: Last\n",
	"numbered":         "1. AND: Go\n   1. ACTION: Big\n      - Verify: 'make'\n   2. ACTION: Last\n",
	"two digits":       "1. AND: Go\n    10) ACTION: Big\n        - Verify: 'make'\n    11) ACTION: Last\n",
	"a drawn tree":     "AND: Go\n├── ACTION: Big\n│   │   Verify: 'make'\n└── ACTION: Last\n",
	"headings":         "## AND: Go [PENDING]\n### ACTION: Big [PENDING]\nWords.\n- Verify: 'make'\n### ACTION: Last [PENDING]\n",
	"a quoted detail":  "- AND: Go\n  - ACTION: Big\n    > Verify: 'make'\n    > Words.\n",
	"no bullets":       "AND: Go\n  ACTION: Big\n    Verify: 'make'\n  ACTION: Last\n",
	"no last line end": "- AND: Go\n  - ACTION: Big\n    - Verify: 'make'",
	"blank lines":      "- AND: Go\n\n  - ACTION: Big\n\n    One.\n\n    Two.\n\n    - Verify: 'make'\n\n  - ACTION: Last\n\n## Notes\n\nWords.\n",
	"a fenced check":   "- AND: Go\n  - ACTION: Big\n    - Verify:\n      '''bash\n      cat <<E\n        in\n\n      E\n      make\n      '''\n  - ACTION: Last\n",
	"a fence in tabs":  "- AND: Go\n\t- ACTION: Big\n\t\t- Verify:\n\t\t  '''\n\t\t  a\n\t\t  \tb\n\t\t  '''\n",
	"a fenced body":    "- AND: Go\n  - ACTION: Big\n    '''go\n    func f() {\n    \treturn\n    }\n    '''\n    - Verify: 'make'\n",
	"backticks":        "- AND: Go\n  - ACTION: Big\n    - Verify: '' test 'date' = \"$x\" ''\n",
	"a bare check":     "- AND: Go\n  - ACTION: Big\n    - Verify: go test ./...\n",
	"a remark":         "- AND: Go\n  - ACTION: Big\n    - Verify: 'make' (takes a while)\n",
	"every detail":     "- AND: Go\n  - ACTION: Big\n    - Run: 'a'\n    - Verify: 'b'\n    - Rollback: 'c'\n    - Restore: ., x\n    - Timeout: 90s\n    - Retries: 2\n    - Recheck: no\n    - Files: f\n",
	"a command":        "- AND: Go\n  - ACTION: 'make all'\n",
	"an alternative":   "- AND: Go\n  - OR: Ways\n    - ACTION: Big (score: 0.25)\n    - ACTION: Other (score: 0.7)\n",
	"side by side":     "- AND: Go\n  - Parallel: yes\n  - ACTION: Big\n  - ACTION: Other\n",
}

func TestPlansAsPeopleWriteThemTakeASubtree(t *testing.T) {
	for name, nodes := range graftedStyles {
		t.Run(name, func(t *testing.T) {
			doc := tree(t, nodes)
			graft(t, doc, slices.Collect(doc.Plan.Actions)[0], inTwo)
		})
	}
}

func TestAProposalCannotDropOrSoftenTheCheck(t *testing.T) {
	doc := tree(t, "- AND: Go\n  - ACTION: Big\n    - Verify: 'make'\n")
	for _, details := range []string{
		"", "Verify: none", "Verify: 'true'", "Verify: 'make || true'", "Verify: looks fine", "**Verify:** 'true'",
		"Retries: 5", "Timeout: 2h", "Verify:\n    '''\n    true\n    '''",
	} {
		after := graft(t, doc, doc.Plan.Find("1.1"), "- ACTION: Other\n  - "+ticked(details))
		if strings.Contains(string(after.Data), "true") {
			t.Errorf("%q is left in:\n%s", details, after.Data)
		}
	}
}

func TestProposalsThatAreRefused(t *testing.T) {
	doc := tree(t, "- AND: Go\n  - ACTION: Big\n    - Verify: 'make'\n")
	deep := "- AND: Top\n"
	for level := 1; level < plan.MaxSubtreeDepth; level++ {
		deep += strings.Repeat("  ", level) + "- AND: Deeper\n"
	}
	deep += strings.Repeat("  ", plan.MaxSubtreeDepth) + "- ACTION: Deepest\n  - ACTION: Last\n"
	for proposal, want := range map[string]string{
		" \n":                      "does not end with a subtree",
		"Just do it in two parts.": "line 1",
		"- AND: Empty":             "line 1",
		"- ACTION: A [NEARLY]":     "line 1",
		"- ACTION: A\n- ACTION: B": "exactly one top node",
		"- ACTION: Big":            "give it its own",
		"- ACTION: A [SUCCESS]":    "must be [PENDING]",
		"- OR: W\n  - ACTION: A (score: 0.5)\n  - ACTION: B (score: 0.4)":                    "last child is an ACTION",
		"- AND: T\n  - OR: W\n    - ACTION: A (score: 0.5)\n    - ACTION: B (score: 0.4)":    "last child is an ACTION",
		"- AND: T\n  - OR: W\n    - ACTION: A\n    - ACTION: B\n  - ACTION: Last":            "score",
		"- AND: T\n  - Parallel: yes\n  - ACTION: A\n  - ACTION: B":                          "no Parallel:",
		"- ACTION: A\n  - Recheck: no":                                                       "or Recheck:",
		"- AND: T\n" + strings.Repeat("  - ACTION: A\n", plan.MaxSubtreeNodes):               "nodes",
		"- ACTION: A\n" + strings.Repeat("  Many words.\n", plan.MaxSubtreeBytes/len("  M")): "longer than",
		deep: "levels",
	} {
		after, problems := doc.Graft(doc.Plan.Find("1.1"), proposal)
		if after != nil || !strings.Contains(strings.Join(problems, "\n"), want) {
			t.Errorf("%.80q: got %q, want %q", proposal, problems, want)
		}
	}
}

func TestRandomProposalsAreGraftedRightlyOrRefused(t *testing.T) {
	lines := strings.Split(ticked("- ACTION: A|- ACTION: 'ls'|- ACTION: 二 (score: 0.3) [PENDING]|- AND: G|Words.|- Verify: 'x'|"+
		"- Run: 'y'|- Rollback: none|- Files: a, b|- Timeout: 1m|- Agent: none|- Notes: n|'''|<!--|-->|# Title|Status: completed|"+
		"> - ACTION: Q|---||\t- ACTION: Tab"), "|")
	var styles []string
	for _, nodes := range graftedStyles {
		styles = append(styles, nodes)
	}
	slices.Sort(styles)
	taken := 0
	for seed := range uint64(150) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 24))
			doc := tree(t, styles[random.IntN(len(styles))])
			for range 3 { // later ones may go inside earlier ones
				proposal := fmt.Sprintf("- AND: Top\n  - ACTION: First of %d\n", taken)
				for range random.IntN(6) {
					proposal += strings.Repeat("  ", 1+random.IntN(2)) + lines[random.IntN(len(lines))] + "\n"
				}
				actions := slices.Collect(doc.Plan.Actions)
				action := actions[random.IntN(len(actions))]
				if _, problems := doc.Graft(action, proposal); len(problems) == 0 {
					doc = graft(t, doc, action, proposal)
					taken++
				}
			}
		})
	}
	if taken < 150 {
		t.Errorf("only %d proposals were taken", taken)
	}
}

func TestTheProposalIsTheLastFenceThatIsNoEcho(t *testing.T) {
	for answer, want := range map[string]string{
		"'''\nold\n'''\nBetter:\n'''markdown\nnew\n'''\nDone.":       "new",
		"''''\n- a\n  '''\n  b\n  '''\n''''":                         "- a\n  '''\n  b\n  '''",
		"'''\nexample\n'''\nplanwatchd reads the last fenced block.": "",
		"No fence.": "",
	} {
		if got := format.LastFence(ticked(answer)); got != ticked(want) {
			t.Errorf("%q: got %q", answer, got)
		}
	}
}
