package format_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
)

const (
	speckitPath  = "specs/001-a/tasks.md"
	openspecPath = "openspec/changes/a/tasks.md"
	kiroPath     = ".kiro/specs/a/tasks.md"
	cursorPath   = ".cursor/plans/a.plan.md"
	trackPath    = "conductor/tracks/a/plan.md"
	powersPath   = "docs/superpowers/plans/a.md"
)

// traps are files that a plain count of boxes gets wrong. want is each step's id and state, then the diagnostics.
var traps = []struct{ name, path, src, want string }{
	{"tags and links", speckitPath, "- [P] parallel\n- [1] a note\n- [x](https://x.test)\n- [ ] T1 a", "T1[ ]"},
	{"ways to write a box", speckitPath, "- [] T1 a\n- [ x] **T2** b\n- **[ ] T3 c**\n- \\[x\\] T4: d", "T1[ ] T2[x] T3[ ] T4[x]"},
	{"home-made markers", speckitPath, "- [?] T1 a\n- [D] T2 b", "T1[ ] T2[ ] unknown_status:1 unknown_status:2"},
	{"no box", speckitPath, "- [x] T1 a\n- [DEFERRED] T2 b\n- T3 c\n- a note", "T1[x] missing_marker:2 missing_marker:3"},
	{"repeated id", speckitPath, "- [x] T1 a\n- [ ] T1 b\n- [ ] T1-2 c", "T1[x] T1-3[ ] T1-2[ ] duplicate_step:2"},
	{"a position that is an id", kiroPath, "- [ ] 2. a\n  - [ ] 2.1 b\n- [ ] c", "2.1[ ] 2-2[ ]"},
	{"work on examples", openspecPath, "## 3. Examples\n- [ ] 3.1 a\n## Phase 4: examples\n- [ ] b", "3.1[ ] 2[ ]"},
	{"an example", openspecPath, "- [x] 1.1 a\n## Examples\n- [ ] 1.1 a\n- [ ] b", "1.1[x] read_as_note:4"},
	{"a captioned example", "PLAN.md", "Example:\n- [ ] a\n\nWork:\n- [x] b", "1[x] read_as_note:2"},
	{"tasks under a caption", speckitPath, "- [x] T1 a\n\nExamples of tasks:\n\n- [ ] T2 b", "T1[x] T2[ ]"},
	{"tasks under an example", speckitPath, "## Example app\n- [x] T1 a\n### [ ] T2 b", "T1[x] T2[ ]"},
	{"tasks under a legend", speckitPath, "## Key\n- [ ] Not yet\n### Setup\n- [ ] T1 a", "T1[ ]"},
	{"parts of a captioned task", kiroPath, "Examples:\n- [ ] 1. a\n  - [ ] b\n- [ ]* 2. c", "1-2[ ] 2[-]"},
	{"a task id in any checklist", "PLAN.md", "- [x] a\n\nFor example:\n- [ ] T2 b", "1[x] 2[ ]"},
	{"a quote of a later task", speckitPath, "Example:\n- [ ] T1 a\n- [ ] T2 b\n## Work\n- [x] T1 a", "T2[ ] T1[x]"},
	{"a quote of a captioned task", speckitPath, "Examples:\n- [x] T1 a\n## Parallel Example\n- [ ] T1 a", "T1[x]"},
	{"a heading's box in an example", "PLAN.md", "- [x] a\n## Examples\n### [ ] b", "1[x] read_as_note:3"},
	{"a phase in an example", "PLAN.md", "- [x] a\n## Examples\n### Phase 2\nStatus: pending", "1[x] read_as_note:3"},
	{"a legend", "PLAN.md", "- [x] = done\n## Legend\n- [ ] Not yet\n## Work\n- [ ] a", "1[ ]"},
	{"a table", "PLAN.md", "- [x] a\n\n| [ ] | b |\n", "1[x] read_as_note:3"},
	{"indented code", "PLAN.md", "Like so:\n\n    - [ ] a\n\n- [x] b", "1[x] read_as_note:3"},
	{"a list that is all indented", "PLAN.md", "# A\n\n    - [ ] a\n    - [x] b", "1[ ] 2[x]"},
	{"numbers aligned right", "PLAN.md", "10. [ ] a\n 9. [x] b", "1[ ] 2[x]"},
	{"boxes between rules", "PLAN.md", "---\n- [ ] a\n---\n- [x] b", "1[ ] 2[x]"},
	{"a box under a plain item", "PLAN.md", "- [ ] a\n  - note\n    - [x] b", "1[x] status_drift:1"},
	{"boxes in headings", "PLAN.md", "## [x] a\n## [ ] b\n- [ ] c", "1[x] 2[ ]"},
	{"stages", "PLAN.md", "Status: done\n## Stage 1\n**Status**: Complete\n## Stage 2\n**Status**: Not Started", "1[x] 2[ ]"},
	{"an unclosed fence", speckitPath, "- [x] T1 a\n```\n- [ ] T2 b", "hidden_work:2"},
	{"a conflict", speckitPath, "<<<<<<< a\n- [x] T1 a\n=======\n- [ ] T1 a\n>>>>>>> b", "conflict_marker:1"},
	{"no steps", speckitPath, "# Tasks\n", "no_nodes:1"},
	{"work on skipping", speckitPath, "- [ ] T1 Count SKIPPED tests\n- [ ] T2 Show (skipped) and `(SKIPPED)`", "T1[ ] T2[ ]"},
	{"struck out", speckitPath, "- [ ] ~~a~~\n- [ ] ~~b~~ c", "1[-] 2[ ] status_drift:1"},
	{
		"put aside", openspecPath,
		"- [ ] 1.1 a (DEFERRED: later)\n- [ ] 1.2 b *(superseded by c)*\n- [ ] 1.3 [US1] Deferred to issue 3: d\n- [ ] 1.4 e — obsolete",
		"1.1[-] 1.2[-] 1.3[-] 1.4[-] status_drift:1 status_drift:2 status_drift:3 status_drift:4",
	},
	{
		"work on what is deferred or obsolete", speckitPath,
		"## Deferred loading\n- [ ] T1 Deferred hook for b\n- [ ] T2 Remove c (superseded by d)\n- [ ] T3 Add e (deferred rendering)",
		"T1[ ] T2[ ] T3[ ]",
	},
	{
		"a deferred section and parent", speckitPath, "- [ ] T1 a (deferred)\n  - [ ] b\n## Deferred Billing Work\n- [ ] T2 c",
		"1[-] T2[-] status_drift:2 status_drift:4",
	},
	{"a top heading", kiroPath, "# Deferred\n- [ ] a\n# 2. Out of scope\n- [ ] b", "1[ ] 2[-] status_drift:4"},
	{
		"tasks after a preamble", "docs/plans/a.md",
		"## Out of Scope\n- Gas kilns\n### Task 1: a\n- [ ] b\n### Task 2: c\n- [ ] d\n" +
			"## Deferred\nWhy\n### Task 3: e\n- [ ] f",
		"1[ ] 2[ ] 3[-] status_drift:10",
	},
	{"future work", "PLAN.md", "## Future dates\n- [ ] a\n## Future Work (v2)\n- [ ] b", "1[ ] 2[-] status_drift:4"},
	{"a committed task", trackPath, "- [x] Task: a (4be07d1)\n  - [ ] b\n  - [ ] c\n- [ ] Task: d", "1[x] 2[x] 3[ ]"},
	{"open after a commit", trackPath, "- [x] Task: a 4be07d1\n  - [x] b\n  - [ ] c", "1[x] 2[ ] status_drift:3"},
	{"a tick without a commit", trackPath, "- [x] Task: a\n  - [ ] b", "1[ ] status_drift:2"},
	{"Chinese phases", "task_plan.md", "### 第一阶段：窑\n-**状态：**完成\n### 第二阶段：釉\n状态：待开始", "1[x] 2[ ]"},
	{"numbers nest", kiroPath, "- [ ] 2. a\n- [ ] 2.1 b\n  - [ ] 2.2 c\n- [ ] 3. d\n- [ ] 31.1 e", "2.1[ ] 2.2[ ] 3[ ] 31.1[ ]"},
	{"only optional children", kiroPath, "- [ ] 1. a\n- [ ]* 1.1 b\n- [ ] 2. c\n  - [ ]* 2.1 d", "1[ ] 1.1[-] 2[ ] 2.1[-]"},
	{"a sample in a code span", speckitPath, "`- [ ] ID what`\n\n- [x] T1 a", "T1[x]"},
	{"ways to write an id", speckitPath, "- [ ] T-1 a\n- [ ] TASK-2 b\n- [ ] T3\u00a0c", "T-1[ ] TASK-2[ ] T3[ ]"},
	{"a recap", speckitPath, "## Summary\n- [ ] T1 first\n## A\n- [x] T1 Read the probe\n## Release\n- [ ] T1 probe", "T1[x]"},
	{"ids that start again", speckitPath, "## A\n- [x] T1 Read the probe\n## B\n- [ ] T1 Read the door", "T1[x] T1-2[ ] duplicate_step:4"},
	{"a tag with its key", "task_plan.md", "### Phase 1 [status: done]\n### Phase 2 [Status: pending]", "1[x] 2[ ]"},
	{"a lone tag", "task_plan.md", "### Round 1: a\n### Round 2: never log [SUCCESS]", "no_nodes:1"},
	{"a picture before other words", "task_plan.md", "### Phase 1\n**Status:** ✅ **ALL WIRED** now", "1[x]"},
	{"only criteria", "PLAN.md", "## Step 1: a\n## Acceptance criteria\n- [ ] b", "no_nodes:3"},
	{"criteria in tags", "PLAN.md", "<task>a</task>\n\n<success_criteria>\n- [ ] b\n</success_criteria>", "no_nodes:4"},
	{"an optional parent", kiroPath, "- [ ]* 1. a\n  - [ ] 1.1 b\n- [ ] *2. c*", "1.1[-] 2[ ]"},
	{"optional sections", "fix_plan.md", "## Future work\n### A\n- [ ] a\n## Futures API\n- [ ] b", "1[-] 2[ ]"},
	{
		"phases without boxes", "task_plan.md",
		"### Phase 1\n- [x] a\n- **Status:** complete\n### Phase 2\n- **Status:** soon\n### Phase 3\n",
		"1[x] 2[ ] unknown_status:5 missing_marker:6",
	},
	{"a stale phase", "task_plan.md", "### Phase 1\n- [ ] a\n- **Status:** complete", "1[ ] status_drift:2"},
	{
		"nested fences of one length", powersPath,
		"### Task 1: a\n- [x] **Step 1: b**\n```md\n```sh\nls\n```\n```\n- [ ] **Step 2: c**\n```sh\nls\n```\n",
		"1.1[x] read_as_note:8",
	},
	{"no tick", powersPath, "### Task 1: a\n- [ ] **Step 1: b**\n\nRun: `ls`\nVerify: `ls`", "1.1[ ] missing_status:1"},
	{
		"a status in a todo's text", cursorPath,
		"---\ntodos:\n  - content: |\n      a\n      status: completed\n      ```\n    status: pending\n    id: a\n  - id: b c\n---\n",
		"a[ ] 2[ ]",
	},
	{"todos in flow style", cursorPath, "---\ntodos: [{id: a, status: completed}]\n---\n", "bad_frontmatter:2"},
	{"two statuses", cursorPath, "---\ntodos:\n- id: a\n  status: pending\n  status: completed\n---\n", "bad_frontmatter:3"},
}

func summarize(p *plan.Plan) string {
	var parts []string
	for n := range p.Actions {
		parts = append(parts, n.ID+plan.Checkbox(n.State))
	}
	for _, d := range p.Diagnostics {
		parts = append(parts, fmt.Sprintf("%s:%d", d.Code, d.Line))
	}
	return strings.Join(parts, " ")
}

func TestTrapsInOthersPlans(t *testing.T) {
	for _, trap := range traps {
		if got := summarize(format.ParseFile(trap.path, []byte(trap.src)).Plan); got != trap.want {
			t.Errorf("%s: got %q, want %q", trap.name, got, trap.want)
		}
	}
}

func TestWhoseFileItIs(t *testing.T) {
	const boxes = "- [ ] a\n"
	const tree = "# AND/OR Plan: a\n- AND: a [PENDING]\n  - ACTION: b [PENDING]\n    - [ ] c\n"
	for _, c := range []struct {
		path, src    string
		found, named plan.FormatName
	}{
		{"web/" + kiroPath, boxes, "kiro", "kiro"},
		{".kiro/specs/001-a/tasks.md", boxes, "kiro", "kiro"},
		{"specs/login/tasks.md", "- [ ] T001 a", "spec-kit", "spec-kit"},
		{"specs/login/tasks.md", boxes, "", "checklist"},
		{"PLAN.md", boxes, "", "checklist"},
		{"docs/plans/a-design.md", boxes, "", "checklist"},
		{"docs/plans/a.md", "### Task 1: a\n" + boxes, "checklist", "checklist"},
		{"docs/plans/completed/a.md", "### Task 1: a\n" + boxes, "", "checklist"},
		{"index.md", "---\nplan-id: a\n---\n" + boxes, "", "checklist"},
		{"README.md", "# A\n```\n- [ ] a\n```\n", "", ""},
		{"task_plan.md", tree, "", format.AndOr},
		{"task_plan.md", "# Task Plan: [Brief Description]\n" + boxes, "", "planning-with-files"},
		{openspecPath, "- [ ] 1.1 <!-- Task description -->", "", "openspec"},
		{
			".ralph/fix_plan.md",
			"- [ ] Set up basic project structure\n- [ ] Extended feature set\n- [x] Project initialization", "", "checklist",
		},
		{"skill/templates/task_plan.md", boxes, "", ""},
		{"specs/001-a/checklists/ux.md", boxes, "", ""},
		{"specs/001-a/plan.md", boxes, "", ""},
		{".kiro/specs/a/design.md", boxes, "", ""},
		{"conductor/workflow.md", boxes, "", ""},
		{"conductor/archive/a/plan.md", boxes, "", ""},
		{".cursor/commands/speckit.plan.md", boxes, "", ""},
		{cursorPath, "---\nname: a\ntodos: []\n---\n", "", ""},
		{"a.plan.md", "---\ntodos:\n- id: a\n---\n", "", "cursor"},
	} {
		for named, want := range map[bool]plan.FormatName{false: c.found, true: c.named} {
			if got, isPlan := format.Detect(c.path, []byte(c.src), named); isPlan != (want != "") || isPlan && got != want {
				t.Errorf("%s, named %v: got %s, %v; want %q", c.path, named, got, isPlan, want)
			}
		}
	}
	if names := format.Names(); !slices.Equal(names, []plan.FormatName{format.AndOr, format.CrashProof}) {
		t.Errorf("new would offer %v", names)
	}
}

func TestOnlyAReusedFileTakesItsIDFromTheTitle(t *testing.T) {
	for file, reused := range map[string]bool{"task_plan.md": true, ".planning/a/task_plan.md": false, speckitPath: false} {
		id := func(src string) string { return format.ParseFile(file, []byte(src)).Plan.ID }
		first := id("# A\n- [ ] a")
		if first != id("# A\n- [x] a\n- [ ] b") || reused == (first == id("# B\n- [ ] a")) {
			t.Errorf("%s has the id %q", file, first)
		}
	}
}

func TestAStepsBodyHasItsLinesAndWhatItIsUnder(t *testing.T) {
	src := "# T\n## Radio\n- [ ] 1. Send\n  - for all\n  - [ ] 1.1 Pack\n    - Run: `ls`\n\nAfterword\n"
	doc := format.ParseFile(kiroPath, []byte(src))
	if got, want := doc.Plan.Find("1.1").Body, "- Run: `ls`\nPart of: Radio > Send"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if prose := fmt.Sprint(doc.Prose()); !strings.Contains(prose, "for all") || strings.Contains(prose, "ls") {
		t.Errorf("the prose is %s", prose)
	}
}

func TestALedgerOfAnotherPlanSaysNothing(t *testing.T) {
	const src = "### Task 1: a\n- [ ] **Step 1: b**\n### Task 10: c\n- [ ] **Step 1: d**"
	for ledger, want := range map[string]string{
		"# For docs/a.md\nTask 1: complete\nTask 10: completely stuck": "1.1[x] 10.1[ ]",
		"# For docs/data.md\nTask 1: complete":                         "1.1[ ] 10.1[ ] missing_status:1",
	} {
		doc := format.ParseAt("superpowers", []byte(src), format.Location{Path: powersPath, Companion: []byte(ledger)})
		if got := summarize(doc.Plan); got != want {
			t.Errorf("%q: got %q, want %q", ledger, got, want)
		}
	}
}

func TestOthersPlansHaveOurLimits(t *testing.T) {
	var deep strings.Builder
	for depth := range plan.MaxDepth + 1 {
		deep.WriteString(strings.Repeat("  ", depth) + "- [ ] a\n")
	}
	for file, src := range map[string]string{
		speckitPath: strings.Repeat("- [ ] a\n", plan.MaxNodes+1),
		kiroPath:    deep.String(),
		cursorPath:  "---\ntodos:\n" + strings.Repeat("- id: a\n", plan.MaxFrontmatter/4) + "---\n",
	} {
		if p := format.ParseFile(file, []byte(src)).Plan; !p.Diagnostics.Has(plan.OverLimit) {
			t.Errorf("%s: %v", file, p.Diagnostics)
		}
	}
}

func BenchmarkOthersPlansAtTheLimits(b *testing.B) {
	const steps = plan.MaxNodes - 1
	for name, src := range map[string]string{
		"one id":      strings.Repeat("- [ ] 1.1 a\n", steps),
		"long parent": "- [ ] " + strings.Repeat("a *b ", 500_000) + "\n" + strings.Repeat("  - [ ] a\n", steps),
		"long body":   "- [ ] a\n" + strings.Repeat("  - [b c\n", plan.MaxLines-1),
		"brackets":    "- [ ] " + strings.Repeat("[(`<!--", 500_000),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				format.ParseFile(openspecPath, []byte(src)).Prose()
			}
		})
	}
}
