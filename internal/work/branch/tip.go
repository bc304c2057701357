package branch

import (
	"context"
	"errors"
	"maps"
	"slices"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/work/git"
)

// A branch is the one that our worktree has checked out.
type branch struct {
	*worktree
	name    string
	tip     string
	history history
	// atTip lists the tip, and atLast the commit that history has for it. They differ if someone else has moved it.
	atTip, atLast listing
}

// openBranch checks that the branch is checked out here alone, and settles a commit that a kill left pending.
func (w *worktree) openBranch(ctx context.Context, name string) (*branch, error) {
	b := &branch{worktree: w, name: name}
	if err := b.checkCheckedOut(ctx); err != nil {
		return nil, err
	}
	var err error
	b.tip, err = w.Run(ctx, "", "rev-parse", "--verify", heads+name)
	if err != nil {
		return nil, err
	}
	b.history.Tip = b.tip
	if err := load(historyPath(w.gitDir), &b.history); err != nil {
		return nil, err
	}
	if err := b.settle(ctx); err != nil {
		return nil, err
	}
	b.atTip, err = listCommit(ctx, w.Committer, b.tip)
	b.atLast = b.atTip
	if err == nil && b.history.Tip != b.tip {
		b.atLast, err = listCommit(ctx, w.Committer, b.history.Tip)
	}
	return b, err
}

func (b *branch) checkCheckedOut(ctx context.Context) error {
	name := text.Escape(b.name)
	top := text.Escape(b.Dir)
	if repo := (git.Repo{Dir: b.Dir}); repo.Branch() != b.name || repo.Merging() {
		return fault.New(fault.Conflict, "the worktree %s has left the branch %s, or is in the middle of a merge", top, name).
			WithHint("finish what git is doing there and switch back to %s, then try again", name)
	}
	lock, err := lockRepository(ctx, b.Committer)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	count, err := countListed(ctx, b.Committer, "branch "+heads+b.name)
	if count > 1 { // a commit made there next would undo ours
		return fault.New(fault.Conflict, "the branch %s is also checked out outside %s", name, top).
			WithHint("switch the other checkout to another branch, then try again; git worktree list shows which it is")
	}
	return err
}

// checkMove refuses a branch that was moved without its worktree, whose files would undo that move.
// Commits made in the worktree itself are fine.
func (b *branch) checkMove(ctx context.Context) error {
	moved := b.atTip.differences(b.atLast)
	if len(moved) == 0 {
		return nil
	}
	staged, err := listIndex(ctx, b.Committer)
	if err != nil {
		return err
	}
	stale := slices.DeleteFunc(moved, func(path string) bool { return staged[path] != b.atLast[path] })
	if len(stale) == 0 {
		return nil
	}
	inWorktree := "git -C " + text.ShellWord(b.Dir)
	return fault.New(fault.Conflict,
		"the branch %s was moved from %.12s to %.12s, and its worktree lacks the changes to %s",
		text.Escape(b.name), b.history.Tip, b.tip, some(stale)).
		WithHint("take them in with %s read-tree -m -u %.12s HEAD, or move the branch back with %[1]s reset --soft %.12[2]s",
			inWorktree, b.history.Tip)
}

// advance moves the branch from the tip to a commit, unless someone else has just moved it.
// Without a commit it only notes that there was none.
func (b *branch) advance(ctx context.Context, id, commit string) error {
	if b.history.Commits == nil {
		b.history.Commits = map[string]string{}
	}
	b.history.Tip = b.tip
	b.history.Pending = commit
	b.history.Commits[id] = commit
	if err := save(historyPath(b.gitDir), b.history); err != nil || commit == "" {
		return err
	}
	if _, err := b.Run(ctx, "", "update-ref", "-m", "planwatchd: commit", heads+b.name, commit, b.tip); err != nil {
		return err
	}
	b.tip = commit
	return b.settle(ctx)
}

// settle brings the index in step with a pending commit, or forgets the commit if the branch never got it.
func (b *branch) settle(ctx context.Context) error {
	pending := b.history.Pending
	if pending == "" {
		return nil
	}
	_, arrived, err := b.LookUp(ctx, "merge-base", "--is-ancestor", pending, b.tip)
	if err != nil {
		if _, stored, _ := b.LookUp(ctx, "cat-file", "-e", pending); stored || ctx.Err() != nil {
			return err
		}
	}
	if pending == b.tip {
		from, errFrom := listCommit(ctx, b.Committer, b.history.Tip)
		to, errTo := listCommit(ctx, b.Committer, pending)
		if err := errors.Join(errFrom, errTo); err != nil {
			return err
		}
		if err := to.setInIndex(ctx, b.Committer, to.differences(from)); err != nil {
			return err
		}
		b.refresh(ctx)
	}
	if arrived {
		b.history.Tip = pending
	} else {
		maps.DeleteFunc(b.history.Commits, func(_, hash string) bool { return hash == pending })
	}
	b.history.Pending = ""
	return save(historyPath(b.gitDir), b.history)
}
