package format_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
)

const listFront = "---\nplan-id: P\ncreated: 2026-06-01\nstatus: in-progress\ncheckpoint: step-1\ntotal-steps: 1\n---\n"

// finished holds a plan of each format that ends with its one step, which is done.
var finished = map[string]string{
	"tree": "# AND/OR Plan: Phase out tasks\nStatus: in_progress\n\n## Tree\n\n- AND: r\n  - ACTION: a [SUCCESS]\n",
	"list": listFront + "# Phase out tasks\n\n## Steps\n\n[x] Step 1: a\n",
}

func withCode(p *plan.Plan, code plan.Code) plan.Diagnostics {
	return slices.DeleteFunc(slices.Clone(p.Diagnostics), func(d plan.Diagnostic) bool { return d.Code != code })
}

func TestEveryWayToWriteAnOpenBox(t *testing.T) {
	for _, box := range []string{
		"- [ ] Ship", "[ ] Ship", "* [~] Ship", "+ [!] Ship", "1. [ ] Ship", "2) [/] Ship", "- [] Ship", "-[ ] Ship",
		"- [?] Ship", "- **[ ]** Ship", "- **[ ] Ship**", `- \[ \] Ship`, "- ☐ Ship", "⬜ Ship", "- ［ ］ Ship",
		"- [TODO] Ship", "- Ship [ ]", "### [ ] Ship", "| Ship | [ ] |", "| [ ] Ship |", "- Later\n    - [ ] Ship",
	} {
		for name, start := range finished {
			p := valid(t, []byte(start+"\n## Notes\n\n"+box+"\n")).Plan
			if got := p.OpenBoxes(); len(got) != 1 || got[0].Text != "Ship" || len(withCode(p, plan.OpenBox)) != 1 {
				t.Errorf("%s, %q: got %v, %v", name, box, got, p.Diagnostics)
			}
		}
	}
}

func TestWhatIsNoOpenBox(t *testing.T) {
	for _, note := range []string{
		"- [x] Ship", "- [-] Ship", "- [ ] ~~Ship~~ dropped", "- [ ]", "```\n- [ ] Ship\n```", "<!--\n- [ ] Ship\n-->",
		"<!-- - [ ] Ship -->", "> - [ ] Ship", "- `[ ]` Ship", "Write [ ] before it", "- [open](http://a/b) it",
		"[]string is the type", "• [ ] — not started. The step has not been worked on.", "[ ] todo, [x] done",
		"- [!] — blocked (record reason in Notes)", "- [ ] = chưa làm", "| [ ] | Not started | Available |",
		"| default | [] |", "### Example\n- [ ] Ship", "For example:\n- [ ] Ship", "## Old steps\n- [ ] Ship",
		"[waiting] is what it prints",
	} {
		for name, start := range finished {
			if got := valid(t, []byte(start+"\n## Notes\n\n"+note+"\n")).Plan.OpenBoxes(); got != nil {
				t.Errorf("%s, %q: got %v", name, note, got)
			}
		}
	}
}

func TestOnlyAHeadingForMoreWorkHoldsAPlanOpen(t *testing.T) {
	for before, holds := range map[string]bool{
		"## Phase 2\n":                         true,
		"# PART II\n":                          true,
		"## Second phase\n":                    true,
		"## Tasks\n":                           true,
		"## Next steps\n":                      true,
		"## Phase 2: rotate the run log\n":     true,
		"## Phase 2\n### Template rendering\n": true,
		"## Notes\n**Phase 2**\n":              true,
		"## Notes\nRemaining tasks:\n":         true,
		"## Acceptance criteria\n":             false,
		"## Not part of this\n":                false,
		"## Partners\n":                        false,
		"## Phase 2\n## Notes\n":               false,
		"## Notes\nFor example:\n\nSo.\n":      false,
		"    ":                                 false, // the step's own checklist
	} {
		for name, start := range finished {
			p := valid(t, []byte(start+before+"- [ ] Ship\n")).Plan
			if need := engine.Next(p).Need; (need == engine.MoreSteps) != holds || (need == engine.Completed) == holds {
				t.Errorf("%s, %q: needs %s", name, before, need)
			}
			if got := p.With(engine.SettleUnasked(p)).Status; got != plan.StatusInProgress {
				t.Errorf("%s, %q: becomes %s unasked", name, before, got)
			}
			if got := p.With(engine.SettleForArchive(p)).Status; got != plan.StatusCompleted {
				t.Errorf("%s, %q: cannot be archived: %v", name, before, p.Diagnostics)
			}
		}
	}
}

func TestBoxesThatAreNobodysWork(t *testing.T) {
	for name, src := range map[string]string{
		"work is left": listFront + "[ ] Step 1: a\n\n## Phase 2\n- [ ] Ship\n",
		"skipped":      listFront + "[-] Step 1: a\n    - [ ] Ship\n",
		"not taken": header + "- AND: r\n  - OR: o\n    - ACTION: a (score: 0.9) [SUCCESS]\n" +
			"    - ACTION: b (score: 0.1) [PENDING]\n      - [ ] Ship\n",
		"a group's marker": header + "- [ ] AND: r\n  - [ ] OR: o\n    - [x] ACTION: a\n",
	} {
		if p := valid(t, []byte(src)).Plan; p.OpenBoxes() != nil || p.Diagnostics.Has(plan.OpenBox) {
			t.Errorf("%s: got %v", name, p.OpenBoxes())
		}
	}
}

func TestSamplesDrawNoFalseWarningOnceFinished(t *testing.T) {
	docs := map[string]*format.Document{}
	for _, name := range format.Names() {
		docs[string(name)] = format.New(name, "Phase 2 tasks", "", time.Now())
	}
	for _, path := range corpus(t) {
		docs[path] = valid(t, read(t, path))
	}
	for name, doc := range docs {
		p := doc.Plan.Clone()
		for _, n := range p.Nodes {
			n.State = plan.Success
		}
		hasBoxes := strings.HasSuffix(name, "crash-subtasks-extra-sections.md")
		if boxes := p.OpenBoxes(); (boxes != nil) != hasBoxes || p.HasMoreWork() || p.Diagnostics.Has(plan.NearMiss) {
			t.Errorf("%s: got %v, %v", name, boxes, p.Diagnostics)
		}
	}
}

func TestNearMissesOfADetailLine(t *testing.T) {
	for want, lines := range map[string][]string{
		"Run: `COMMAND`": {
			"Command: make", "**Cmd:** `make`", "Exec: ./build.sh", "Rnu: x", "Run `make all`", "Script:\n    ```sh\n    make\n    ```",
		},
		"Verify: `COMMAND`": {
			"Check: `go vet`", "Test: npm test", "Verfy: x", "Verfiy: x", "test_command: x", "Verify - `make test`",
			"Check: test -f out",
		},
		"Rollback: `COMMAND`": {"Undo: `rm x`", "Revert: git checkout .", "Roll back: x", "Rolback: x"},
		"Restore: PATH":       {"Restor: a"},
		"Timeout: 5m":         {"Timout: 3", "Time limit: 2 min", "Timeout 30s", "Timeout = 30s"},
		"Retries: 2":          {"Retry: 3", "Retires: 3", "Attempts: 3", "Retries: 3 times", "Retries: 1000"},
		"Files: PATH":         {"File: a.go", "Flies: a", "Creates: `src/a`"},
		"cd FOLDER &&":        {"Dir: web", "Cwd: `my app`", "Working directory: web/"},
		"NAME=value":          {"Env: CI=1", "Environment: `A=b`", "Env:\n      - A=b"},
		"": {
			"Note: `make`", "Why: it is fast", "Verification: `make test`", "Test: by hand in a browser",
			"Check: make sure that it loads", "Tests: `a_test.go`", "Test: `TestLogin`", "Fixes: #12", "Ran: `make`",
			"Environment: staging", "Deadline: Friday", "Retries: none", "Retries: 2", "Restart: nginx", "Fallback: `b c`",
			"Run the tests first", "Run `make` if it is stale", "Undo: ask the admin", "> Command: make", "Verified: yes",
			"- Example\n      - Command: make", "Directory: the one with the docs", "Note: Command: make",
		},
	} {
		for _, line := range lines {
			for name, start := range finished {
				got := withCode(valid(t, []byte(start+"    "+line+"\n")).Plan, plan.NearMiss)
				if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.Contains(got[0].Hint.String(), want)) {
					t.Errorf("%s, %q: got %v, want %q", name, line, got, want)
				}
			}
		}
	}
}

func TestANearMissMustAdjoinItsAction(t *testing.T) {
	for name, start := range finished {
		for after, want := range map[string]bool{"Dir: web\n": true, "\nDir: web\n": false, "## N\nDir: web\n": false} {
			if got := valid(t, []byte(start+after)).Plan.Diagnostics.Has(plan.NearMiss); got != want {
				t.Errorf("%s, %q: got %v", name, after, got)
			}
		}
	}
}

func TestARefusedStepIsNotAlsoAnOpenBox(t *testing.T) {
	p := parse(t, []byte(finished["list"]+"[ ] Step 1: b\n")).Plan
	if p.Valid() || p.Diagnostics.Has(plan.OpenBox) {
		t.Errorf("got %v", p.Diagnostics)
	}
}
