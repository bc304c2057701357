package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// withRepository returns a user whose checkout has an edit, a staged file, an untracked one and an ignored one.
// Their agent "fake" is a shell script.
func withRepository(t *testing.T, plan, agent string) *user {
	t.Helper()
	needs(t, "git")
	u := newUser(t)
	u.write("../fake.sh", "S=$PLANWATCHD_STEP\ncat >/dev/null\n"+agent+"\necho 'RESULT: done'\n")
	u.configure(quickConfig + fmt.Sprintf("attempts: 1\nagents: {fake: {command: [sh, %s]}}\n", u.path("../fake.sh")))
	u.sh(`git init -q; git checkout -qb main; echo '*.env' >.gitignore; echo a >a; echo b >b; git add .; git commit -qm start
		echo edit >>b; echo staged >staged; git add staged; echo mine >untracked; echo secret >x.env`)
	u.write(planFile, plan)
	return u
}

// checkout prints all that a run on a branch must leave alone.
func (u *user) checkout() string {
	u.Helper()
	return u.sh(`git symbolic-ref HEAD; git rev-parse HEAD; git ls-files --stage; git stash list; cat .git/config
		find . -name .git -prune -o -name .claude -prune -o -type f ! -name '*and-or*.md' -exec cksum {} + | sort`)
}

// wantCommits compares the subjects, trailers and paths of a branch's own commits, the oldest first.
func (u *user) wantCommits(branch string, want ...string) {
	u.Helper()
	log := u.sh("git log --reverse --no-renames --name-status --format='|%s %(trailers)' main.." + branch)
	if got := strings.Join(strings.Fields(log), " "); got != "|"+strings.Join(want, " |") {
		u.Errorf("%s has:\n%s\nwant:\n%s", branch, strings.ReplaceAll(got, "|", "\n"), strings.Join(want, "\n"))
	}
}

func (u *user) wantWorktrees(want int) {
	u.Helper()
	if list := u.sh("git worktree list"); strings.Count(list, "\n") != want+1 {
		u.Errorf("want %d worktrees beside the checkout:\n%s", want, list)
	}
}

func (u *user) wantNoCopies() {
	u.Helper()
	if left, _ := filepath.Glob(u.home + "/pw/copies/*"); len(left) > 0 {
		u.Errorf("left over: %v", left)
	}
}

// worktree returns where `next` says that the work is.
func (u *user) worktree() string {
	u.Helper()
	var next struct{ Worktree string }
	u.must(json.Unmarshal([]byte(u.exits(0, "next", "--json")), &next))
	if next.Worktree == "" {
		u.Fatal("the plan has no worktree")
	}
	return next.Worktree
}

func (u *user) refused(code int, args ...string) string {
	u.Helper()
	_, stderr := u.feed(nil, code, args...)
	return stderr
}

const branchPlan = "# AND/OR Plan: T\nStatus: in_progress\n\n- AND: Goal\n"

func TestEachCommitHoldsJustItsStep(t *testing.T) {
	u := withRepository(t, branchPlan+"  - ACTION: Add one\n    - Verify: `test -f one && test -f x.env`\n"+
		"  - OR: Pick\n    - ACTION: Bad way (score: 0.9)\n      - Verify: `false`\n"+
		"    - ACTION: Good way (score: 0.5)\n      - Verify: `grep -q more b`\n"+
		"  - ACTION: `rm a; echo 3 >three`\n  - ACTION: `true`\n",
		"case $S in 1.1) echo 1 >one; git add -A; git commit -qm mine;; 1.2.1) echo x >litter;; 1.2.2) echo more >>b;; esac")
	u.sh("printf '#!/bin/sh\\nexit 1\\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; git config commit.gpgsign true")
	before := u.checkout()
	u.contains(u.exits(0, "run", "--agent", "fake", "--branch", "work", "--yes"),
		"worktree of the branch work", "1.1 is committed on work", "The work is on the branch work.",
		"which no commit holds: staged, untracked\n", "a commit of your uncommitted edits to: b\n")
	u.contains(u.exits(0, "report"), "**Your edits**", "uncommitted edits to `b`")
	u.wantCommits("work",
		"Add one Plan-Step: 1.1 Plan-Evidence: verified A one",
		"Keep uncommitted edits from before step 1.2.2 M b",
		"Good way Plan-Step: 1.2.2 Plan-Evidence: verified M b",
		"`rm a; echo 3 >three` Plan-Step: 1.3 Plan-Evidence: verified D a A three")
	if after := u.checkout(); after != before {
		t.Errorf("the checkout was:\n%s\nand is:\n%s", before, after)
	}
	u.wantWorktrees(0)
	u.wantNoCopies()
	u.contains(u.exits(0, "diff"), "+++ b/one", "+more", "--- a/a")
	u.contains(u.exits(0, "logs"), "The work is on the branch work.")
	u.contains(u.sh("rm .git/hooks/pre-commit; git stash -q -- b staged; git merge -q work; cat b"), "b\nedit\nmore\n")
}

func TestALargeFileIsCommittedAsAPointer(t *testing.T) {
	needs(t, "git-lfs")
	u := withRepository(t, flat("T", "`echo large >new.bin`", "`grep -qx large new.bin`"), "")
	u.sh("git lfs install --skip-repo; git lfs track '*.bin'; git add .gitattributes; git commit -qm lfs .gitattributes")
	u.exits(0, "run", "--branch", "work", "--yes")
	u.contains(u.sh("git show work:new.bin"), "version https://git-lfs.github.com/spec/v1", "size 6")
	u.wantWorktrees(0)
	u.restoreLast()
	u.exits(0, "retry", "1.2")
	u.contains(u.sh("cat "+u.worktree()+"/new.bin"), "large")
}

func (u *user) restoreLast() {
	u.Helper()
	var history struct{ Versions []struct{ Version string } }
	u.must(json.Unmarshal([]byte(u.exits(0, "history", "--json")), &history))
	u.exits(0, "restore", history.Versions[0].Version)
}

func TestCommandsThatNameTheCheckoutStayInTheWorktree(t *testing.T) {
	u := withRepository(t, "", "")
	u.write(planFile, flat("T", "`echo 1 >"+u.root+"/one; echo 2 >$PROJECT/two`"))
	u.env = append(u.env, "PROJECT="+u.root)
	before := u.checkout()
	u.exits(0, "run", "--branch", "work", "--yes")
	u.contains(u.sh("git ls-tree --name-only work"), "one", "two")
	if after := u.checkout(); after != before {
		t.Errorf("the checkout was:\n%s\nand is:\n%s", before, after)
	}
}

func TestARestoreOnABranchIsMadeInItsWorktree(t *testing.T) {
	u := withRepository(t, branchPlan+"  - OR: Pick\n    - ACTION: `echo bad >a; false` (score: 0.9)\n      - Restore: a\n"+
		"    - ACTION: `cp a good` (score: 0.5)\n", "")
	u.exits(0, "run", "--branch", "work", "--yes")
	u.wantCommits("work", "`cp a good` Plan-Step: 1.1.2 Plan-Evidence: verified A good")
	if got := u.sh("git show work:good; cat a"); got != "a\na\n" {
		t.Errorf("got %q", got)
	}
}

func TestPlansOnBranchesRunAtOnce(t *testing.T) {
	u := withRepository(t, "", "")
	u.must(os.Remove(u.path(planFile)))
	u.configure(quickConfig + "parallel: 3\n")
	u.serve()
	for _, name := range []string{"one", "two", "three"} {
		u.write(name+".and-or.md", flat(name, fmt.Sprintf(
			"`echo in-%[1]s; touch %[1]s ~/began-%[1]s; until test -e ~/go-%[1]s; do sleep 0.02; done`", name)))
	}
	u.exits(0, "enqueue", "--yes", "--plan", "one.and-or.md", "--branch", "one")
	u.exits(0, "enqueue", "--yes", "--plan", "two.and-or.md", "--branch", "two")
	u.exits(0, "enqueue", "--yes", "--plan", "three.and-or.md")
	u.await("all three to begin", func() bool {
		began, _ := filepath.Glob(u.home + "/began-*")
		return len(began) == 3
	})
	u.contains(u.exits(0, "queue"), "(on one)", "(on two)")
	u.contains(u.exits(0, "status", "one.and-or.md"), "run 1 is at work", "Branch: one, whose work is in")
	u.contains(u.exits(0, "status", "two.and-or.md"), "run 2 is at work")
	u.contains(u.refused(1, "run", "--plan", "two.and-or.md"), "run 2 is still running")
	u.contains(u.refused(1, "cancel"), "3 active runs", "planwatchd cancel 1")

	u.sh("touch ~/go-three ~/go-two")
	u.exits(0, "wait", "3")
	u.contains(u.exits(0, "wait", "2"), "on the branch two")
	u.contains(u.exits(0, "logs", "2"), "in-two")
	u.contains(u.exits(0, "cancel"), "Run 1 is cancelled")
	u.contains(u.sh("git diff --name-only main two"), "two")
	u.lacks(u.sh("git diff --name-only main two; ls one two 2>/dev/null || true"), "one", "three")
}

func TestABranchThatCannotBeHadIsRefusedWithTheFix(t *testing.T) {
	u := withRepository(t, flat("T", "`touch one`", "Think"), "")
	for _, command := range []string{"run", "approve"} {
		u.contains(u.refused(1, command, "--yes", "--branch", "main"), "there is a branch main", "choose another name")
		u.contains(u.refused(2, command, "--yes", "--branch", "a b"), "not a valid name", "use letters")
		u.contains(u.refused(2, command, "--yes", "--branch", ""), "not a valid name")
	}
	u.contains(u.refused(3, "run", "--branch", "work"), "`planwatchd approve --branch work`")
	u.lacks(u.exits(0, "status"), "Branch:")

	u.exits(0, "approve", "--yes", "--branch", "typo")
	u.contains(u.exits(0, "status"), "Branch: typo, whose worktree `planwatchd run` makes")
	u.sh("git branch typo")
	u.contains(u.exits(3, "run"), "there is a branch typo", "choose another name")
	u.exits(3, "run", "--branch", "work")
	u.exits(3, "run", "--branch", "work")
	u.contains(u.refused(1, "run", "--branch", "other"), "is on the branch work", "needs no --branch")

	u.write("here.and-or.md", flat("Here", "`touch here`", "Ponder"))
	u.exits(3, "run", "--yes", "--plan", "here.and-or.md")
	u.contains(u.refused(1, "run", "--plan", "here.and-or.md", "--branch", "late"), "already worked in the checkout")

	u.write("../bare/"+planFile, flat("T", "`true`"))
	inBare := []string{"-C", u.home + "/bare", "run", "--yes", "--branch", "work"}
	u.contains(u.refused(2, inBare...), "no git repository", "git init")
	u.sh("git init -q ../bare")
	u.contains(u.refused(2, inBare...), "no commit", "make a first commit")
}

func TestAPersonsStepsAreCommittedByTheirMarks(t *testing.T) {
	u := withRepository(t, branchPlan+"  - ACTION: First\n    - Verify: `test -f first`\n  - ACTION: Second\n    - Files: second\n", "")
	u.contains(u.exits(3, "run", "--yes", "--branch", "work"), "on the branch work, in ")
	worktree := u.worktree()
	u.sh("touch first")
	u.exits(1, "mark", "1.1", "done")
	u.sh("rm first; touch " + worktree + "/first")
	u.contains(u.sh("cd "+worktree+"; planwatchd mark 1.1 done --plan "+planFile), "1.1 is committed on work")
	u.sh("touch " + worktree + "/second")
	u.contains(u.exits(0, "recover", "--dry-run"), "work", "second")
	last := u.sh("cd " + worktree + "; planwatchd mark 1.2 done")
	u.contains(last, "The plan is complete", "1.2 is committed on work", "The work is on the branch work.")
	u.lacks(last, "Missing", "whose work is in")
	u.wantCommits("work",
		"First Plan-Step: 1.1 Plan-Evidence: verified A first", "Second Plan-Step: 1.2 Plan-Evidence: claimed A second")
	u.wantWorktrees(0)
	u.wantNoCopies()
}

func TestARunCommitsTheLastStepOfAPlanThatWasArchivedUnderIt(t *testing.T) {
	u := withRepository(t, treeHeader+"- AND: Goal\n  - ACTION: Last\n    - Run: `touch last; sh ~/finish.sh`\n", "")
	u.write("../finish.sh", `cd ~/project; mkdir -p .claude/and-or-history
		sed 's/IN_PROGRESS/SUCCESS/; s/in_progress/completed/' `+planFile+` >.claude/and-or-history/2026-03-11-t.md
		rm `+planFile+"; sleep 0.1") // the run then finds an archive that is older than its look
	u.exits(0, "run", "--yes", "--branch", "work")
	u.wantCommits("work", "Last Plan-Step: 1.1 Plan-Evidence: claimed A last")
	u.wantWorktrees(0)
}

func TestAMarkCommitsForAQueuedRunThatWaits(t *testing.T) {
	u := withRepository(t, flat("T", "First", "Second"), "")
	u.serve()
	u.exits(0, "enqueue", "--branch", "work")
	for i, name := range []string{"First", "Second"} {
		u.await("the run to wait for "+name, func() bool {
			return strings.Contains(u.exits(0, "queue"), name+" is for the agent")
		})
		u.sh("touch " + u.worktree() + "/" + name)
		u.exits(0, "mark", fmt.Sprint("1.", i+1), "done")
	}
	u.exits(0, "wait")
	u.wantCommits("work",
		"First Plan-Step: 1.1 Plan-Evidence: claimed A First", "Second Plan-Step: 1.2 Plan-Evidence: claimed A Second")
	u.wantWorktrees(0)
}

func TestAQueuedRunCommitsWithItsSubmittersEnvironment(t *testing.T) {
	u := withRepository(t, flat("T", "`echo quiet >new.up`"), "")
	u.write("../bin/shout", "#!/bin/sh\ntr a-z A-Z\n")
	u.sh(`chmod +x ../bin/shout; echo '*.up filter=shout' >.git/info/attributes
		git config filter.shout.clean shout; git config filter.shout.required true`)
	own := slices.Clone(u.env)
	u.env = append(u.env, "GIT_COMMITTER_EMAIL=daemon@example.com")
	u.serve()
	u.env = slices.Concat(own, []string{"PATH=" + u.home + "/bin:" + os.Getenv("PATH"), "GIT_AUTHOR_NAME=Submitter"})
	u.exits(0, "enqueue", "--branch", "work", "--yes")
	u.exits(0, "wait")
	commit := u.sh("git show --format=fuller work")
	u.contains(commit, "Submitter", "+QUIET")
	u.lacks(commit, "daemon@")
}

func TestAWorktreeWithUncommittedWorkStays(t *testing.T) {
	u := withRepository(t, flat("T", "`echo key >new.env; touch one`"), "")
	u.contains(u.exits(0, "run", "--yes", "--branch", "work"), "stays, since no commit holds these: new.env", "git worktree remove")
	u.wantCommits("work", "`echo key >new.env; touch one` Plan-Step: 1.1 Plan-Evidence: verified A one")
	u.contains(u.exits(0, "remove"), "Kept "+u.home+"/pw/copies/")
	u.wantWorktrees(1)
}

func TestAPlanIsReopenedOnItsOwnBranch(t *testing.T) {
	u := withRepository(t, flat("T", "`echo 1 >one`", "`test -e ~/mended && cat one >>two`"), "")
	u.exits(1, "run", "--yes", "--branch", "work")
	u.wantWorktrees(0)
	u.sh("touch ~/mended; echo later >later; git add later; git commit -qm later later")
	u.contains(u.exits(0, "retry"), "Branch: work, whose work is in")
	u.exits(0, "run")
	u.restoreLast()
	u.exits(0, "retry", "1.2")
	u.exits(0, "run", "--yes")
	if got := u.sh("git show work:two; git ls-tree --name-only work"); got != "1\n1\n.gitignore\na\nb\none\ntwo\n" {
		t.Errorf("the branch has:\n%s", got)
	}
	u.wantWorktrees(0)
}

func TestCopiesGoAtOnceAndKeptFilesAfterThirtyDays(t *testing.T) {
	u := withRepository(t, flat("T", "Change it", "Stop"), "rm -f untracked; [ $S = 1.1 ] || { echo 'RESULT: blocked: no'; exit; }")
	u.configure(u.read("../pw/config.yaml") + "archive: false\n")
	u.exits(3, "run", "--agent", "fake", "--yes")
	room := func() string {
		out, _ := u.command("doctor").Output() // other findings may make it fail
		return string(out)
	}
	u.contains(room(), "in copies", "`planwatchd remove "+u.root+"` frees that")
	u.lacks(room(), " 0 KiB in copies")
	u.exits(0, "mark", "1.2", "done")
	u.wantNoCopies()
	u.contains(room(), " 0 KiB in copies")

	logs, _ := filepath.Glob(u.home + "/pw/roots/*/plans/*/work")
	u.write("other.and-or.md", flat("Other", "Wait"))
	for _, days := range []int{29, 31} {
		over := fmt.Sprintf(`{"version": 3, "since": %q}`, time.Now().AddDate(0, 0, -days).Format(time.RFC3339))
		u.must(os.WriteFile(filepath.Dir(logs[0])+"/over", []byte(over), 0o600))
		u.exits(3, "run", "--plan", "other.and-or.md")
		if _, err := os.Stat(logs[0]); (err == nil) != (days < 30) {
			t.Errorf("after %d days: %v", days, err)
		}
	}
}

func TestRemoveFreesTheRoomOfAPlanUnderWay(t *testing.T) {
	u := withRepository(t, flat("T", "`touch one`", "Think"), "")
	u.exits(3, "run", "--yes", "--branch", "work")
	u.exits(0, "remove")
	u.wantWorktrees(0)
	u.wantNoCopies()
	if logs, _ := filepath.Glob(u.home + "/pw/roots/*/plans/*/work"); len(logs) > 0 {
		t.Errorf("left over: %v", logs)
	}
	u.exits(3, "run", "--yes")
	u.sh("test -f " + u.worktree() + "/one")
}

func TestRemoveKeepsWorkThatHasNotLanded(t *testing.T) {
	u := withRepository(t, flat("T", "Write it"), "[ -e half ] || { echo draft >half; echo 'RESULT: blocked: which?'; exit; }")
	u.exits(3, "run", "--yes", "--agent", "fake")
	u.contains(u.exits(0, "remove"), "Kept "+u.home+"/pw/roots/")
	u.wantNoCopies()
	u.exits(0, "answer", "1.1", "this one")
	u.exits(0, "run", "--yes", "--agent", "fake")
	if got := u.read("half"); got != "draft\n" {
		t.Errorf("the first attempt's file holds %q", got)
	}
}

func TestWorkThatCannotBeCommittedStopsTheRunAndStays(t *testing.T) {
	u := withRepository(t, flat("T", "`echo key >secret`", "`touch after`"), "")
	u.sh("echo 'secret filter=git-crypt' >.gitattributes; git add .gitattributes; git commit -qm filter .gitattributes")
	u.contains(u.exits(3, "run", "--yes", "--branch", "work"), "could not be committed", "git-crypt unlock")
	u.sh("test -f " + u.worktree() + "/secret; git diff --quiet main work; git config filter.git-crypt.clean 'tr a-z A-Z'")
	u.exits(0, "run")
	u.contains(u.sh("git show work:secret; git ls-tree work"), "KEY", "after")
}

func TestARunSaysWhatItsWorktreeLacks(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root reads every file")
	}
	u := withRepository(t, flat("T", "`touch one`"), "")
	u.sh("chmod 0 untracked")
	u.contains(u.exits(0, "run", "--yes", "--branch", "work"), "worktree lacks untracked, since it cannot be read")
}

func TestARolledBackStepIsTakenOutByACommit(t *testing.T) {
	u := withRepository(t, branchPlan+"  - OR: Pick\n    - AND: Bad (score: 0.9)\n      - ACTION: Add one\n"+
		"      - ACTION: `false`\n    - ACTION: `touch two` (score: 0.5)\n", "touch one")
	u.exits(0, "run", "--agent", "fake", "--branch", "work", "--yes")
	u.wantCommits("work", "Add one Plan-Step: 1.1.1.1 Plan-Evidence: claimed A one", "Undo: Add one Plan-Step: 1.1.1.1 D one",
		"`touch two` Plan-Step: 1.1.2 Plan-Evidence: verified A two")
	u.wantWorktrees(0)
}

func TestTheDaemonTidiesUpAfterAPlanThatWasTickedByHand(t *testing.T) {
	u := withRepository(t, flat("T", "First"), "")
	u.exits(3, "run", "--branch", "work")
	worktree := u.worktree()
	u.serve()
	u.sh("touch " + worktree + "/first")
	u.write(planFile, strings.ReplaceAll(u.read(planFile), "First [PENDING]", "First [SUCCESS]"))
	u.await("the worktree to go", func() bool {
		_, err := os.Stat(worktree)
		return err != nil
	})
	u.wantCommits("work", "First Plan-Step: 1.1 Plan-Evidence: claimed A first")
}

func TestAFileWrittenBesideTheWorktreeKeepsIt(t *testing.T) {
	u := withRepository(t, flat("T", "`echo rows >../dump.sql`"), "")
	u.contains(u.exits(0, "run", "--branch", "work", "--yes"), "no commit holds these: ../dump.sql")
	u.contains(u.sh("find "+u.home+"/pw/copies -name dump.sql -type f -exec cat {} +"), "rows")
}

func TestReplanByHandReadsTheBranchsWork(t *testing.T) {
	u := withRepository(t, branchPlan+"  - ACTION: Add one\n  - ACTION: Add two\n    - Verify: `test -f two`\n",
		"test $PLANWATCHD_ROLE = work && touch one || { printf '```\\n- ACTION: Build on %s\\n```\\n' on?; exit; }")
	u.exits(1, "run", "--agent", "fake", "--branch", "work", "--yes")
	u.contains(u.exits(0, "replan", "--yes"), "Next: 1.2.2 Build on one")
}
