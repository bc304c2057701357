package branch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	workcopy "planwatchd/internal/work/copy"
	"planwatchd/internal/work/git"
)

// unsavedWork returns the paths that have changed in the worktree or its index, and are not as its branch has them.
// What was written beside the worktree would go with it, so that counts too.
func unsavedWork(ctx context.Context, o workcopy.Options, top, base string) ([]string, error) {
	w, err := openWorktree(ctx, top)
	if err != nil {
		return nil, err
	}
	defer w.close()
	if repo := (git.Repo{Dir: top}); repo.Branch() == "" || repo.Merging() || exists(filepath.Join(w.gitDir, "locked")) {
		return nil, fault.New(fault.Busy, "the worktree %s stays: it is locked, on no branch, or in the middle of a merge",
			text.Escape(top)).WithHint("when you are done there, remove it with git worktree remove")
	}
	changed, errChanged := workcopy.ChangedSinceCarryOver(ctx, o)
	started, errStarted := listCommit(ctx, w.Committer, base)
	committed, errCommitted := listCommit(ctx, w.Committer, "HEAD")
	staged, errStaged := listIndex(ctx, w.Committer)
	strays, errStrays := workcopy.Strays(ctx, o)
	if err := errors.Join(errStrays, errChanged, errStarted, errCommitted, errStaged); err != nil {
		return nil, err
	}
	kept := append(staged.differences(committed), strays...)
	var toCompare []string
	// A committed change that was undone by hand looks as if it had been carried over.
	for _, path := range slices.Concat(changed, started.differences(committed)) {
		isFile := mayBeFile(resolve(top), path)
		switch {
		case isGitlink(committed[path]):
		case isFile && committed[path] != "":
			toCompare = append(toCompare, path)
		case isFile, committed[path] != "":
			kept = append(kept, path)
		}
	}
	edited, err := w.edited(ctx, toCompare, committed)
	return slices.Compact(slices.Sorted(slices.Values(append(kept, edited...)))), err
}

// mayBeFile reports whether a file or a link is at a path, with no link above it, or whether that cannot be seen.
func mayBeFile(top, path string) bool {
	path = filepath.Join(top, path)
	info, err := os.Lstat(path)
	if err != nil {
		return !os.IsNotExist(err) && !errors.Is(err, syscall.ENOTDIR)
	}
	return !info.IsDir() && resolve(filepath.Dir(path)) == filepath.Dir(path)
}

// edited returns those of some committed files that git would store differently now.
func (w *worktree) edited(ctx context.Context, paths []string, committed listing) ([]string, error) {
	private, err := w.privateIndex(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	if err := updateIndex(ctx, private, paths, "--info-only"); err != nil {
		return nil, err
	}
	now, err := listIndex(ctx, private)
	if err != nil {
		return nil, err
	}
	return now.differences(committed), nil
}
