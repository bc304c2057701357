package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/base/safefile"
)

// inReftable is the branch in the file HEAD of a repository whose refs are not files. Only git can read those.
const inReftable = ".invalid"

// branchInFile returns the branch that the file HEAD in a git folder names, or "".
func branchInFile(dir string) string {
	head, _, _ := safefile.ReadHead(filepath.Join(dir, "HEAD"), 512)
	if branch, ok := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/"); ok {
		return branch
	}
	return ""
}

// queryRefs returns git's answer to a question that is quick at any size of repository, or "" if it has none.
func (r Repo) queryRefs(args ...string) string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	answer, _ := r.lookUp(ctx, args...)
	return answer
}

// Branch returns the checked-out branch, or "" if there is none.
func (r Repo) Branch() string {
	dir, _ := r.locate()
	if dir == "" {
		return ""
	}
	if branch := branchInFile(dir); branch != inReftable {
		return branch
	}
	return strings.TrimPrefix(r.queryRefs("symbolic-ref", "-q", "HEAD"), "refs/heads/")
}

// Merging reports whether a merge, a rebase or the like is under way.
func (r Repo) Merging() bool {
	dir, _ := r.locate()
	if dir == "" {
		return false
	}
	markers := []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"}
	if slices.ContainsFunc(markers, func(name string) bool { return safefile.Exists(filepath.Join(dir, name)) }) {
		return true
	}
	return branchInFile(dir) == inReftable &&
		r.queryRefs("rev-list", "--no-walk", "--ignore-missing", "CHERRY_PICK_HEAD", "REVERT_HEAD", "--") != ""
}

// AtWork reports whether git is merging, or holds the index or HEAD. In the
// middle of a checkout, it would call the files that it has written uncommitted.
func (r Repo) AtWork() bool {
	const abandoned = 10 * time.Minute // a git that crashed leaves its lock
	dir, _ := r.locate()
	isFresh := func(name string) bool {
		info, err := os.Lstat(filepath.Join(dir, name))
		return err == nil && time.Since(info.ModTime()).Abs() < abandoned // the clock may have stepped back
	}
	locks := []string{"index.lock", "HEAD.lock", "reftable/tables.list.lock"}
	return dir != "" && (slices.ContainsFunc(locks, isFresh) || r.Merging())
}
