package branch_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/work/branch"
	"planwatchd/internal/work/delta"
)

func TestAStepIsOneCommitOfItsOwnPaths(t *testing.T) {
	r := newRig(t, "echo mine >b; echo mine >untracked").create()
	d := r.step("echo 2 >a; echo c >:c; chmod +x :c; ln -s a l; echo key >k.env; mkdir empty", "a", ":c", "l", "k.env", "empty")
	r.sh(r.top, "echo later >a; git add b")
	hash, err := branch.CommitDelta(t.Context(), r.top, "work", d, branch.Commit{Subject: "# Add\n\nPlan-Step: 9 \x1b", Step: "1.2", Evidence: "verified", ID: "x"})
	r.must(err)
	r.want(r.top, "git log -1 --format='%H %an%n%B'", hash+" Ann\n"+`# Add Plan-Step: 9 \x1b`+"\n\nPlan-Step: 1.2\nPlan-Evidence: verified")
	r.want(r.top, "git diff-tree -r main work | cut -d' ' -f2,5; git show work:a", "100755 A\t:c\n100644 M\ta\n120000 A\tl\n2")
	r.want(r.top, "git status --porcelain", " M a\nM  b\n?? untracked")
	r.commit(delta.Reverse(d), "Take out")
	r.want(r.top, "git diff main work; git log -1 --format=%B", "Take out\n\nPlan-Step: 1")
}

func TestUncommittedEditsGetACommitOfTheirOwn(t *testing.T) {
	r := newRig(t, "echo mine >>a; echo mine >>b; echo mine >u").create()
	r.commit(r.step("echo step >>a; rm u; mkdir u; echo c >u/c", "a", "u", "u/c"), "One")
	r.wantLog("Keep uncommitted edits from before step 1: M a A u One: M a D u A u/c")
	r.want(r.top, "git show work~:a; git status --porcelain", "a\nmine\n M b")
}

func TestNoCommitIsEmpty(t *testing.T) {
	r := newRig(t, "echo mine >>a").create()
	for _, d := range []*delta.Delta{r.step("echo 1 >x.env", "x.env"), r.step("chmod 600 a", "a")} {
		if hash := r.commit(d, "Nothing"); hash != "" {
			t.Errorf("committed %s", hash)
		}
	}
	r.commit(r.step("echo 2 >a; echo 2 >b; git commit -qam own", "a", "b"), "A command that commits")
	r.commit(r.step("echo 3 >b; git commit -qam again; echo 4 >b", "b"), "And goes on")
	r.wantLog("own: M a M b again: M b And goes on: M b")
}

func TestAKillMakesNoSecondCommit(t *testing.T) {
	r := newRig(t, "").create()
	for n, reached := 0, true; reached; n++ {
		r.sh(r.top, "echo edit >>a")
		d, label := r.step("echo step >>a", "a"), fmt.Sprint("Step ", n)
		stop := r.failGit(fmt.Sprint(n))
		_, _ = r.tryCommit(d, label)
		reached = stop()
		hash := r.commit(d, label)
		r.want(r.top, "git rev-list --count main..work; git rev-parse work; git status --porcelain", fmt.Sprint(2*n+2, "\n", hash))
	}
}

func TestTheUsersRepositoryIsLeftAlone(t *testing.T) {
	r := newRig(t, `echo stashed >a; git stash -q; echo staged >b; git add b; git branch other
		git config commit.gpgSign true; git config gpg.program "$PWD/.git/spy"; git config branch.autoSetupMerge always
		printf '#!/bin/sh\necho $0 >>%s/.git/ran; exit 1\n' "$PWD" >.git/spy; chmod +x .git/spy; : >.git/ran; mkdir -p .git/hooks
		for hook in pre-commit commit-msg post-commit post-checkout post-index-change reference-transaction; do cp .git/spy .git/hooks/$hook; done`)
	const state = "cksum .git/index .git/config .git/HEAD .git/ran a b; git for-each-ref | grep -v heads/work"
	before := r.sh(r.root, state)
	r.create().commit(r.step("echo 2 >a", "a"), "One")
	r.close()
	r.want(r.root, state, before)
	r.wantLog("One: M a")
}

func TestTheIdentityMayComeFromTheEnvironment(t *testing.T) {
	r := newRig(t, "").create()
	t.Setenv("GIT_AUTHOR_NAME", "Bo")
	r.commit(r.step("echo 2 >a", "a"), "One")
	r.want(r.top, "git log -1 --format='%an %cn'", "Bo Ann")
}

func TestAnLFSFileIsCommittedAsAPointer(t *testing.T) {
	need(t, "git-lfs")
	r := newRig(t, "git lfs install; git lfs track '*.bin'; echo old >x.bin; git add .; git commit -qm lfs")
	config := r.sh(r.root, "cat .git/config")
	r.create().commit(r.step("echo new >x.bin", "x.bin"), "One")
	r.wantLog("One: M x.bin")
	if kept := r.close(); kept != "" {
		t.Errorf("kept %s", kept)
	}
	r.want(r.root, "git show work:x.bin | head -1; git show work:x.bin | git lfs smudge", "version https://git-lfs.github.com/spec/v1\nnew")
	r.want(r.root, "cat .git/config", config)
}

// The filter is a script in the project, and looks for its key where git-crypt does.
func TestAFilterFindsItsScriptAndItsKey(t *testing.T) {
	r := newRig(t, `mkdir .git/git-crypt s; echo n-za-m >.git/git-crypt/key
		echo 'key=$(cat "$(git rev-parse --git-dir)/git-crypt/key") && tr a-z $key' >s/crypt.sh
		git config filter.git-crypt.clean 'sh s/crypt.sh'; git config filter.git-crypt.smudge false; git config filter.git-crypt.required true
		echo old >s/secret; echo 'secret filter=git-crypt' >s/.gitattributes; git add s/secret; git commit -qm secret`).create()
	r.commit(r.step("echo new >s/secret", "s/secret"), "One")
	r.wantLog("One: M s/secret")
	r.want(r.top, "git show work:s/secret", "arj")
}

func TestLineEndingsAreStoredAsGitAddWould(t *testing.T) {
	r := newRig(t, `printf '1\r\n' >dos; git add dos; git commit -qm dos; git config core.autocrlf input`).create()
	r.commit(r.step(`printf '2\r\n' >>dos; printf '3\r\n' >new`, "dos", "new"), "One")
	r.wantLog("One: M dos A new")
	r.want(r.top, "git show work:dos work:new", "1\r\n2\r\n3")
}

func TestWhatCannotBeCommittedIsAnErrorAndIsKept(t *testing.T) {
	const required = "echo 'x filter=f' >.gitattributes; git config filter.f.required true; "
	const submodule = "git init -q sub; echo 1 >sub/x; git -C sub add x; git -C sub commit -qm x; git submodule -q add ./sub sub; "
	for name, c := range map[string]struct {
		setup, path string
		code        fault.Code
		words       string
	}{
		"a failing filter":        {required + "git config filter.f.clean false", "x", fault.Failed, "filter 'f' failed"},
		"a missing program":       {required + "git config filter.f.process no-such-filter", "x", fault.Failed, "no-such-filter"},
		"a filter that prompts":   {required + "git config filter.f.clean 'read word </dev/tty'", "x", fault.Failed, "filter 'f' failed"},
		"LFS is not set up":       {"echo 'x filter=lfs' >.gitattributes", "x", fault.BadConfig, "lfs is not set up"},
		"a submodule":             {submodule + "git commit -qm sub", "sub/x", fault.Unsupported, "in the submodule sub"},
		"a staged submodule":      {submodule, "sub/x", fault.Unsupported, "in the submodule sub"},
		"a name that git refuses": {"git config core.protectNTFS true", "git~1", fault.Unsupported, "refuses its name"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.setup).create()
			_, err := r.tryCommit(r.step("echo 2 >a; echo 2 >"+c.path, "a", c.path), "One")
			r.wantFault(err, c.code, c.words)
			r.wantLog("")
			if kept := r.close(); kept != "a "+c.path {
				t.Errorf("kept %q", kept)
			}
		})
	}
}

func TestAFilterThatHangsIsEnded(t *testing.T) {
	r := newRig(t, "echo 'x filter=f' >.gitattributes; git config filter.f.clean 'sleep 600'").create()
	d := r.step("echo 1 >x", "x")
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := branch.CommitDelta(ctx, r.top, "work", d, branch.Commit{}); err == nil {
		t.Fatal("no error")
	}
	r.sh(r.root, "git config filter.f.clean cat")
	r.commit(d, "One")
	r.wantLog("One: A x")
}

func TestABranchThatWasMovedOrTakenIsRefused(t *testing.T) {
	for script, words := range map[string]string{
		"git update-ref refs/heads/work main": "was moved",
		"git checkout -q --detach work; echo theirs >b; git commit -qam theirs; git update-ref refs/heads/work HEAD": "lacks the changes to b",
		"git checkout -q --ignore-other-worktrees work":                                                              "also checked out",
		"git -C $top checkout -q --detach; git checkout -q work":                                                     "has left the branch",
	} {
		r := newRig(t, "").create()
		r.commit(r.step("echo 2 >a", "a"), "One")
		tip := r.sh(r.root, strings.ReplaceAll(script, "$top", r.top)+"; git rev-parse work")
		_, err := r.tryCommit(r.step("echo 3 >b", "b"), "Two")
		r.wantFault(err, fault.Conflict, words)
		r.want(r.root, "git rev-parse work", tip)
	}
}

func TestTheHintForAMovedBranchWorks(t *testing.T) {
	r := newRig(t, "").create()
	r.sh(r.root, "echo theirs >b; git commit -qam theirs; git update-ref refs/heads/work HEAD")
	d := r.step("echo 2 >a", "a")
	_, err := r.tryCommit(d, "One")
	command, _, _ := strings.Cut(strings.TrimPrefix(fault.From(err).Hint.String(), "take them in with "), ", or ")
	r.sh(r.root, command)
	r.commit(d, "One")
	r.want(r.top, "git status --porcelain; cat a b", "2\ntheirs")
}

func TestGitCryptEncryptsInTheWorktree(t *testing.T) {
	need(t, "git-crypt")
	r := newRig(t, "git-crypt init; echo 'x filter=git-crypt' >.gitattributes; echo old >x; git add .; git commit -qm x").create()
	r.commit(r.step("echo new >x", "x"), "One")
	r.wantLog("One: M x")
	r.want(r.top, "git status --porcelain; git show work:x | head -c 9 | tail -c 8", "GITCRYPT")
	r.close()
	r.want(r.root, "git show work:x | git-crypt smudge", "new")
}
