package branch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/rules/landing"
	"planwatchd/internal/work/change"
	"planwatchd/internal/work/delta"
)

// Commit describes the commit of one step.
type Commit struct {
	Subject  string // the step's label
	Step     string // its ID
	Evidence string // "verified", "claimed" or ""
	// ID is unique to this piece of work. A second call with it returns the first one's commit.
	ID string
}

func (c Commit) message() string {
	step := text.Line(c.Step, 200)
	message := fmt.Sprintf("%s\n\nPlan-Step: %s\n", cmp.Or(text.Line(c.Subject, 200), "Do step "+step), step)
	if c.Evidence != "" {
		message += "Plan-Evidence: " + text.Line(c.Evidence, 200) + "\n"
	}
	return message
}

// subjectOfEdits begins the message of a commit that holds the user's own edits.
const subjectOfEdits = "Keep uncommitted edits from before step "

func (c Commit) messageOfEdits() string {
	return subjectOfEdits + text.Line(c.Step, 200) +
		"\n\nThe next commit changes these files. This one keeps it to that step's own work.\n"
}

// CommitDelta commits the delta's Work files on the branch of the worktree at top. The contents are the delta's,
// whatever the worktree holds by now. Where a Before is not what the branch has, it gets a commit of its own first.
// The hash is that of the step's commit, or "" if there was nothing to commit. After an error, call it again.
func CommitDelta(ctx context.Context, top, name string, d *delta.Delta, c Commit) (hash string, err error) {
	files := slices.DeleteFunc(slices.Clone(d.Files), func(f delta.File) bool { return !isCommittable(f) })
	if len(files) == 0 {
		return "", nil
	}
	w, err := openWorktree(ctx, top)
	if err != nil {
		return "", err
	}
	defer w.close()
	b, err := w.openBranch(ctx, name)
	if err != nil {
		return "", err
	}
	if earlier, ok := b.history.Commits[c.ID]; ok && c.ID != "" {
		return earlier, nil
	}
	if err := cmp.Or(b.checkMove(ctx), b.checkSubmodules(ctx, files), checkIdentity(ctx, w.Committer)); err != nil {
		return "", err
	}
	hash, err = b.writeCommits(ctx, d, files, c)
	if err != nil {
		return "", err
	}
	if err := b.advance(ctx, c.ID, hash); err != nil {
		return "", err
	}
	return hash, nil
}

// isCommittable reports whether a change is one to work, and one that git can see.
func isCommittable(f delta.File) bool {
	sameKind := f.Before.Kind() == f.After.Kind()
	sameBytes := f.Before.Kind() == change.Absent || f.Before.Sum == f.After.Sum
	return f.Class == landing.Work && (!sameKind || !sameBytes)
}

// writeCommits writes the step's commit on top of the tip, and moves no branch. It returns "" if it would be empty.
func (b *branch) writeCommits(ctx context.Context, d *delta.Delta, files []delta.File, c Commit) (string, error) {
	known := slices.DeleteFunc(slices.Clone(files), func(f delta.File) bool { return f.Before.Lost })
	before, err := b.store(ctx, d, known, delta.Before)
	if err != nil {
		return "", err
	}
	after, err := b.store(ctx, d, files, delta.After)
	if err != nil {
		return "", err
	}
	var edits, work []string
	for _, f := range files {
		path := f.Path
		// A command, or a person in the worktree, may have committed since Before was read.
		overtaken := b.atTip[path] != b.atLast[path] && (before[path] == b.atLast[path] || after[path] == b.atTip[path])
		switch {
		case !f.Before.Lost && before[path] == after[path]: // a filter drops the difference
		case !f.Before.Lost && before[path] != b.atTip[path] && !overtaken:
			edits = append(edits, path)
			work = append(work, path)
		case after[path] != b.atTip[path]:
			work = append(work, path)
		}
	}
	if len(work) == 0 {
		return "", nil
	}
	parent := b.tip
	if len(edits) > 0 {
		parent, err = b.writeCommit(ctx, parent, before, edits, c.messageOfEdits())
		if err != nil {
			return "", err
		}
	}
	return b.writeCommit(ctx, parent, after, work, c.message())
}

// writeCommit writes a commit that differs from its parent in having these paths as in a listing.
func (b *branch) writeCommit(ctx context.Context, parent string, l listing, paths []string, message string) (
	string, error,
) {
	private, err := b.privateIndex(ctx, parent)
	if err != nil {
		return "", err
	}
	if err := l.setInIndex(ctx, private, paths); err != nil {
		return "", err
	}
	tree, err := private.Run(ctx, "", "write-tree")
	if err != nil {
		return "", err
	}
	return b.Run(ctx, message, "commit-tree", "--no-gpg-sign", "-p", parent, tree)
}

func filterFault(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return fault.New(fault.Failed, "cannot commit: %v", err).
		WithHint("if a filter such as git-lfs or git-crypt failed, install or unlock it, then try again")
}
