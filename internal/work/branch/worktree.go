package branch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/base/text"
	"planwatchd/internal/work/git"
)

// lockWait bounds the wait for another of our processes.
const lockWait = 2 * time.Minute

// A worktree is one of ours, locked against our other processes. Close it after use.
type worktree struct {
	git.Committer
	gitDir string
	lock   *safefile.Lock
}

func openWorktree(ctx context.Context, top string) (*worktree, error) {
	if !(git.Repo{Dir: top}).IsLinkedWorktree() {
		return nil, fault.New(fault.BadState, "%s is not a linked git worktree", text.Escape(top)).
			WithHint("if the repository was moved, run git worktree repair there, with this path")
	}
	w := &worktree{Committer: git.Committer{Dir: top}}
	var err error
	w.gitDir, err = w.Run(ctx, "", "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, err
	}
	w.lock, err = lockDir(ctx, w.gitDir)
	if err != nil {
		return nil, err
	}
	return w, nil
}

func (w *worktree) close() {
	_ = os.RemoveAll(w.scratch()) // the next use tries again
	w.lock.Unlock()
}

// scratch is a folder for temporary files. Its name is fixed, so that kills do not pile them up.
func (w *worktree) scratch() string { return filepath.Join(w.gitDir, "planwatchd-scratch") }

// privateIndex empties the scratch folder, and makes an index there that holds a commit.
func (w *worktree) privateIndex(ctx context.Context, commit string) (git.Committer, error) {
	private := git.Committer{Dir: w.Dir, Index: filepath.Join(w.scratch(), "index")}
	if err := os.RemoveAll(w.scratch()); err != nil {
		return private, err
	}
	if err := os.Mkdir(w.scratch(), 0o700); err != nil {
		return private, err
	}
	_, err := private.Run(ctx, "", "read-tree", commit)
	return private, err
}

// refresh has the index note which files are unchanged. Without that git is only slower, so a filter may fail here.
func (w *worktree) refresh(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	_, _ = w.Run(ctx, "", "update-index", "-q", "--ignore-submodules", "--refresh")
}

func lockDir(ctx context.Context, dir string) (*safefile.Lock, error) {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	return safefile.LockDir(ctx, dir)
}

func commonDir(ctx context.Context, repo git.Committer) (string, error) {
	dir, err := repo.Run(ctx, "", "rev-parse", "--git-common-dir")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(repo.Dir, dir)
	}
	return dir, err
}

// lockRepository keeps our processes from adding or removing worktrees at once. Git fails on one that is half made.
func lockRepository(ctx context.Context, repo git.Committer) (*safefile.Lock, error) {
	dir, err := commonDir(ctx, repo)
	if err != nil {
		return nil, err
	}
	return lockDir(ctx, dir)
}

// countListed counts a line in git's list of worktrees.
func countListed(ctx context.Context, repo git.Committer, line string) (int, error) {
	list, err := repo.Run(ctx, "", "worktree", "list", "--porcelain")
	others := func(other string) bool { return other != line }
	return len(slices.DeleteFunc(strings.Split(list, "\n"), others)), err
}

// unregister has git forget the worktree that was at top, and no other. `git worktree prune` would also forget
// one of the user's that is on a disk which is not mounted.
func unregister(ctx context.Context, repo git.Committer, top string) error {
	listed, err := countListed(ctx, repo, "worktree "+resolve(top))
	if listed > 0 {
		_, err = repo.Run(ctx, "", "worktree", "remove", "--force", "--force", resolve(top))
	}
	return err
}

// resolve follows the links in the part of a path that exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !os.IsNotExist(err)
}

// some names the first few paths.
func some(paths []string) string {
	const shown = 3
	names := text.Escape(strings.Join(paths[:min(len(paths), shown)], ", "))
	if len(paths) > shown {
		names += fmt.Sprintf(" and %d more", len(paths)-shown)
	}
	return names
}
