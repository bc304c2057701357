package branch_test

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/work/branch"
)

func TestCheckSaysWhatIsWrong(t *testing.T) {
	r := newRig(t, "git branch topic/one")
	r.must(branch.Check(t.Context(), r.root, "topic/two"))
	for _, name := range []string{"", "a b", "-f", "HEAD", "a..b", "@{-1}", "a\x00"} {
		r.wantFault(branch.Check(t.Context(), r.root, name), fault.Usage, "not a valid name")
	}
	for _, name := range []string{"main", "Main", "topic", "main/x"} {
		r.wantFault(branch.Check(t.Context(), r.root, name), fault.Conflict, "there is a branch")
	}
	empty := r.tempDir()
	r.wantFault(branch.Check(t.Context(), empty, "work"), fault.Usage, "no git repository")
	r.sh(empty, "git init -q")
	r.wantFault(branch.Check(t.Context(), empty, "work"), fault.Usage, "no commit")
	r.sh(r.root, "git config --global --unset user.email; git config user.useConfigOnly true")
	r.wantFault(branch.Check(t.Context(), r.root, "work"), fault.BadConfig, "whose name")
}

func TestTheBranchStartsFromHeadWithTheCheckoutsFiles(t *testing.T) {
	r := newRig(t, `git update-ref refs/remotes/origin/main HEAD; git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main
		mkdir sub; echo c >sub/c; git add sub; git commit -qm unpushed; echo edit >>a; echo new >untracked; echo secret >x.env`)
	r.options.Root += "/sub"
	r.create()
	r.want(r.top, "git log -1 --format=%s; git branch --show-current; cat c ../x.env", "unpushed\nwork\nc\nsecret")
	r.want(r.top, "git diff-index --name-only HEAD; git status --porcelain", "a\n M a\n?? untracked")
}

func TestCreateNeedsNoWorkingFilter(t *testing.T) {
	r := newRig(t, `echo 'a filter=lfs' >.gitattributes; git add .; git commit -qm attributes
		git config filter.lfs.process 'no-such-git-lfs filter-process'; git config filter.lfs.required true`).create()
	r.want(r.top, "cat a", "a")
}

func TestCreatingAgainKeepsTheWork(t *testing.T) {
	r := newRig(t, "").create()
	r.commit(r.step("echo 2 >a; echo 2 >b", "a"), "One")
	r.create().want(r.top, "cat a b", "2\n2")
	_, err := branch.Create(t.Context(), r.newOptions(), "work")
	r.wantFault(err, fault.Conflict, "there is a branch work")
	r.must(os.RemoveAll(r.options.Dir))
	r.create().want(r.top, "cat a b; git status --porcelain", "2\nb")
}

func TestAWorktreeIsMadeAgainForTheBranchAsItIs(t *testing.T) {
	r := newRig(t, "echo mine >untracked; echo secret >x.env").create()
	r.commit(r.step("echo 2 >a; rm b; mkdir d; echo 2 >d/new", "a", "b", "d/new"), "One")
	r.close()
	r.sh(r.root, "echo later >c; git add c; git commit -qm later; git worktree add -q ../other work")
	_, err := branch.Create(t.Context(), r.options, "work")
	r.wantFault(err, fault.Conflict, "checked out elsewhere")
	r.sh(r.root, "git worktree remove ../other")
	r.create().want(r.top, "ls; cat a; git status --porcelain", "a\nd\nuntracked\nx.env\n2\n?? untracked")
	if got := branch.InCheckout(r.top + "/d"); got != r.root {
		t.Errorf("the worktree's d stands for %s", got)
	}
	r.commit(r.step("echo 3 >a", "a"), "Two")
	r.close()
	r.wantLog("One: M a D b A d/new Two: M a")
}

func TestCreateFinishesAfterAKill(t *testing.T) {
	r := newRig(t, "echo edit >a")
	for n, reached := 0, true; reached; n++ {
		o, name := r.newOptions(), fmt.Sprint("work", n)
		stop := r.failGit(fmt.Sprint(n))
		_, _ = branch.Create(t.Context(), o, name)
		reached = stop()
		top, err := branch.Create(t.Context(), o, name)
		r.must(err)
		r.want(top, "git status --short --branch; git worktree list | wc -l | tr -d ' '", fmt.Sprintf("## %s\n M a\n%d", name, n+2))
	}
}

func TestCreatesAtOnce(t *testing.T) {
	r := newRig(t, "")
	names := []string{"one", "two", "three", "same", "same"}
	errs := make([]error, len(names))
	var group sync.WaitGroup
	for i, name := range names {
		o := r.newOptions()
		group.Go(func() { _, errs[i] = branch.Create(t.Context(), o, name) })
	}
	group.Wait()
	r.must(errors.Join(errs[:3]...))
	if (errs[3] == nil) == (errs[4] == nil) {
		t.Errorf("for one name: %v; %v", errs[3], errs[4])
	}
}
