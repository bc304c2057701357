package format_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"

	"pgregory.net/rapid"
)

// anyMarker is written apart from the reader, so that the property does not take the reader's word for what one is.
var anyMarker = regexp.MustCompile(
	`\[(?i:status: )?[^\[\]\r\n]{0,12}\]|(?i:status|状态)[*:：]+ *[\pL_]+(?: Started)?|(?i:status)[*:]+ *✅`)

// addedStatus matches the line that a Cursor todo gains if it had no status.
var addedStatus = regexp.MustCompile(`(\r\n|\r|\n)[ \t]+status: \w+`)

func withoutMarkers(doc *format.Document) string {
	src, _, _ := text.Decode(doc.Data)
	return anyMarker.ReplaceAllString(addedStatus.ReplaceAllString(src, ""), "[]")
}

func markOther(doc *format.Document, n *plan.Node, state plan.State) (*format.Document, error) {
	return doc.Rewrite(n.Change(func(c *plan.Condition) { c.State = state }), plan.Stages{Spelling: true})
}

// wordsOf returns all that an approval of a run would cover.
func wordsOf(doc *format.Document) (words []string) {
	words = append(words, doc.Plan.ID)
	for _, passage := range doc.Prose() {
		words = append(words, passage.Heading, passage.Text)
	}
	for n := range doc.Plan.Actions {
		words = append(words, n.ID, n.Text, n.Body)
	}
	return words
}

func hasCommands(n *plan.Node) bool {
	return n.Run != plan.Command{} || n.Verify != plan.Command{} || n.Rollback != plan.Command{} || n.Restore != nil
}

func TestMarkingAnothersPlanChangesOnlyMarkers(t *testing.T) {
	var docs []*format.Document
	add := func(place format.Location, src string) {
		if name, isPlan := format.Detect(place.Path, []byte(src), true); isPlan {
			docs = append(docs, format.ParseAt(name, []byte(src), place))
		}
	}
	for _, s := range otherSamples(t) {
		for _, src := range waysToSave(s.src) {
			add(s.place, src)
		}
	}
	add(format.Location{Path: "PLAN.md"}, "# Caf\xe9\n- [ ] cr\xe8me\r\n  - [] br\xfbl\xe9e\r- [X] th\xe9")
	for _, trap := range traps {
		add(format.Location{Path: trap.path}, trap.src)
	}
	docs = slices.DeleteFunc(docs, func(doc *format.Document) bool { return !doc.Plan.Valid() })
	slices.SortFunc(docs, func(a, b *format.Document) int { return slices.Compare(a.Data, b.Data) })
	for i, first := range docs {
		for seed := range 3 {
			picks := rapid.SliceOfN(rapid.IntRange(0, 99), 12, 12).Example(3*i + seed)
			checkMarks(t, first, picks)
		}
	}
}

func checkMarks(t *testing.T, first *format.Document, picks []int) {
	t.Helper()
	doc := first
	states := first.Plan.Format.States
	_, encoding, _ := text.Decode(first.Data)
	for _, pick := range picks {
		steps := doc.Plan.Root().Children
		step := steps[pick/len(states)%len(steps)]
		state := states[pick%len(states)]
		after, err := markOther(doc, step, state)
		if err != nil {
			t.Fatalf("marking %s as %s: %v\n%s", step.ID, state, err, doc.Data)
		}
		src, _, _ := text.Decode(after.Data)
		if withoutMarkers(after) != withoutMarkers(first) || !slices.Equal(encoding.Encode(src), after.Data) {
			t.Fatalf("more than markers changed:\n%q\n%q", first.Data, after.Data)
		}
		if !slices.Equal(wordsOf(after), wordsOf(first)) {
			t.Fatalf("the words changed:\n%q\n%q", wordsOf(first), wordsOf(after))
		}
		for n := range after.Plan.Actions {
			want := doc.Plan.Nodes[n.Index].State
			if n.Index == step.Index {
				want = state
			}
			if n.State != want || hasCommands(n) {
				t.Fatalf("after marking %s as %s, %s is %s with %+v\n%s", step.ID, state, n.ID, n.State, n.Work, src)
			}
		}
		doc = after
	}
}

func TestMarksAreInTheToolsSpelling(t *testing.T) {
	const phase = "### Phase 1: A\n- [x] a\n- [ ] b\n- **Status:** in_progress (Ann)\n"
	const closed = "### Phase 1: A\n- [x] a\n- [x] b\n- **Status:** complete (Ann)\n"
	const todo = "---\r\ntodos:\r\n- id: a\r\n  content: A\r\n"
	for _, c := range []struct {
		path, src, id string
		state         plan.State
		want          string
	}{
		{speckitPath, "- [ ] T1 a", "T1", plan.Success, "- [X] T1 a"},
		{speckitPath, "- [x] T1 a", "T1", plan.InProgress, "- [ ] T1 a"},
		{openspecPath, "- [ ] 1.1 a", "1.1", plan.Skipped, "- [ ] 1.1 a"},
		{openspecPath, "- [ ] 1.1 a\n- [WIP] 1.2 b", "1.2", plan.Success, "- [ ] 1.1 a\n- [x] 1.2 b"},
		{kiroPath, "- [~] 1. a", "1", plan.InProgress, "- [-] 1. a"},
		{kiroPath, "- [~]* 1. a", "1", plan.Blocked, "- [~]* 1. a"},
		{kiroPath, "- [ ]\\* 1. a", "1", plan.Success, "- [x]\\* 1. a"},
		{
			kiroPath, "- [-] 1. a\n  - [ ] 1.1 b\n  - [ ]* 1.2 c", "1.1", plan.Success,
			"- [x] 1. a\n  - [x] 1.1 b\n  - [ ]* 1.2 c",
		},
		{kiroPath, "- [x] 1. a\n  - [x] 1.1 b", "1.1", plan.Pending, "- [ ] 1. a\n  - [ ] 1.1 b"},
		{kiroPath, "- [ ] 1. a\n  - [ ] 1.1 b\n  - [ ] 1.2 c", "1.1", plan.Success, "- [ ] 1. a\n  - [x] 1.1 b\n  - [ ] 1.2 c"},
		{"conductor/tracks/a/plan.md", "- [ ] Task: a", "1", plan.InProgress, "- [~] Task: a"},
		{
			trackPath, "- [x] Task: a 4be07d1\n  - [ ] b\n  - [ ] c", "2", plan.Pending,
			"- [ ] Task: a 4be07d1\n  - [x] b\n  - [ ] c",
		},
		{"task_plan.md", phase, "2", plan.Success, closed},
		{"task_plan.md", closed, "2", plan.Pending, phase},
		{"task_plan.md", "### Phase 1\nStatus: Not yet wired (Ann)", "1", plan.Success, "### Phase 1\nStatus: complete (Ann)"},
		{"task_plan.md", "### Phase 1 [status: pending]", "1", plan.Success, "### Phase 1 [status: complete]"},
		{kiroPath, "- [ ] 1. a\n- [ ] 1.1 b", "1.1", plan.Success, "- [x] 1. a\n- [x] 1.1 b"},
		{"task_plan.md", "- [pending] a", "1", plan.InProgress, "- [in_progress] a"},
		{
			"task_plan.md", "### Phase 1 [pending]\n- [ ] a\n**Status:** pending", "1", plan.Success,
			"### Phase 1 [complete]\n- [x] a\n**Status:** complete",
		},
		{cursorPath, todo + "---", "a", plan.Skipped, todo + "  status: cancelled\r\n---"},
		{cursorPath, todo + "  status: 'pending' # x\r\n---", "a", plan.Success, todo + "  status: 'completed' # x\r\n---"},
	} {
		name, _ := format.Detect(c.path, []byte(c.src), false)
		doc := format.ParseAt(name, []byte(c.src), format.Location{Path: c.path})
		after, err := markOther(doc, doc.Plan.Find(c.id), c.state)
		if err != nil {
			t.Errorf("%q: %v", c.src, err)
		} else if string(after.Data) != c.want {
			t.Errorf("%s as %s: got %q, want %q", c.id, c.state, after.Data, c.want)
		}
	}
}

func FuzzOthersPlans(f *testing.F) {
	for i, s := range otherSamples(f) {
		f.Add(s.place.Path, s.src, uint(i))
	}
	for i, trap := range traps {
		f.Add(trap.path, trap.src, uint(i))
	}
	f.Fuzz(func(t *testing.T, file, src string, pick uint) {
		name, _ := format.Detect(file, []byte(src), true)
		doc := format.ParseAt(name, []byte(src), format.Location{Path: file})
		if !doc.Plan.Format.MarkersOnly || !doc.Plan.Valid() {
			return
		}
		steps := doc.Plan.Root().Children
		ids := map[string]bool{"": true}
		for _, n := range steps {
			if ids[n.ID] || hasCommands(n) {
				t.Fatalf("step %q repeats an id or has a command", n.ID)
			}
			ids[n.ID] = true
		}
		states := doc.Plan.Format.States
		step := steps[pick/uint(len(states))%uint(len(steps))]
		after, err := markOther(doc, step, states[pick%uint(len(states))])
		if err != nil {
			return // a refusal is safe
		}
		checkChangedLines(t, doc, after, step)
	})
}

var (
	lineWithEnding = regexp.MustCompile(`[^\r\n]*(?:\r\n|\r|\n|$)`)
	markerSpelling = regexp.MustCompile(`[ xX~-]|pending|in_progress|completed|complete|cancelled`)
)

// checkChangedLines fails unless each line is as it was, or has one part replaced by a marker.
func checkChangedLines(t *testing.T, doc, after *format.Document, step *plan.Node) {
	t.Helper()
	lines := func(doc *format.Document) []string {
		src, _, _ := text.Decode(doc.Data)
		if doc.Plan.Format.Name == "cursor" {
			src = addedStatus.ReplaceAllString(src, "")
		}
		return lineWithEnding.FindAllString(src, -1)
	}
	before, now := lines(doc), lines(after)
	if len(before) != len(now) && doc.Plan.Format.Name != "cursor" {
		t.Fatalf("marking %s changed the lines: %q", step.ID, after.Data)
	}
	for i := 0; i < len(now) && len(before) == len(now); i++ {
		explains := func(at []int) bool {
			return strings.HasPrefix(before[i], now[i][:at[0]]) && strings.HasSuffix(before[i], now[i][at[1]:])
		}
		if before[i] != now[i] && !slices.ContainsFunc(markerSpelling.FindAllStringIndex(now[i], -1), explains) {
			t.Fatalf("marking %s made %q of %q", step.ID, now[i], before[i])
		}
	}
}
