package branch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	workcopy "planwatchd/internal/work/copy"
	"planwatchd/internal/work/git"
)

// Create makes a new branch from HEAD, and a worktree for it in o.Dir that holds the checkout's files as they are.
// It returns the place of o.Root in the worktree. It runs no hook and no smudge filter.
//
// Called again with the same options it finishes what a kill cut short, and leaves a finished worktree as it is.
// If the worktree is gone it makes another for the branch as that is now, which does run smudge filters.
func Create(ctx context.Context, o workcopy.Options, name string) (workDir string, err error) {
	paths := workcopy.Layout(ctx, o)
	var c claim
	if err := load(claimPath(o.State), &c); err != nil {
		return "", err
	}
	if c.Ready && exists(paths.CopyTop) {
		if c.Name != name {
			return "", fault.New(fault.Conflict, "the work is on the branch %s", text.Escape(c.Name)).
				WithHint("go on with that branch")
		}
		return paths.WorkDir, nil
	}
	if c.Name != name {
		c = claim{}
		if err := Check(ctx, o.Root, name); err != nil { // for the reason, if there is no repository to lock
			return "", err
		}
	}
	c, err = addWorktree(ctx, o, paths, name, c)
	if err == nil {
		err = fill(ctx, o, paths, c)
	}
	if err != nil {
		return "", err
	}
	return paths.WorkDir, nil
}

// addWorktree makes the branch, unless an earlier claim has, and an empty worktree.
func addWorktree(ctx context.Context, o workcopy.Options, paths workcopy.Paths, name string, c claim) (claim, error) {
	repo := git.Committer{Dir: paths.Top}
	lock, err := lockRepository(ctx, repo)
	if err != nil {
		return c, err
	}
	defer lock.Unlock()
	_, found, err := repo.LookUp(ctx, "rev-parse", "-q", "--verify", heads+name)
	switch {
	case err != nil:
		return c, err
	case c.Name == "" && exists(paths.CopyTop):
		return c, fault.New(fault.Conflict, "%s is in the way of the worktree", text.Escape(paths.CopyTop)).
			WithHint("see whether it holds anything that you need, and remove it")
	case c.Name == "" || !found:
		c, err = makeBranch(ctx, repo, o.State, name)
	}
	if err != nil {
		return c, err
	}
	c.Ready = false
	if err := save(claimPath(o.State), c); err != nil {
		return c, err
	}
	if err := discard(ctx, o, paths); err != nil { // it was never ready, or is gone
		return c, err
	}
	if others, err := countListed(ctx, repo, "branch "+heads+name); err != nil {
		return c, err
	} else if others > 0 {
		return c, fault.New(fault.Conflict, "the plan's branch %s is checked out elsewhere", text.Escape(name)).
			WithHint("switch that checkout to another branch; git worktree list shows which it is")
	}
	if err := os.MkdirAll(o.Dir, 0o700); err != nil {
		return c, err
	}
	_, err = repo.Run(ctx, "", "worktree", "add", "--quiet", "--no-checkout", paths.CopyTop, name)
	return c, err
}

func makeBranch(ctx context.Context, repo git.Committer, state, name string) (c claim, err error) {
	if err := checkName(ctx, repo, name); err != nil {
		return c, err
	}
	c.Name = name
	c.Base, err = repo.Run(ctx, "", "rev-parse", "--verify", "HEAD")
	if err != nil {
		return c, err
	}
	if err := save(claimPath(state), c); err != nil {
		return c, err
	}
	_, err = repo.Run(ctx, "", "update-ref", "-m", "planwatchd: created from HEAD", heads+name, c.Base, "")
	return c, err
}

func fill(ctx context.Context, o workcopy.Options, paths workcopy.Paths, c claim) error {
	w, err := openWorktree(ctx, paths.CopyTop)
	if err != nil {
		return err
	}
	defer w.close()
	tip, err := w.Run(ctx, "", "rev-parse", "--verify", "HEAD")
	if err != nil {
		return err
	}
	if _, err := w.Run(ctx, "", "read-tree", tip); err != nil {
		return err
	}
	if err := w.shareKeys(ctx, paths.Top); err != nil {
		return err
	}
	if _, err := workcopy.CarryOver(ctx, o); err != nil {
		return err
	}
	if err := w.checkOutOwnFiles(ctx, paths.Top, c.Base, tip); err != nil {
		return err
	}
	w.refresh(ctx)
	if err := os.Symlink(paths.Top, filepath.Join(w.gitDir, checkoutLink)); err != nil {
		return err
	}
	if err := save(historyPath(w.gitDir), history{Tip: tip}); err != nil {
		return err
	}
	c.Ready = true
	return save(claimPath(o.State), c)
}

// shareKeys lets git-crypt find the checkout's keys. It looks only in a worktree's own git folder.
func (w *worktree) shareKeys(ctx context.Context, checkout string) error {
	gitDir, err := git.Committer{Dir: checkout}.Run(ctx, "", "rev-parse", "--absolute-git-dir")
	keys := filepath.Join(gitDir, "git-crypt")
	if err != nil || !exists(keys) {
		return err
	}
	return os.Symlink(keys, filepath.Join(w.gitDir, "git-crypt"))
}

// checkOutOwnFiles gives the worktree the tip's files wherever the branch or the checkout has had commits since they
// parted. As they were carried over, those files would look like edits that undo the branch's work.
func (w *worktree) checkOutOwnFiles(ctx context.Context, checkout, base, tip string) error {
	head, err := git.Committer{Dir: checkout}.Run(ctx, "", "rev-parse", "--verify", "HEAD")
	if err != nil || head == tip && base == tip {
		return err
	}
	atBase, errBase := listCommit(ctx, w.Committer, base)
	atHead, errHead := listCommit(ctx, w.Committer, head)
	atTip, errTip := listCommit(ctx, w.Committer, tip)
	if err := errors.Join(errBase, errHead, errTip); err != nil {
		return err
	}
	top := resolve(w.Dir)
	var wanted strings.Builder
	for _, path := range slices.Concat(atTip.differences(atBase), atTip.differences(atHead)) {
		switch {
		case isGitlink(atTip[path]):
		case atTip[path] != "":
			wanted.WriteString(path + "\x00")
		case mayBeFile(top, path):
			if err := os.Remove(filepath.Join(top, path)); err != nil {
				return err
			}
		}
	}
	_, err = w.Run(ctx, wanted.String(), "checkout-index", "--force", "-z", "--stdin")
	return err
}
