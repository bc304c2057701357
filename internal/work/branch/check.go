// Package branch gives a run a new branch with a git worktree of its own, and commits the run's work there.
// It changes nothing else in the repository: not the user's index, stash, settings, HEAD or other branches.
package branch

import (
	"context"
	"strings"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	workcopy "planwatchd/internal/work/copy"
	"planwatchd/internal/work/git"
)

const heads = "refs/heads/"

// Check returns an error, with the fix, unless name is valid and unused in a repository that has a commit and knows
// who the user is. It changes nothing.
func Check(ctx context.Context, root, name string) error {
	if !git.Installed(ctx) {
		return fault.New(fault.Unsupported, "a branch needs git, and no working git was found").WithHint("install git")
	}
	if top := workcopy.Layout(ctx, workcopy.Options{Root: root}).Top; !(git.Repo{Dir: top}).IsTop() {
		return fault.New(fault.Usage, "no git repository tracks %s", text.Escape(root)).
			WithHint("run without --branch, or make a repository there with git init")
	}
	repo := git.Committer{Dir: root}
	if _, found, err := repo.LookUp(ctx, "rev-parse", "-q", "--verify", "HEAD"); err != nil {
		return err
	} else if !found {
		return fault.New(fault.Usage, "the repository has no commit to branch from").WithHint("make a first commit")
	}
	if err := checkName(ctx, repo, name); err != nil {
		return err
	}
	return checkIdentity(ctx, repo)
}

func checkName(ctx context.Context, repo git.Committer, name string) error {
	_, valid, _ := repo.LookUp(ctx, "check-ref-format", heads+name)
	if !valid || name == "HEAD" || name == "@" || strings.HasPrefix(name, "-") {
		return fault.New(fault.Usage, "%s is not a valid name for a branch", text.Quote(name, 80)).
			WithHint("use letters, digits, hyphens and slashes, as in plan/add-login")
	}
	refs, err := repo.Run(ctx, "", "for-each-ref", "--format=%(refname)", heads)
	if err != nil {
		return err
	}
	wanted := strings.ToLower(name) + "/" // branches are files, and some file systems ignore case
	for ref := range strings.Lines(refs) {
		other := strings.TrimPrefix(strings.TrimSuffix(ref, "\n"), heads)
		if taken := strings.ToLower(other) + "/"; strings.HasPrefix(taken, wanted) || strings.HasPrefix(wanted, taken) {
			return fault.New(fault.Conflict, "cannot make the branch %s: there is a branch %s",
				text.Escape(name), text.Escape(other)).WithHint("choose another name")
		}
	}
	return nil
}

func checkIdentity(ctx context.Context, repo git.Committer) error {
	for _, role := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		if _, err := repo.Run(ctx, "", "var", role); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return fault.New(fault.BadConfig, "git does not know whose name to put on commits").
				WithHint("set user.name and user.email with git config")
		}
	}
	return nil
}
