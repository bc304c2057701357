package format_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
)

// keepSpelling is what mark and run use with "normalize: false".
var keepSpelling = plan.Stages{Consequences: true}

var outcomes = []engine.Outcome{engine.Started, engine.Done, engine.Fail}

// nodeMarks give a line, as the first child of an OR, and what each of the outcomes makes of it.
// The parts between bars are the line as written, then started, done and failed.
var nodeMarks = []string{
	"* action – a (70 %) [{PENDING|IN_PROGRESS|SUCCESS|FAILED}]  ",
	"1) ACTION: a (0.7) **[{todo|in progress|done|failed}]** took a while",
	"- ACTION: a (0.7) `[{Not Started|In Progress|Done|Failed}]`",
	"- ACTION: a (0.7) ({pending|in progress|done|failed})",
	"- ACTION: a (0.7) (status: {todo|in progress|done|failed})",
	"- ACTION: a (0.7) — {pending|in progress|done|failed}",
	"- ACTION: a (0.7) {⏳|🔄|✅|❌}",
	"- ACTION: a (0.7) {⬜ pending|🔄 in progress|✅ done|❌ failed} — soon",
	"- ACTION: a (0.7) [{⏳ PENDING|🔄 IN_PROGRESS|✅ SUCCESS|❌ FAILED}]",
	"- ACTION: a (0.7) [{PENDING|IN_PROGRESS|SUCCESS|FAILED}: still pending ⏳ review]",
	"- ACTION: a (0.7) [{ |~|x|FAILED}]",
	"- ACTION: a (0.7) \\[{PENDING|IN_PROGRESS|SUCCESS|FAILED}\\]",
	"- ACTION：a（评分：０．５）【{待办|IN_PROGRESS|SUCCESS|FAILED}】",
	"- ACTION: a (0.7) {TODO|IN_PROGRESS|[SUCCESS]|[FAILED]}",
	"- **ACTION: a (0.7) [{todo|in progress|done|failed}]**",
	"- ~~ACTION: a~~ (0.7) [{todo|in progress|done|failed}]",
	"- ACTION: [{todo|in progress|done|failed}] a (0.7)",
	"- ACTION: `echo [PENDING]` (0.7) [{PENDING|IN_PROGRESS|SUCCESS|FAILED}]",
	// Before the label.
	"- [{ |~|x|FAILED}] ACTION: a (0.7)",
	"- {⏳|🔄|✅|❌} 🎯 ACTION: a (0.7)",
	"- ACTION [{PENDING|IN_PROGRESS|SUCCESS|FAILED}]: a (0.7)",
	// Several that agree.
	"- [{ |~|x| }] ACTION: a (0.7) [{PENDING|IN_PROGRESS|SUCCESS|FAILED}]",
	"- [{ |~|x| }] ACTION: a (0.7) **[{todo|IN_PROGRESS|SUCCESS|failed}]**",
	"- [{ |~|x| }] ACTION: a (0.7) {(pending)|[IN_PROGRESS]|[SUCCESS]|(failed)}",
	"- {⏳|🔄|✅|❌} ACTION: a (0.7) {⏳|🔄|✅|❌} [{PENDING|IN_PROGRESS|SUCCESS|FAILED}] {⏳|🔄|✅|❌} soon",
	"- ACTION: a (0.7) [{PENDING|IN_PROGRESS|SUCCESS|FAILED}] ({pending|in progress|done|failed})",
	"- ACTION: a (0.7) [{PENDING|IN_PROGRESS|SUCCESS|FAILED}] — as said [{PENDING|IN_PROGRESS|SUCCESS|FAILED}]",
	"- ACTION: a (0.7) [{PENDING|IN_PROGRESS|SUCCESS|FAILED}] — pending review",
	// None.
	"+ action: a (0.7){| [IN_PROGRESS]| [SUCCESS]| [FAILED]}  ",
	"- **ACTION: a** (0.7){| [IN_PROGRESS]| [SUCCESS]| [FAILED]} <!-- later -->",
	// A tag after this label would swallow its last character.
	"- {||[SUCCESS] |}ACTION: (score: 0.7) Show ✅{ [PENDING]| [IN_PROGRESS]|| [FAILED]}",
}

// stepMarks are the same for the only step of a list. A step that fails is blocked.
var stepMarks = []string{
	"- [{ |~|x|!}] Write tests",
	"7. [{|~|x|!}] Write **tests** <!-- [ ] -->",
	"- [{ |~|x|!}] 2. Write tests",
	"* **[{ |~|x|!}] step 1** — a  ",
	"`[{ |~|x|!}]` STEP 1/1. a",
	"\\[{ |~|x|!}\\] Step 1: a",
	"［{ |~|x|!}］ 第1步：a",
	"[{ |~|x|!}] Adım 1 - a",
	"[{TODO|IN_PROGRESS|SUCCESS|BLOCKED}] Step 1: a",
	"**[{todo|in progress|done|blocked}]** Step 1: a",
	"### Step 1 [{ |~|x|!}]: a",
	"### Step 1: [{ |~|x|!}] a",
	"### **Step 1: a [{ |~|x|!}]**",
	"- {⬜|🔄|✅|⛔} a",
	"- Step 1: a {⏳|🔄|✅|⛔}",
	"- [{ |~|x|!}] {⏳|🔄|✅|⛔} Step 1: a — {⏳ pending|🔄 in progress|✅ done|⛔ blocked} <!-- ⏳ -->",
	"- {⏳|🔄|✅|⛔} Step 1: a [{ |~|x|!}]",
	"- [{ |~|x|!}] Step 1: Show ⏳ while loading",
	"- [{ |~|x|!}] Step 1: a — ⏳ waiting for ops",
	"- [{ |~|x|!}] Step 1: Render [ ]",
}

var variants = regexp.MustCompile(`\{.*?\}`)

// variant picks the nth part of each {a|b|c} in a pattern.
func variant(pattern string, n int) string {
	return variants.ReplaceAllStringFunc(pattern, func(parts string) string {
		return strings.Split(strings.Trim(parts, "{}"), "|")[n]
	})
}

func marked(t *testing.T, doc *format.Document, id string, outcome engine.Outcome) *format.Document {
	t.Helper()
	mark := engine.Mark{ID: id, Outcome: outcome, Reason: "why"}
	if outcome == engine.Done {
		mark.Reason = "" // a note would add a line
	}
	changes, _, err := engine.Apply(doc.Plan, mark)
	if err != nil {
		t.Fatal(err)
	}
	after, err := doc.Rewrite(changes, keepSpelling)
	if err != nil {
		t.Fatalf("%s: %v\n%s", outcome, err, doc.Data)
	}
	return after
}

func linesOf(doc *format.Document) []string {
	src, _, _ := text.Decode(doc.Data)
	return strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(src), "\n")
}

func TestAMarkerKeepsItsStyle(t *testing.T) {
	check := func(pattern string, inPlan func(line string) string) {
		t.Run(variant(pattern, 0), func(t *testing.T) {
			doc := valid(t, []byte(inPlan(variant(pattern, 0))))
			n := engine.Next(doc.Plan).Node
			for i, outcome := range outcomes {
				got := strings.TrimPrefix(linesOf(marked(t, doc, n.ID, outcome))[n.Line-1], "    ")
				if want := variant(pattern, i+1); got != want {
					t.Errorf("%s:\n got %q\nwant %q", outcome, got, want)
				}
			}
		})
	}
	for _, pattern := range nodeMarks {
		check(pattern, alternative)
	}
	for _, pattern := range stepMarks {
		check(pattern, func(line string) string { return steps(line + "\n") })
	}
}

func TestThePlansStatusKeepsItsStyle(t *testing.T) {
	const tree = "\n- AND: r\n  - ACTION: a\n"
	list := func(line string) string {
		return strings.Replace(steps("- [ ] a\n"), "status: in-progress", line, 1)
	}
	// The parts are the plan as written, then in progress, completed and abandoned.
	for _, pattern := range []string{
		"**Status:** {Draft|In Progress|Completed|Abandoned} (day 2)" + tree,
		"Generated: today | status: `{draft|in_progress|completed|abandoned}`" + tree,
		"- Status: **{⏳ TODO|🔄 IN_PROGRESS|✅ COMPLETED|⏩ ABANDONED}**" + tree,
		"Status: [{ready|in_progress|completed|abandoned}] {⏳|🔄|✅|⏩} — soon" + tree,
		"Status: {⏳|🔄|✅|abandoned}" + tree,
		list(`Status: "{📋 Draft|📋 In Progress|📋 Completed|📋 Abandoned} (day 2)" # for now`),
		list("status: {⏳ todo|🔄 in-progress|✅ completed|⏩ abandoned}"),
	} {
		doc := valid(t, []byte(variant(pattern, 0)))
		for i, status := range []plan.Status{plan.StatusInProgress, plan.StatusCompleted, plan.StatusAbandoned} {
			if status == plan.StatusCompleted {
				doc = valid(t, []byte(strings.NewReplacer("ACTION: a", "ACTION: a [x]", "[ ] a", "[x] a", "steps: 2", "steps: 1").Replace(string(doc.Data))))
			}
			after, err := doc.Rewrite(doc.Plan.ChangeHeader(func(h *plan.Header) { h.Status = status }), plan.Stages{})
			if err != nil {
				t.Fatalf("%s: %v\n%s", status, err, doc.Data)
			}
			at := doc.Plan.StatusLine - 1
			if got, want := linesOf(after)[at], strings.Split(variant(pattern, i+1), "\n")[at]; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

func TestASingleChildORFollowsItsChildWithoutCollapsing(t *testing.T) {
	const pattern = header + "* and: r ({pending|done})\n\t* or: o ({todo|done})\n\t\t* or: p\n\t\t\t* action: a ({pending|done})\n"
	want := strings.Replace(variant(pattern, 1), "in_progress", "completed", 1)
	if got := marked(t, valid(t, []byte(variant(pattern, 0))), "1.1", engine.Done).Data; string(got) != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestALineIsRespelledOnlyWhereNoMarkerWouldDo(t *testing.T) {
	// Here "[~]" would close the emphasis.
	doc := marked(t, valid(t, []byte(steps("- ~Step 1 - a [ ]~\n"))), "1", engine.Started)
	if got := linesOf(doc)[9]; got != "- [~] Step 1: a" {
		t.Errorf("got %q", got)
	}
}

// samples returns every valid plan that the tests know, by name.
func samples(t testing.TB) map[string]string {
	all := map[string]string{}
	for _, path := range corpus(t) {
		all[filepath.Base(path)] = string(read(t, path))
	}
	for _, c := range alternativeSpellings {
		all[c[0]] = alternative(c[0])
	}
	for name, src := range treeLayouts {
		all["tree, "+name] = src
	}
	for name, src := range stepLayouts {
		all["list, "+name] = src
	}
	for _, pattern := range nodeMarks {
		all[pattern] = alternative(variant(pattern, 0))
	}
	for _, pattern := range stepMarks {
		all[pattern] = steps(variant(pattern, 0) + "\n")
	}
	return all
}

// Each mark is followed by the others and by a retry, so that what we write is marked again too.
func TestEverySampleCanBeMarkedWithoutRespelling(t *testing.T) {
	var explore func(t *testing.T, doc *format.Document, depth int)
	explore = func(t *testing.T, doc *format.Document, depth int) {
		for _, changes := range possibleChanges(doc.Plan) {
			after, err := doc.Rewrite(changes, keepSpelling)
			if err != nil {
				t.Fatalf("%v\n%+v\n%s", err, changes, doc.Data)
			}
			if problem := respelled(doc, after); problem != "" {
				t.Fatalf("%s\n%s\nbecame\n%s", problem, doc.Data, after.Data)
			}
			if depth > 1 && after != doc {
				explore(t, after, depth-1)
			}
		}
	}
	for name, src := range samples(t) {
		t.Run(name, func(t *testing.T) {
			explore(t, valid(t, []byte(src)), 2)
			explore(t, valid(t, savings["utf-16le"](src)), 1)
		})
	}
}

// possibleChanges returns those of a retry, and of each outcome that the engine accepts for each action.
func possibleChanges(p *plan.Plan) []plan.Changes {
	all := []plan.Changes{engine.Retry(p).Changes}
	for n := range p.Actions {
		for _, outcome := range engine.Outcomes() {
			if changes, _, err := engine.Apply(p, engine.Mark{ID: n.ID, Outcome: outcome, Reason: "why"}); err == nil {
				all = append(all, changes)
			}
		}
	}
	return all
}

var (
	// markerBytes matches all that a status may be made of, and the spaces around it.
	markerBytes = regexp.MustCompile(`(?i)[][()~x!\s\x{a0}\x{fe0f}⏳⬜🔄✅✔❌✂⛔⏩-]|(in|not|to)[\\ _-]*(progress|started|do)|` +
		`pending|success|done|failed|pruned|blocked|skipped|completed|draft|wip|待办|完成`)
	// consequence matches the lines that a mark may add, change or delete.
	consequence = regexp.MustCompile(`(?i)^[^\pL]*(reason|notes|cleanup|checkpoint|total[ _-]steps|current|completed([ _-]steps)?|in[ _-]progress|blocked|skipped|next[ _-]action)\**:`)
)

// respelled describes the first difference between two versions that is neither in a marker nor a consequence.
func respelled(before, after *format.Document) string {
	old := slices.DeleteFunc(linesOf(before), consequence.MatchString)
	now := slices.DeleteFunc(linesOf(after), consequence.MatchString)
	if len(now) == len(old)+1 && before.Plan.Status != after.Plan.Status {
		now = slices.DeleteFunc(now, func(line string) bool { return line == "Status: "+string(after.Plan.Status) })
	}
	if len(old) != len(now) {
		return "lines were added or deleted"
	}
	mayChange := changedLines(before, after)
	for i, line := range old {
		if line == now[i] {
			continue
		}
		sameMargin := len(line)-len(strings.TrimLeft(line, " \t")) == len(now[i])-len(strings.TrimLeft(now[i], " \t"))
		if !mayChange[line] || !sameMargin || markerBytes.ReplaceAllString(line, "") != markerBytes.ReplaceAllString(now[i], "") {
			return fmt.Sprintf("%q became %q", line, now[i])
		}
	}
	return ""
}

// changedLines returns the lines of before that hold a status which is different in after.
func changedLines(before, after *format.Document) map[string]bool {
	lines := linesOf(before)
	changed := map[string]bool{lines[before.Plan.StatusLine-1]: before.Plan.Status != after.Plan.Status}
	for i, n := range before.Plan.Nodes {
		if n.Line > 0 && n.State != after.Plan.Nodes[i].State {
			changed[lines[n.Line-1]] = true
		}
	}
	return changed
}
