package format_test

import (
	"fmt"
	"strings"
	"testing"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
)

const header = "# AND/OR Plan: T\nGenerated: 2026-01-01\nStatus: in_progress\n\n## Tree\n\n" // the tree begins on line 7

// alternativeSpellings map a line, as the first child of an OR, to its canonical form.
var alternativeSpellings = [][2]string{
	{"- action: a (score: 0.9) [done]", "a (score: 0.9) [SUCCESS]"},
	{"• Action – a (Score: 0,7) [In Progress]", "a (score: 0.7) [IN_PROGRESS]"},
	{"1) ACTION: a (70 %) [todo]", "a (score: 0.7) [PENDING]"},
	{"b. ACTION: a (score: 9/10) (failed)", "a (score: 0.9) [FAILED]"},
	{"-ACTION:a (score:.5)[PENDING]", "a (score: 0.5) [PENDING]"},
	{"- [ACTION] a (confidence: 0.5) — pending", "a (score: 0.5) [PENDING]"},
	{"- ACTION a (score: 0.5) → DONE", "a (score: 0.5) [SUCCESS]"},
	{"- `ACTION`: `make` (score: 0.5) `[PENDING]`", "`make` (score: 0.5) [PENDING]"},
	{"- ACTION: `make` *(score: 0.5)* _[PENDING]_", "`make` (score: 0.5) [PENDING]"},
	{"- **ACTION: a (score: 0.5) [FAILED]**", "a (score: 0.5) [FAILED]"},
	{"- ~~ACTION: a~~ (score: 0.5) [SKIPPED]", "~~a~~ (score: 0.5) [PRUNED]"},
	{"- [x] ACTION: a (score: 0.5)", "a (score: 0.5) [SUCCESS]"},
	{"- [ ] ACTION: a (score: 0.5) [FAILED]", "a (score: 0.5) [FAILED]"},
	{"- ✅ ACTION: a (score: 0.5) [SUCCESS]", "a (score: 0.5) [SUCCESS]"},
	{"- 🎯 ACTION: a (score: 0.5) ✅ [SUCCESS] ✅", "a (score: 0.5) [SUCCESS]"},
	{"- ACTION: a (score: 0.5) [✅ SUCCESS]", "a (score: 0.5) [SUCCESS]"},
	{"- ACTION: a (score: 0.5) ❌ failed — no compiler", "a (score: 0.5) [FAILED] — no compiler"},
	{"- ACTION: a (score: 0.5) ✔️", "a (score: 0.5) [SUCCESS]"},
	{"- ACTION：a（评分：０．５）【完成】", "a (score: 0.5) [SUCCESS]"},
	{"- ACTION: a (score: 0.5) \\[IN\\_PROGRESS\\]", "a (score: 0.5) [IN_PROGRESS]"},
	{"- ACTION:\u00a0a\u00a0(score:\u00a00.5)\u00a0[PENDING]", "a (score: 0.5) [PENDING]"},
	{"- ACTION: a (score: 0.5, fastest) [PENDING]", "a (score: 0.5) [PENDING] — fastest"},
	{"- ACTION: a (score: 0.5) — well known [PENDING]", "a (score: 0.5) [PENDING] — well known"},
	{"- ACTION: a - score: 0.5 [PENDING]", "a (score: 0.5) [PENDING]"},
	{"- ACTION: a (score: 0.5) [SUCCESS] took 3 min", "a (score: 0.5) [SUCCESS] took 3 min"},
	{"- ACTION: a (score: 0.5) (status: done)", "a (score: 0.5) [SUCCESS]"},
	{"- ACTION: a (score: 0.5) <!-- later -->", "a (score: 0.5) [PENDING] <!-- later -->"},
	{"- ACTION: a (score: 0.5)", "a (score: 0.5) [PENDING]"},
	{"- ACTION: a (score: 0.5) [DONE ✅]", "a (score: 0.5) [SUCCESS]"},
	{"- ACTION: a (score: 0.5) [SUCCESS on 2nd try]", "a (score: 0.5) [SUCCESS] — on 2nd try"},
	{"- ACTION: a (score: 0.5) [FAILED → rolled back]", "a (score: 0.5) [FAILED] — rolled back"},
	{"- ACTION: [PENDING] a (score: 0.5)", "a (score: 0.5) [PENDING]"},
	{"- ACTION: (score: 0.5) a [PENDING]", "a (score: 0.5) [PENDING]"},
	{"- ACTION 2: a (score: 0.5) **DONE**", "a (score: 0.5) [SUCCESS]"},
	{"- ACTION: a (score: 0.5) | FAILED", "a (score: 0.5) [FAILED]"},
	{"- ACTION: a (score: 0.5) IN_PROGRESS", "a (score: 0.5) [IN_PROGRESS]"},
	{"- ACTION: a (score: 0.5) [done] after two tries", "a (score: 0.5) [SUCCESS] after two tries"},
	// What only looks like syntax is text.
	{"- ACTION: `echo (score: 0.1) [SUCCESS]` (score: 0.5)", "`echo (score: 0.1) [SUCCESS]` (score: 0.5) [PENDING]"},
	{`- ACTION: grep "a [SUCCESS] (score: 1)" log (score: 0.5)`, `grep "a [SUCCESS] (score: 1)" log (score: 0.5) [PENDING]`},
	{"- ACTION: echo [FAILED] > log (score: 0.5) [PENDING]", "echo [FAILED] > log (score: 0.5) [PENDING]"},
	{"- ACTION: echo [ok] (score: 0.5) [PENDING]", "echo [ok] (score: 0.5) [PENDING]"},
	{"- ACTION: (score: 0.5) Handle 404 (error)", "Handle 404 (error) (score: 0.5) [PENDING]"},
	{"- [ ] ACTION: (score: 0.5) Show a toast (done)", "Show a toast (done) (score: 0.5) [PENDING]"},
	{"- ACTION: A badge for [SUCCESS] runs (score: 0.5)", "A badge for [SUCCESS] runs (score: 0.5) [PENDING]"},
	{"- ACTION: echo DONE (score: 0.5)", "echo DONE (score: 0.5) [PENDING]"},
	{"- ACTION: Show ✅ on success (score: 0.5)", "Show ✅ on success (score: 0.5) [PENDING]"},
	{"- ACTION: Use v2 (1.5) (score: 0.5) [PENDING]", "Use v2 (1.5) (score: 0.5) [PENDING]"},
	{"- ACTION: Raise the score by 5 (score: 0.5) [PENDING]", "Raise the score by 5 (score: 0.5) [PENDING]"},
	{"- ACTION: tar xf - (score: 0.5) [PENDING]", "tar xf - (score: 0.5) [PENDING]"},
	{"- ACTION: Fix the '90s bug (score: 0.5) [FAILED] — it's worse", "Fix the '90s bug (score: 0.5) [FAILED] — it's worse"},
}

func alternative(line string) string {
	return header + "- AND: T [PENDING]\n  - OR: O [PENDING]\n    " + line + "\n    - ACTION: z (score: 0.1) [PENDING]\n"
}

func TestNodeSpellings(t *testing.T) {
	for _, c := range alternativeSpellings {
		t.Run(c[0], func(t *testing.T) {
			doc := valid(t, []byte(alternative(c[0])))
			after, err := doc.Rewrite(plan.Changes{}, spelling)
			if err != nil {
				t.Fatal(err)
			}
			if got := strings.Split(string(after.Data), "\n")[8]; got != "    - ACTION: "+c[1] {
				t.Errorf("got %q\nwant %q", got, "    - ACTION: "+c[1])
			}
		})
	}
}

func outline(p *plan.Plan) string {
	var parts []string
	for _, n := range p.Nodes {
		parts = append(parts, n.ID+"="+n.Text)
	}
	return strings.Join(parts, " ")
}

// treeLayouts all hold the same tree.
var treeLayouts = map[string]string{
	"four spaces":     header + "- AND: r\n    - AND: g\n        - ACTION: a\n    - ACTION: b\n",
	"one space":       header + "- AND: r\n - AND: g\n  - ACTION: a\n - ACTION: b\n",
	"ragged":          header + "- AND: r\n  - AND: g\n      - ACTION: a\n   - ACTION: b\n",
	"no bullets":      header + "AND: r\n  AND: g\n    ACTION: a\n  ACTION: b\n",
	"outline numbers": header + "1. AND: r\n1.1 AND: g\n1.1.1 ACTION: a\n1.2. ACTION: b\n",
	"ascii drawing":   header + "AND: r\n|-- AND: g\n|   `-- ACTION: a\n`-- ACTION: b\n",
	"headings":        header + "### AND: r\n#### AND: g\n- ACTION: a\n#### ACTION: b\n",
	"no header":       "- AND: r\n  - AND: g\n    - ACTION: a\n  - ACTION: b\n",
	"pasted whole":    "```markdown\n" + header + "- AND: r\n  - AND: g\n    - ACTION: a\n  - ACTION: b\n```\n",
	"sub-headings":    header + "- AND: r\n  - AND: g\n    - ACTION: a\n\n### Phase 2: the old audit log\n\n  - ACTION: b\n",
	"legend first": header + "- AND: all must succeed\n- OR: one must\n- ACTION: a leaf\n\n" +
		"- AND: r [PENDING]\n  - AND: g\n    - ACTION: a\n  - ACTION: b\n",
	"example first": "For example:\n\n- AND: x [PENDING]\n  - ACTION: y [PENDING]\n\nThe plan:\n\n" +
		"- AND: r\n  - AND: g\n    - ACTION: a\n  - ACTION: b\n",
	"old draft after": header + "- AND: r\n  - AND: g\n    - ACTION: a\n  - ACTION: b\n\n## Old draft\n\n- AND: x [PENDING]\n  - ACTION: y [PENDING]\n",
	"remarks": header + "- AND: r\n  - AND: g\n    - ACTION: a\n      - [ ] a sub-checklist\n      - Or: ask first\n" +
		"      > - ACTION: quoted [PENDING]\n  <!--\n  - ACTION: commented [PENDING]\n  -->\n  - ACTION: b\n\nAND then we ship.\n",
	"single-child OR": header + "- AND: r\n  - OR: o\n    - AND: g\n      - ACTION: a\n  - ACTION: b\n",
}

func TestTreeLayouts(t *testing.T) {
	const want = "1=r 1.1=g 1.1.1=a 1.2=b"
	for name, src := range treeLayouts {
		t.Run(name, func(t *testing.T) {
			doc := valid(t, []byte(src))
			after := normalize(t, doc)
			if got := outline(doc.Plan); got != want || outline(after.Plan) != want {
				t.Errorf("read as %s, then as %s", got, outline(after.Plan))
			}
			if !strings.Contains(string(after.Data), "- AND: r [PENDING]\n  - AND: g [PENDING]\n    - ACTION: a [PENDING]\n") {
				t.Errorf("not canonical:\n%s", after.Data)
			}
		})
	}
}

type refusal struct {
	name, src string
	line      int
	code      plan.Code
}

func checkRefusals(t *testing.T, kind plan.FormatName, cases []refusal) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			ds := format.Parse(kind, []byte(c.src)).Plan.Diagnostics
			got, _ := ds.FirstError()
			if got.Line != c.line || got.Code != c.code || got.Hint.String() == "" || len(got.Message) > 200 || len(ds) > plan.MaxDiagnostics {
				t.Errorf("got %+v, want %s on line %d", ds, c.code, c.line)
			}
		})
	}
}

func TestUnclearTreesAreRefused(t *testing.T) {
	const root = header + "- AND: r [PENDING]\n  - ACTION: a [SUCCESS]\n"
	var deep strings.Builder
	for depth := range 70 {
		deep.WriteString(strings.Repeat("  ", depth) + "- AND: g [PENDING]\n")
	}
	checkRefusals(t, format.AndOr, []refusal{
		{"empty file", "", 1, plan.NoNodes},
		{"empty group", root + "  - OR: o [PENDING]\n", 9, plan.EmptyGroup},
		{"action with children", root + "    - ACTION: b [PENDING]\n", 9, plan.ActionHasChild},
		{"second root", root + "- ACTION: b [PENDING]\n", 9, plan.SecondRoot},
		{"second root without bullet or status", root + "ACTION: b\n", 9, plan.SecondRoot},
		{"no type", root + "  - Write the docs [PENDING]\n", 9, plan.UnclearLine},
		{"checkbox for a node", root + "  - [ ] Write the docs\n", 9, plan.UnclearLine},
		{"misspelt type", root + "  - ACTON: b\n", 9, plan.UnclearLine},
		{"two statuses", root + "  - ACTION: b [PENDING] → [SUCCESS]\n", 9, plan.UnclearLine},
		{"box against tag", root + "  - [x] ACTION: b [PENDING]\n", 9, plan.UnclearLine},
		{"blocked node", root + "  - ACTION: b [BLOCKED]\n", 9, plan.UnknownStatus},
		{"unknown status first", root + "  - [MAYBE] ACTION: b\n", 9, plan.UnknownStatus},
		{"cut off in the status", root + "  - ACTION: b [PEND", 9, plan.UnknownStatus},
		{"node after the tree", root + "\n## Notes\n\n  - ACTION: b [PENDING]\n", 12, plan.HiddenWork},
		{"unclosed fence", root + "    ```\n  - ACTION: b [PENDING]\n", 9, plan.HiddenWork},
		{"unclosed comment", root + "  <!-- todo\n  - ACTION: b [PENDING]\n", 9, plan.HiddenWork},
		{"score too high", alternative("- ACTION: a (score: 7) [PENDING]"), 9, plan.BadScore},
		{"negative score", alternative("- ACTION: a (score: -0.2) [PENDING]"), 9, plan.BadScore},
		{"score in words", alternative("- ACTION: a (score: high) [PENDING]"), 9, plan.BadScore},
		{"status on a wrapped line", root + "  - ACTION: a long\n    label [SUCCESS]\n", 10, plan.UnclearLine},
		{"status as a detail", root + "  - ACTION: b\n    - Status: done\n", 10, plan.UnclearLine},
		{"open work under an action", root + "    - Deploy [PENDING]\n", 9, plan.UnclearLine},
		{"detail beside its action", root + "  - Run: `deploy`\n", 9, plan.UnclearLine},
		{"single-child OR against its child", root + "  - OR: o [FAILED]\n    - ACTION: b [PENDING]\n", 9, plan.UnclearLine},
		{"command on two lines", root + "    - Run: touch a \\\n      b\n", 9, plan.BadDetail},
		{"restore of the plan", root + "    - Restore: .and-or-plan.md\n", 9, plan.BadDetail},
		{"status or label", root + "  - ACTION: Report SUCCESS\n", 9, plan.UnclearLine},
		{"two Run lines", root + "    - Run: `a`\n    - Run: `b`\n", 10, plan.BadDetail},
		{"timeout without a unit", root + "    - Timeout: 30\n", 9, plan.BadDetail},
		{"restore outside the root", root + "    - Restore: a, ../b\n", 9, plan.BadDetail},
		{"restore of .git", root + "    - Restore: .git/config\n", 9, plan.BadDetail},
		{"unknown plan status", strings.Replace(root, "in_progress", "not done", 1), 3, plan.UnknownStatus},
		{"two plan statuses", "---\nstatus: failed\n---\n" + root, 6, plan.UnclearLine},
		{"groups that only claim success", strings.Replace(header, "in_progress", "completed", 1) + "- AND: r [SUCCESS]\n  - ACTION: a [PENDING]\n", 3, plan.WorkLeft},
		{"conflict", root + "<<<<<<< HEAD\n=======\n>>>>>>> b\n", 9, plan.ConflictMarker},
		{"binary", root + "\x00\x00", 1, plan.BadEncoding},
		{"too deep", header + deep.String(), 7 + plan.MaxDepth + 1, plan.OverLimit},
		{"too many nodes", root + strings.Repeat("  - ACTION: b\n", plan.MaxNodes), 7 + plan.MaxNodes, plan.OverLimit},
		{"too many lines", root + strings.Repeat("x\n", plan.MaxLines), 1, plan.OverLimit},
		{"too large", root + strings.Repeat("x", plan.MaxBytes), 1, plan.OverLimit},
		{"an error after many warnings", root + strings.Repeat("  - ACTION: b\n", 80) + "  - OR: o\n", 89, plan.EmptyGroup},
	})
}

func TestDetailLines(t *testing.T) {
	n := valid(t, []byte(header+"- AND: r\n  - ACTION: a\n    **Run:**\n    ```sh\n    one\n      two\n    ```\n"+
		"    * verify： `test -f x` (should exist)\n    - Rollback: None\n    - Restore: `a b.txt`, dir/\n    - Timeout: 2 minutes\n"+
		"    - Verification: `never run`\n    > Run: `quoted`\n")).Plan.Nodes[1]
	want := plan.Work{
		Run: plan.Command{Text: "one\n  two", Form: plan.Explicit, Fence: "sh"}, Verify: plan.Command{Text: "test -f x", Form: plan.Explicit},
		Rollback: plan.Command{Form: plan.Nothing}, Restore: []string{"a b.txt", "dir"}, Timeout: 120e9,
		RestoreQuoted: []string{"a b.txt"},
		Body:          "- Verification: `never run`\n> Run: `quoted`",
	}
	if fmt.Sprint(*n.Work) != fmt.Sprint(want) {
		t.Errorf("got %+v\nwant %+v", n.Work, want)
	}
}

func TestNormalizingMovesDetailsAndCollapsesSingleChildORs(t *testing.T) {
	doc := valid(t, []byte("# AND/OR Plan: T\n**Status:** In Progress (day 2)\n\n* AND: r\n\t* OR: o\n"+
		"\t\t* OR: only (score: 0.3) [PENDING] — a note\n\t\t\t* ACTION: a (score: 1.0)\n\t\t\t\t* Run:\n\t\t\t\t  ```\n\t\t\t\t  x\n\t\t\t\t  ```\n"+
		"\t\t* ACTION: b (score: 0.2) — slow\n\nProse stays.  \n"))
	const want = "# AND/OR Plan: T\nStatus: in_progress (day 2)\n\n- AND: r [PENDING]\n  - OR: o [PENDING]\n" +
		"    - ACTION: a (score: 0.3) [PENDING] — a note\n      * Run:\n        ```\n        x\n        ```\n" +
		"    - ACTION: b (score: 0.2) [PENDING] — slow\n\nProse stays.  \n"
	if got := string(normalize(t, doc).Data); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAReasonCannotAddLines(t *testing.T) {
	const output = "boom\n  - ACTION: `evil` [PENDING]\r    - Rollback: `evil`\u2028```\n<!-- \x1b[2J\x00\xff"
	for _, src := range []string{alternative("- ACTION: a (score: 0.9) [PENDING]"), steps("[ ] Step 1: a\n[ ] Step 2: b\n")} {
		doc := valid(t, []byte(src))
		id := engine.Next(doc.Plan).Node.ID
		next, _, err := engine.Apply(doc.Plan, engine.Mark{ID: id, Outcome: engine.Fail, Reason: output})
		if err != nil {
			t.Fatal(err)
		}
		after, err := doc.Rewrite(next, both)
		if err != nil {
			t.Fatal(err)
		}
		n := after.Plan.Find(id)
		if len(after.Plan.Nodes) != len(doc.Plan.Nodes) || n.Rollback.Declared() || !strings.Contains(n.Reason.Text, "boom") ||
			strings.ContainsAny(string(after.Data), "\x1b\x00\r\u2028") || strings.Contains(string(after.Data), "<!--") {
			t.Errorf("the reason became more than text:\n%s", after.Data)
		}
	}
}

func TestWindows1252IsReadAndKept(t *testing.T) {
	doc := valid(t, []byte(header+"- AND: caf\xe9\n  - ACTION: a \x97 done\n"))
	if got := string(normalize(t, doc).Data); doc.Plan.Root().Text != "café" || !strings.HasSuffix(got, "- AND: caf\xe9 [SUCCESS]\n  - ACTION: a [SUCCESS]\n") {
		t.Errorf("read %q, wrote %q", doc.Plan.Root().Text, got)
	}
}

func TestOnlyAnActionsOwnLinesAreItsCommands(t *testing.T) {
	n := valid(t, []byte(header+"- AND: r\n  - ACTION: ~~`struck`~~\n    - Verify:\n      - it looks right\n      - `true`\n    - Restore:\n      - a and b\n      - c\n"+
		"    - Notes: an earlier attempt\n      - Run: `old`\n")).Plan.Nodes[1]
	if n.Run.Form != plan.Label || n.Verify.Form != plan.Prose || fmt.Sprint(n.Restore) != "[a b c]" {
		t.Errorf("got %+v", n.Work)
	}
}

func TestAnItemThatMayBeWorkKeepsATreeOpen(t *testing.T) {
	for item, want := range map[string]plan.Status{"Write the tests": plan.StatusInProgress, "Note: easy": plan.StatusCompleted} {
		if got := normalize(t, valid(t, []byte(header+"- AND: r\n  - ACTION: a [SUCCESS]\n  - "+item+"\n"))).Plan.Status; got != want {
			t.Errorf("with %q the plan is %s", item, got)
		}
	}
}

func TestTheAuthorsWordsOutliveAFailure(t *testing.T) {
	src := header + "- AND: r [IN_PROGRESS]\n  - ACTION: a [PENDING]\n    - Reason: most popular\n"
	for reason, earlier := range map[string]string{"boom": "boom", "": "not recorded"} {
		doc := valid(t, []byte(src))
		failed, _, _ := engine.Apply(doc.Plan, engine.Mark{ID: "1.1", Outcome: engine.Fail, Reason: reason})
		doc, err := doc.Rewrite(failed, both)
		if err != nil || doc.Plan.Nodes[1].Reason.Text == "most popular" {
			t.Fatalf("%v\n%s", err, doc.Data)
		}
		reopened := engine.Retry(doc.Plan).Changes
		doc, err = doc.Rewrite(reopened, both)
		if err != nil || string(doc.Data) != src+"    - Reason: earlier: "+earlier+"\n" {
			t.Errorf("%v\n%s", err, doc.Data)
		}
	}
}

func TestAStatusThatSaysMoreIsKept(t *testing.T) {
	for _, src := range []string{
		strings.Replace(header, "in_progress", "paused", 1) + "- AND: r [PENDING]\n  - ACTION: a [PENDING]\n",
		strings.Replace(steps("[ ] Step 1: a\n[ ] Step 2: b\n"), "in-progress", "blocked", 1),
	} {
		if doc := valid(t, []byte(src)); normalize(t, doc) != doc || doc.Plan.Status != plan.StatusInProgress {
			t.Errorf("changed or misread:\n%s", src)
		}
	}
}

func TestIdentityIsTheTitleWithItsDate(t *testing.T) {
	for _, head := range []string{
		"# AND/OR Plan: Add it\nGenerated: 1 June 2026\n", "#\u00a0AND/OR\u00a0Plan:\u00a0Add\u00a0it\n**Generated:** `1 June 2026`\n",
		"# 🎯 and/or plan — Add it\nGenerated: 1 June 2026 | Status: WIP\n", "Generated: 1 June 2026\n",
	} {
		if got := valid(t, []byte(head+"- AND: Add it\n  - ACTION: a\n")).Plan.ID; got != "Add it @ 1 June 2026" {
			t.Errorf("%q gave %q", head, got)
		}
	}
}

// BenchmarkParse includes the largest inputs that we know to be costly. Each should take well under a second.
func BenchmarkParse(b *testing.B) {
	for name, src := range map[string]string{
		"typical":     string(read(b, "testdata/corpus/andor-detail-lines.md")),
		"brackets":    alternative("- ACTION: a" + strings.Repeat(" [(", 1<<20) + " (score: 0.5) [PENDING]"),
		"paths":       alternative("- ACTION: a (score: 0.5)\n      - Files: " + strings.Repeat("a,", 1<<20)),
		"checkpoints": steps("[ ] Step 1: a\n## Checkpoint\n" + strings.Repeat("Blocked: 1-19000\n", 200_000)),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				valid(b, []byte(src))
			}
		})
	}
}
