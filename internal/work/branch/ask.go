package branch

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	workcopy "planwatchd/internal/work/copy"
	"planwatchd/internal/work/git"
)

// checkoutLink is in the git folder of a worktree of ours, and leads to the top of the checkout that it was made from.
const checkoutLink = "planwatchd-checkout"

// IsMade reports whether Create has begun to make a branch with this state folder. The worktree may be gone since.
func IsMade(state string) bool { return exists(claimPath(state)) }

// InCheckout returns the place in the user's checkout that a folder in a worktree of ours stands for, or the nearest
// above it that exists. It returns any other folder as it is. It starts no process.
func InCheckout(dir string) string {
	gitDir, top := git.Repo{Dir: dir}.Locate()
	if gitDir == "" {
		return dir
	}
	checkout, err := os.Readlink(filepath.Join(gitDir, checkoutLink))
	if err != nil || !exists(checkout) {
		return dir
	}
	dir = filepath.Join(checkout, strings.TrimPrefix(dir, top))
	for !exists(dir) {
		dir = filepath.Dir(dir)
	}
	return dir
}

// Uncommitted returns the paths in the worktree that are untracked or differ from its branch, less plans and
// ignored files. It returns none if there is no worktree.
func Uncommitted(ctx context.Context, o workcopy.Options) (paths []string, err error) {
	top := workcopy.Layout(ctx, o).CopyTop
	if !(git.Repo{Dir: top}).IsLinkedWorktree() {
		return nil, nil
	}
	out, err := git.Committer{Dir: top}.Run(ctx, "",
		"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules")
	for line := range strings.SplitSeq(out, "\x00") {
		if path := line[min(len("XY "), len(line)):]; path != "" {
			paths = append(paths, path)
		}
	}
	isPlan := func(path string) bool { return o.IsPlan != nil && o.IsPlan(filepath.Join(top, path)) }
	return slices.DeleteFunc(paths, isPlan), err
}

// OwnEdits returns the files whose uncommitted edits were given a commit on the branch, which the checkout lacks.
func OwnEdits(ctx context.Context, o workcopy.Options, name string) []string {
	out, _ := git.Committer{Dir: workcopy.Layout(ctx, o).Top}.Run(ctx, "", // the branch may have been deleted
		"log", "--format=", "--name-only", "-z", "--no-renames", "--no-show-signature", "--grep=^"+subjectOfEdits,
		"HEAD.."+heads+name, "--")
	paths := strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
	slices.Sort(paths)
	return slices.Compact(paths)
}
