package format_test

import (
	"fmt"
	"strings"
	"testing"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
)

const front = "---\nplan-id: P\ncreated: 1 June 2026\nstatus: in-progress\ncheckpoint: none\ntotal-steps: 2\n---\n"

// steps returns a plan whose first step is on line 10.
func steps(body string) string { return front + "## Steps\n\n" + body }

// stepLayouts all hold one finished step "a" and one open step "b".
var stepLayouts = map[string]string{
	"capital X":              steps("* [X] step 1: a\n* [] STEP 2. b\n"),
	"bold":                   steps("- [x] **Step 1:** a\n- [ ] **Step 2: b**\n"),
	"bold marker":            steps("**[x] Step 1**: a\n`[ ]` Step 2: b\n"),
	"numbered":               steps("1. [x] a\n2. [ ] b\n"),
	"numbered as ones":       steps("1. [x] a\n1. [ ] b\n"),
	"bare boxes":             steps("- [x] a\n  - [ ] detail\n- [ ] b\n\n## Review\n\n- [ ] other\n"),
	"marker last":            steps("### Step 1: a [x]\n\n- [x] detail\n\n### Step 2: [ ] b\n"),
	"emoji":                  steps("- ✅ Step 1: a\n- Step 2: b ⏳\n"),
	"words":                  steps("[done] Step 1: a\n[TODO] Step 2: b\n"),
	"full width":             steps("［x］ 步骤1：a\n［ ］ 步骤2：b\n"),
	"escaped":                steps("\\[x\\] Step 1: a\n\\[ \\] Step 2: b\n"),
	"fenced":                 steps("```\n[x] Step 1: a\n[ ] Step 2: b\n```\n"),
	"no heading":             front + "[x] Step 1: a\n[ ] Step 2: b\n",
	"phases":                 steps("### Phase 1: audit log\n[x] Step 1: a\n### Phase 2: checkpoint files\n[ ] Step 2: b\n"),
	"legend":                 steps("- [x] = done\n- [ ] not started\n\n- [x] Step 1: a\n- [ ] Step 2: b\n"),
	"sub-steps":              steps("[x] Step 1: a\n    [x] Step 1: one\n    [x] Step 2: two\n    [x] Step 1.3: three\n[ ] Step 2: b\n"),
	"details after":          steps("[x] Step 1: a\n[ ] Step 2: b\n\nStep 1 was easy.\n\n## Details\n\n### Step 1: a\n\n## Log\n\n- [x] Step 2: b\n"),
	"appended":               steps("[x] Step 1: a\n\n## Checkpoint\n\nBlocked: none\n[ ] Step 2: b\n"),
	"camel case":             strings.NewReplacer("plan-id", "planId", "total-steps", "Total Steps").Replace(steps("[x] Step 1: a\n[ ] Step 2: b\n")),
	"quoted values":          strings.NewReplacer(": none", `: "none"`, ": 2", ": '2'", "in-progress", `"WIP"`).Replace(steps("[x] Step 1: a\n[ ] Step 2: b\n")),
	"empty checkpoint":       strings.Replace(steps("[x] Step 1: a\n[ ] Step 2: b\n"), "checkpoint: none", "checkpoint:", 1),
	"no-break spaces":        strings.ReplaceAll(steps("[x] Step 1: a\n[ ] Step 2: b\n"), " ", "\u00a0"),
	"number after the box":   steps("- [x] 1. a\n- [ ] 2. b\n"),
	"out of a total":         steps("[x] Step 1/2: a\n[ ] Step 2 of 2: b\n"),
	"another language":       steps("[x] Adım 1: a\n[ ] Adım 2: b\n"),
	"word around the number": steps("[x] 第1步：a\n[ ] 第2步：b\n"),
	"remarks":                steps("[x] Step 1: a\n  - Step 3 will need this\n[ ] Step 2: b\n[the docs](x.md) explain\n[1] a footnote\n"),
	"under the title":        "\n# Plan: T\n\n" + steps("[x] Step 1: a\n[ ] Step 2: b\n"),
}

func TestStepLayouts(t *testing.T) {
	const want = "[{1 a complete} {2 b not_started}]"
	for name, src := range stepLayouts {
		t.Run(name, func(t *testing.T) {
			doc := valid(t, []byte(src))
			after := normalize(t, doc)
			if got, then := fmt.Sprint(readingOf(doc.Plan).Steps), fmt.Sprint(readingOf(after.Plan).Steps); got != want || then != want {
				t.Errorf("read as %s, then as %s", got, then)
			}
			if len(after.Plan.Diagnostics) > 0 || after.Plan.StepList.Checkpoint != "step-1" {
				t.Errorf("left %+v in\n%s", after.Plan.Diagnostics, after.Data)
			}
		})
	}
}

func TestUnclearStepListsAreRefused(t *testing.T) {
	const two = "[x] Step 1: a\n[ ] Step 2: b\n"
	with := func(keys string) string {
		return strings.Replace(steps(two), "total-steps: 2\n", "total-steps: 2\n"+keys, 1)
	}
	checkRefusals(t, format.CrashProof, []refusal{
		{"no steps", steps("Soon.\n"), 1, plan.NoNodes},
		{"unknown marker", steps("[x] Step 1: a\n[?] Step 2: b\n"), 11, plan.UnknownStatus},
		{"no marker", steps("[x] Step 1: a\nStep 2: b\n"), 11, plan.MissingMarker},
		{"no marker on a heading", steps("### [x] Step 1: a\n### Step 2: b\n"), 11, plan.MissingMarker},
		{"no marker in a numbered list", steps("1. [x] a\n2. b\n"), 11, plan.MissingMarker},
		{"only its checklist is marked", steps("### Task 1: a\n- [x] one\n- [x] two\n### Task 2: b\n"), 10, plan.MissingMarker},
		{"only another list is marked", steps("1. a\n2. b\n\n## Criteria\n- [x] one\n- [x] two\n"), 10, plan.MissingMarker},
		{"uncounted box", steps("- [x] Step 1: a\n- [ ] b\n"), 11, plan.UnclearLine},
		{"lettered step", steps("[x] Step 1: a\n[ ] Step 1b: b\n"), 11, plan.UnclearLine},
		{"competing markers", steps(two + "[!] Step 2: b\n"), 12, plan.DuplicateStep},
		{"unclosed fence", steps("[x] Step 1: a\n```\n[ ] Step 2: b\n"), 11, plan.HiddenWork},
		{"completed early", strings.Replace(steps(two), "in-progress", "completed", 1), 4, plan.WorkLeft},
		{"completed with steps to write", strings.Replace(steps("[x] Step 1: a\n"), "in-progress", "completed", 1), 4, plan.WorkLeft},
		{"unknown status", strings.Replace(steps(two), "in-progress", "maybe", 1), 4, plan.UnknownStatus},
		{"fractional total", strings.Replace(steps(two), ": 2", ": 7.9", 1), 6, plan.BadFrontmatter},
		{"unclosed frontmatter", strings.Replace(steps(two), "2\n---", "2", 1), 1, plan.BadFrontmatter},
		{"conflict in the frontmatter", with("<<<<<<< HEAD\n=======\n>>>>>>> b\n"), 7, plan.ConflictMarker},
		{"YAML syntax", with("title: a: b\n"), 7, plan.BadFrontmatter},
		{"duplicate key", with("status: completed\n"), 7, plan.BadFrontmatter},
		{"duplicate key in another case", with("plan_id: Q\n"), 7, plan.BadFrontmatter},
		{"a thousand duplicate keys", with(strings.Repeat("k: 1\n", 1000)), 8, plan.BadFrontmatter},
		{"merge key that panics a decoder", with("<<: {? [1] : 2}\n1: 2\n"), 7, plan.BadFrontmatter},
		{"non-scalar key", with("? [1]\n: 2\n"), 7, plan.BadFrontmatter},
		{"alias cycle", with("a: &a [*a, *a]\n"), 7, plan.BadFrontmatter},
		{"deep nesting", with("a: " + strings.Repeat("[", 20000) + "\n"), 7, plan.BadFrontmatter},
		{"control character", with("a: \x01\n"), 2, plan.BadFrontmatter},
		{"list as a status", strings.Replace(steps(two), "in-progress", "[a]", 1), 4, plan.BadFrontmatter},
		{"huge frontmatter", with(strings.Repeat("# padding\n", 7000)), 1, plan.OverLimit},
	})
}

func TestAnUntickedStrayBoxKeepsAPlanOpen(t *testing.T) {
	p := valid(t, []byte(steps("[x] Step 1: a\n[x] Step 2: b\n- [ ] and the docs\n"))).Plan
	if got := engine.Settled(p).Status; got != plan.StatusInProgress || !p.Diagnostics.Has(plan.ReadAsNote) {
		t.Errorf("status %s, diagnostics %+v", got, p.Diagnostics)
	}
}

func TestMarkingAStepChangesOnlyWhatItMust(t *testing.T) {
	for name, changes := range map[string][]string{
		"crash-canonical.md": {
			"[~] Step 2", "[x] Step 2", "checkpoint: step-1   #", "checkpoint: step-2   #", "Current: step-2 (", "Current: step-3 (",
			"steps: 1\n", "steps: 1, 2\n", "In-progress: step-2", "In-progress: none", "Finish the encoder then verify", "Step 3: Add the download route.",
		},
		"crash-upstream-template-filled.md": {
			"[~] Step 2", "[x] Step 2", "checkpoint: step-1", "checkpoint: step-2", "[1]", "[1, 2]",
			"in-progress: step-2", "in-progress: none", "Finish step 2", `"Step 3: Remove the old key"`,
		},
	} {
		doc := valid(t, read(t, "testdata/corpus/"+name))
		next, _, err := engine.Apply(doc.Plan, engine.Mark{ID: "2", Outcome: engine.Done})
		if err != nil {
			t.Fatal(err)
		}
		after, err := doc.Rewrite(next, both)
		if want := strings.NewReplacer(changes...).Replace(string(doc.Data)); err != nil || string(after.Data) != want {
			t.Errorf("%s: %v, got\n%s\nwant\n%s", name, err, after.Data, want)
		}
	}
}

func TestTotalStepsIsRaisedButNeverLowered(t *testing.T) {
	for body, want := range map[string]string{
		"[x] Step 1: a\n[x] Step 2: b\n[x] Step 3: c\n": "completed 3",
		"[x] Step 1: a\n": "in_progress 2",
	} {
		p := normalize(t, valid(t, []byte(steps(body)))).Plan
		if got := fmt.Sprint(p.Status, " ", p.StepList.Total); got != want {
			t.Errorf("%q gave %s, want %s", body, got, want)
		}
	}
}

func TestStepZeroIsAStepOnlyWhereThereIsOne(t *testing.T) {
	for _, body := range []string{"[ ] Step 1: a\n[ ] Step 2: b\n", "[x] Step 0: a\n[ ] Step 1: b\n"} {
		if p := valid(t, []byte(strings.Replace(steps(body), "none", "step-0", 1))).Plan; len(p.Diagnostics) > 0 {
			t.Errorf("%q: %+v", body, p.Diagnostics)
		}
	}
}
