package format_test

import (
	"fmt"
	"strings"
	"testing"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
)

// unitsOf names what would be handed out, in file order: a task with its steps, or a step. A person's ends in "!".
func unitsOf(p *plan.Plan) string {
	var units []string
	for n := range p.Units {
		switch {
		case n.ForPerson:
			units = append(units, n.ID+"!")
		case n.Task == nil:
			units = append(units, n.ID)
		default:
			var ids []string
			for _, step := range p.StepsOf(n.Task) {
				ids = append(ids, step.ID)
			}
			units = append(units, fmt.Sprint(n.Task.ID, ids))
		}
	}
	return strings.Join(units, " ")
}

func TestWhatIsOneTask(t *testing.T) {
	const conductor, ralphex = "conductor/tracks/a/plan.md", "docs/plans/a.md"
	for _, c := range []struct{ name, path, src, want string }{
		{
			"headings", powersPath,
			"## Chunk 1\n### Task 1: a\n- [ ] **Step 1: b**\n- [ ] **Step 2: c**\n### Task 2: d\n- [ ] **Step 1: e**",
			"1[1.1 1.2] 2[2.1]",
		},
		{"a phase is none", "task_plan.md", "### Phase 1: a\n- [ ] b\n- [ ] c", "1 2"},
		{"nor is the title", "PLAN.md", "# Task 12: a\n- [ ] b\n- [ ] c", "1 2"},
		{"positions stay", ralphex, "### Task 1: a\n- [ ] b\n- [ ] c\n### Task 7: d\n- [ ] e", "task-1[1 2] task-7[3]"},
		{"numbers under Tasks", ralphex, "## Tasks\n### 1. a\n- [ ] b\n- [ ] c", "task-1[1 2]"},
		{"a group of OpenSpec", openspecPath, "## Tasks\n### 1. a\n- [ ] 1.1 b\n- [ ] 1.2 c", "1.1 1.2"},
		{"an id in a heading", speckitPath, "### T001: a\n**Acceptance**:\n- [ ] b\n- [ ] c", "T001[1 2]"},
		{"an id on a parent", speckitPath, "- [ ] T001 a\n  - [ ] b\n  - [ ] c\n- [ ] T002 d", "T001[1 2] T002"},
		{"a parent with its own work", kiroPath, "- [ ] 1. a\n  - b\n- [ ] 1.1 c\n- [ ] 2. d\n- [ ] 2.1 e", "1[1.1] 2.1"},
		{
			"a sign-off", conductor,
			"- [ ] Task: a\n  - [ ] b\n  - [ ] c\n- [ ] Task: Conductor - User Manual Verification 'x'\n  - [ ] d", "task-1[1 2] 3!",
		},
		{"after completion", ralphex, "### Task 1: a\n- [ ] b\n## Post-Completion\n- [ ] c", "task-1[1] 2!"},
		{
			"a person divides a task", powersPath,
			"### Task 1: a\n- [ ] Step 1: b\n- [ ] Step 2: c\n  Agent: none\n- [ ] Step 3: d", "1[1.1] 1.2! 1-2[1.3]",
		},
		{"a whole task for a person", powersPath, "### Task 1: a\nAgent: none\n- [ ] Step 1: b", "1.1!"},
		{"loose criteria", "PLAN.md", "## Definition of Done\n- [ ] a\n## Work\n- [ ] b\n## Verification\n- [ ] c", "criteria[1 3] 2"},
		{"checks between work", "PLAN.md", "## Verification\n- [ ] a\n## Deploy\n- [ ] b", "1 2"},
		{"a phase with only criteria", "PLAN.md", "## Phase 1: a\n### Success Criteria:\n- [ ] b\n- [ ] c", "task-1[1 2]"},
		{"a task box", "PLAN.md", "- [ ] **Task 2.1:** a\n  - [ ] b\n  - [ ] c\n- [ ] Task 2.2: d", "2.1[1 2] 3"},
		{"such a box in a task", ralphex, "### Task 4: a\n- [ ] Task 4.1: b\n  - [ ] c\n- [ ] d", "4[1 2]"},
		{
			"letters before numbers", powersPath,
			"### Task A1: a\n- [ ] Step 1: b\n### Task B1: c\n- [ ] Step 1: d", "A1[A1.1] B1[B1.1]",
		},
		{"a box with only criteria", openspecPath, "- [ ] 4.1 a\n  - Acceptance criteria:\n    - [ ] b", "4.1[1]"},
	} {
		for way, src := range waysToSave(c.src) {
			if got := unitsOf(format.ParseFile(c.path, []byte(src)).Plan); got != c.want && way != "numbers" {
				t.Errorf("%s, %s: got %q, want %q", c.name, way, got, c.want)
			}
		}
	}
}

func TestALeadStandsForAllThatIsLeftOfItsTask(t *testing.T) {
	const src = "## Heat\n### Task 1: Probe\nFiles: a.py\n\n- [x] Step 1: Test\n- [ ] Step 2: Write\n```\ncode\n```\n" +
		"- [ ] Step 3: Tune (deferred)\n- [ ] Step 4: Commit\n### Task 2: Relay\nFiles: b.py\n- [ ] Step 1: Wire"
	p := format.ParseFile(powersPath, []byte(src)).Plan.Clone()
	p.FoldTasks()
	p.FoldTasks()
	n := p.Current()
	const want = "1 Probe [3 5]\nFiles: a.py\n- [x] Test\n- [ ] Write\n```\ncode\n```\n- [ ] Commit\nPart of: Heat"
	if got := fmt.Sprint(n.ID, " ", n.Text, " ", n.Covers, "\n", n.Body); got != want || p.Find("1.2") != n {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyTheTitleIsLeftOutOfWhatAStepIsPartOf(t *testing.T) {
	p := format.ParseFile("PLAN.md", []byte("# Kiln\n- [x] a\n# Glazes\n- [ ] b")).Plan
	if first, second := p.Find("1").Body, p.Find("2").Body; first != "" || second != "Part of: Glazes" {
		t.Errorf("got %q and %q", first, second)
	}
}

func TestCriteriaComeLast(t *testing.T) {
	p := format.ParseFile("PLAN.md", []byte("## Success criteria\n- [ ] a\n## Work\n- [ ] b")).Plan
	if got := p.Current().Text; got != "b" {
		t.Errorf("%s is next", got)
	}
}
