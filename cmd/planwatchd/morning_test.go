package main

import (
	"archive/zip"
	"encoding/json"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"planwatchd/internal/view/report"
)

const (
	// fullNight has a fallback, a changed test, a claim and a question.
	fullNight = treeHeader + "- AND: Goal\n  - OR: Pick\n    - ACTION: Quick way (score: 0.9)\n      - Verify: `sh check.sh`\n" +
		"    - ACTION: Slow way (score: 0.5)\n      - Verify: `sh check.sh`\n" +
		"  - ACTION: Rename it\n    - Verify: `sh name_test.sh`\n  - ACTION: Write the docs\n  - ACTION: Publish\n"
	fullNightsAgent = `case $S in
1.1.1) echo litter > litter;;
1.1.2) echo made > made; echo 'Mind: it is slow on big inputs.';;
1.2) echo new > name; echo 'grep -qx new name' > name_test.sh; echo 'RESULT: changed-tests: the name is new'; exit;;
1.3) echo docs > docs;;
1.4) grep -q 'the blue one' ~/prompt-$S-$A || { echo 'RESULT: blocked: Which registry?'; exit; }; touch published;;
esac` + sayDone

	threeSteps = treeHeader + "- AND: Goal\n  - ACTION: First\n    - Verify: `test -f 1.1`\n" +
		"  - ACTION: Second\n    - Verify: `test -f 1.2`\n  - ACTION: Third\n    - Verify: `test -f 1.3`\n"
	// eachItsOwnFile works differently once it has been told "too terse".
	eachItsOwnFile = "echo first > $S; grep -q 'too terse' ~/prompt-$S-$A && echo second > $S" + sayDone
)

func withFullNight(t *testing.T) *user {
	t.Helper()
	u := withStandIn(t, fullNight, fullNightsAgent)
	u.write("name", "old\n")
	u.write("name_test.sh", "grep -qx old name\n")
	return u
}

func (u *user) report() (r report.Report) {
	u.Helper()
	u.must(json.Unmarshal([]byte(u.exits(0, "report", "--json")), &r))
	return r
}

func (u *user) wantFiles(want string, names ...string) {
	u.Helper()
	var got []string
	for _, name := range names {
		got = append(got, strings.TrimSpace(u.read(name)))
	}
	if joined := strings.Join(got, "|"); joined != want {
		u.Errorf("%v hold %q, want %q", names, joined, want)
	}
}

func TestTheReportLeadsWithWhatNeedsAPersonAndOutlastsArchiving(t *testing.T) {
	u := withFullNight(t)
	u.contains(u.unattended(3), "`planwatchd report`")
	rest := u.exits(0, "report")
	for _, part := range []string{
		"3 of 4 steps done: 1 verified, 2 only claimed, 1 undone", "4 files, +4 −2",
		"## Needs a person", "**Question** · 1.4 Publish", "> Which registry?", "`planwatchd answer 1.4 TEXT`",
		"**Changed tests** · 1.2", "`name_test.sh`", "the name is new", "**Only claimed** · 1.3",
		"## What was done", "`sh check.sh` failed before this work, and passes with it", "> Mind: it is slow", "`made` +1 −0",
		"## Tried and undone", "1.1.1 Quick way", "Verify failed", "`litter` +1 −0 · 2 attempts", "## Not done",
	} {
		_, after, found := strings.Cut(rest, part)
		if !found {
			t.Fatalf("no %q in what is left of the report:\n%s", part, rest)
		}
		rest = after
	}

	u.exits(0, "answer", "1.4", "the blue one")
	u.unattended(0)
	_, said := u.feed(nil, 1, "status")
	u.contains(said, `The last one, "T", was completed`, "1 verified", "`planwatchd report`")
	r := u.report()
	slow := r.Find("1.1.2")
	if !r.Archived || r.Stage != report.Finished || len(r.Needs) != 3 || !slow.Proof.Before.Failed() ||
		slow.Note != "Mind: it is slow on big inputs." || len(r.Find("1.1.1").Proof.Shortfalls) != 2 {
		t.Errorf("after archiving: %+v", r)
	}
	file := u.exits(0, "report", "--html")
	u.contains(file, "<style>", `id="step-1.1.1"`, ">litter</p>", "Mind: it is slow")
	u.lacks(file, "<script", "<link", "<form", "src=", "http://")

	u.serve()
	_, overSocket := u.post("report", u.request(""))
	if want := u.exits(0, "report", "--json"); overSocket != want {
		t.Errorf("the socket gives:\n%s\nand the command:\n%s", overSocket, want)
	}
	if status, _ := u.post("reject", u.request(`, "id": "1.3"`)); status != 404 {
		t.Errorf("the socket answers reject with %d", status)
	}
}

func TestRejectingAMiddleStepKeepsTheOthers(t *testing.T) {
	for name, config := range map[string]string{"archived": "", "in its file": "archive: false\n"} {
		t.Run(name, func(t *testing.T) {
			u := withStandIn(t, threeSteps, eachItsOwnFile)
			u.configure(u.read("../pw/config.yaml") + config)
			u.unattended(0, "--check", "true")
			u.contains(u.exits(0, "reject", "1.2", "--reason", "too terse"),
				"Took the work of 1.2 out", "stays finished: 1.3", "`planwatchd run --check true --agent fake`")
			u.wantFiles("first||first|mine", "1.1", "1.2", "1.3", "untracked")
			u.contains(u.read(planFile), "rejected: too terse")
			u.lacks(u.exits(0, "diff"), "1.2")
			u.contains(u.exits(0, "report"), "Rejected. The reason: too terse.")
			u.exits(1, "reject", "1.2", "--reason", "again")

			u.unattended(0)
			u.wantCalls("1.1-1 1.2-1 1.3-1 1.2-1")
			u.contains(u.read("../prompt-1.2-1"), "has been taken out of the files")
			if told := strings.Count(u.read("../prompt-1.2-1"), "too terse"); told != 1 {
				t.Errorf("the prompt gives the reason %d times", told)
			}
			u.wantFiles("first|second|first", "1.1", "1.2", "1.3")
			u.contains(u.exits(0, "report"), "3 verified", "3 files, +3 −0", "Its earlier work was rejected: too terse.")
			if archives, _ := filepath.Glob(u.path(".claude/and-or-history/*.md")); len(archives) > 1 {
				t.Errorf("one plan has left %v", archives)
			}
		})
	}
}

func TestRejectingOnABranchAddsACommit(t *testing.T) {
	u := withStandIn(t, threeSteps, eachItsOwnFile)
	u.sh("git branch -M main")
	u.unattended(0, "--branch", "night")
	before := u.checkout()
	u.contains(u.exits(0, "reject", "1.2", "--reason", "too terse"), "committed on night")
	u.unattended(0)
	u.wantCalls("1.1-1 1.2-1 1.3-1 1.2-1")
	u.wantCommits("night",
		"First Plan-Step: 1.1 Plan-Evidence: verified A 1.1", "Second Plan-Step: 1.2 Plan-Evidence: verified A 1.2",
		"Third Plan-Step: 1.3 Plan-Evidence: verified A 1.3", "Undo: Second Plan-Step: 1.2 D 1.2",
		"Second Plan-Step: 1.2 Plan-Evidence: verified A 1.2")
	u.contains(u.sh("git show night:1.2"), "second")
	u.wantWorktrees(0)
	if after := u.checkout(); after != before {
		t.Errorf("the checkout was:\n%s\nand is:\n%s", before, after)
	}
}

func TestRejectingChangesNoFileWhereLaterWorkIsInTheWay(t *testing.T) {
	u := withStandIn(t, threeSteps, "echo $S > shared; "+eachItsOwnFile)
	u.unattended(0)
	u.contains(u.exits(0, "reject", "1.2", "--reason", "too terse"), "No file has changed", "shared")
	u.wantFiles("first|1.3", "1.2", "shared")
	u.contains(u.exits(0, "report"), "still in the project")
	u.unattended(0)
	u.contains(u.read("../prompt-1.2-1"), "too terse", "still in the files")
	u.wantFiles("second", "1.2")
}

func TestRejectingMergesWithLaterEditsOfTheSameFile(t *testing.T) {
	u := withStandIn(t, threeSteps, `touch $S; sed "s/^line ${S#1.}0$/step $S/" lines > new; mv new lines`+sayDone)
	u.sh("seq 40 | sed 's/^/line /' > lines")
	u.unattended(0)
	u.sh("echo mine >> lines")
	u.exits(0, "reject", "1.2", "--reason", "no")
	u.contains(u.read("lines"), "step 1.1\n", "line 20\n", "step 1.3\n", "mine\n")
	u.lacks(u.exits(0, "diff"), "step 1.2", "mine")
}

func TestARejectionThatCannotBeMadeChangesNothing(t *testing.T) {
	u := withStandIn(t, threeSteps, eachItsOwnFile)
	u.unattended(0)
	refused := func(code int, says string, args ...string) {
		t.Helper()
		_, said := u.feed(nil, code, append([]string{"reject"}, args...)...)
		u.contains(said, says)
		u.wantFiles("first", "1.2")
	}
	refused(2, "needs a reason", "1.2")
	refused(2, "needs a reason", "1.2", "--reason", " ")
	refused(1, "no node", "9", "--reason", "no")
	refused(1, "no work of its own", "1", "--reason", "no")
	archive := u.report().Path
	tonight := flat("Tonight", "Something else")
	u.write(planFile, tonight)
	refused(1, "holds another plan", "1.2", "--reason", "no", "--plan", archive)
	if u.read(planFile) != tonight {
		t.Errorf("the other plan is now:\n%s", u.read(planFile))
	}
}

func TestRejectingKeepsAnotherStepsQuestion(t *testing.T) {
	u := withFullNight(t)
	u.unattended(3)
	u.exits(0, "reject", "1.3", "--reason", "too terse")
	if r := u.report(); r.Needs[0].Text != "Which registry?" || r.Find("1.3").Outcome != report.Rejected {
		t.Errorf("%+v", r)
	}
	u.exits(0, "answer", "1.4", "the blue one")
	u.unattended(0)
	u.contains(u.read("../prompt-1.3-1"), "too terse")
}

func TestRejectingAStepThatNoRunDidReopensItWithTheReason(t *testing.T) {
	u := newUser(t)
	u.write("docs/plans/p.md", stepList("P", 2, "[ ] Step %d: Do it\n"))
	u.exits(0, "mark", "1", "done", "--plan", "docs/plans/p.md")
	u.exits(0, "mark", "2", "done", "--plan", "docs/plans/p.md")
	u.contains(u.exits(0, "reject", "1", "--reason", "too terse"), "No file has changed")
	u.contains(u.exits(0, "next"), "too terse")
	u.contains(u.read("docs/plans/p.md"), "[ ] Step 1", "[x] Step 2")
}

func TestRejectingACommandOrATaskOfAnotherToolTakesItsWorkOut(t *testing.T) {
	t.Run("a command", func(t *testing.T) {
		u := withStandIn(t, flat("T", "`touch built`", "Write it"), "touch written"+sayDone)
		u.unattended(0)
		u.exits(0, "reject", "1.1", "--reason", "too early")
		u.contains(u.sh("ls"), "written")
		u.lacks(u.sh("ls"), "built")
		u.unattended(0)
		u.contains(u.sh("ls"), "built")
		u.wantCalls("1.2-1")
	})
	t.Run("a task", func(t *testing.T) {
		const list = "specs/001-x/tasks.md"
		u := withStandIn(t, "", eachItsOwnFile)
		u.sh("rm " + planFile)
		u.write(list, "# Tasks: X\n\n- [ ] T001 First\n- [ ] T002 Second\n- [ ] T003 Third\n")
		u.unattended(0, "--plan", list)
		u.exits(0, "reject", "T002", "--reason", "too terse")
		u.wantFiles("# Tasks: X\n\n- [X] T001 First\n- [ ] T002 Second\n- [X] T003 Third|", list, "T002")
		u.unattended(0, "--plan", list)
		u.wantFiles("first|second|first", "T001", "T002", "T003")
	})
}

func TestATaskIsReportedAndRejectedWhole(t *testing.T) {
	const list = "docs/plans/kiln.md"
	u := withStandIn(t, "", eachItsOwnFile)
	u.sh("rm " + planFile)
	u.write(list, "# Kiln\n### Task 1: Fire\n- [ ] a\n- [ ] b\n### Task 2: Glaze\n- [ ] c\n- [ ] d\n### Task 3: Sell\n- [ ] e\n")
	u.unattended(0, "--plan", list)
	r := u.report()
	if len(r.Steps) != 3 || len(r.Needs) != 3 || r.Steps[1].Boxes != 2 || r.Steps[1].Attempts != 1 || r.Steps[1].Changes.Added != 1 {
		t.Fatalf("%+v", r)
	}
	glaze := r.Steps[1].Node
	u.contains(u.exits(0, "reject", glaze, "--reason", "too terse"), "Glaze", "Took the work")
	u.contains(u.read(list), "- [x] b", "- [ ] c\n- [ ] d", "- [x] e")
	u.wantFiles("first||first", r.Steps[0].Node, glaze, r.Steps[2].Node)
	if step := u.report().Find(glaze); step.Outcome != report.Rejected {
		t.Errorf("%+v", step)
	}
	u.unattended(0, "--plan", list)
	u.wantFiles("first|second|first", r.Steps[0].Node, glaze, r.Steps[2].Node)
}

func TestRejectingWhileTheBranchIsCheckedOutChangesNothing(t *testing.T) {
	u := withRepository(t, flat("T", "`touch one`"), "")
	u.exits(0, "run", "--branch", "work", "--yes")
	u.sh("git checkout -q work")
	u.contains(u.refused(1, "reject", "1.1", "--reason", "no"), "switch that checkout to another branch")
	u.sh("test ! -e " + planFile + "; git checkout -q main")
	u.contains(u.exits(0, "reject", "1.1", "--reason", "no"), "committed on work")
}

func TestRejectingACommandNamesAndKeepsWhatChangedWhileItRan(t *testing.T) {
	u := withStandIn(t, flat("T", "`echo mine >notes`", "Write it"), "touch written"+sayDone)
	u.unattended(0)
	said := u.exits(0, "reject", "1.1", "--reason", "no")
	u.contains(said, "any edit of yours: notes")
	_, rest, _ := strings.Cut(said, "under before/ in ")
	path, _, _ := strings.Cut(rest, "\n")
	kept, err := zip.OpenReader(path)
	u.must(err)
	defer kept.Close()
	notes, err := fs.ReadFile(kept, "before/notes")
	u.must(err)
	u.contains(string(notes), "mine")
}

func TestTheRunThatRejectOffersKeepsTheReviewAndTheCaps(t *testing.T) {
	u := withStandIn(t, threeSteps, eachItsOwnFile)
	u.unattended(0, "--review", "fake", "--max-time", "1h")
	u.contains(u.exits(0, "reject", "1.2", "--reason", "no"), "--review fake --max-time 1h")
}

func TestARejectedStepIsRedoneUnderTheSameCheck(t *testing.T) {
	u := withStandIn(t, oneStep, "touch made"+sayDone)
	u.unattended(0, "--check", "test -f kept")
	u.contains(u.refused(1, "reject", "1.11", "--reason", "no"), "`planwatchd report` shows the ids")
	u.exits(0, "reject", "1.1", "--reason", "no")
	u.contains(u.refused(1, "reject", "1.1", "--reason", "no"), "1.1 is open")
	u.contains(u.exits(0, "run", "--agent", "fake", "--dry-run"), "test -f kept", "Approved: no")
	u.contains(u.unattended(0), "--check passed when it last ran")
	u.exits(0, "reject", "1.1", "--reason", "no")
	u.lacks(u.unattended(0, "--check", ""), "test -f kept")
}
