package branch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	workcopy "planwatchd/internal/work/copy"
	"planwatchd/internal/work/git"
)

// Close removes the worktree that Create made, and never the branch. If the worktree holds work that no commit does,
// it stays, and kept names the paths. Files merely carried over, dependencies and build output do not count.
// It also stays after any error in finding that out. Close can be called again, after a kill too.
func Close(ctx context.Context, o workcopy.Options, name string) (kept []string, err error) {
	paths := workcopy.Layout(ctx, o)
	var c claim
	if err := load(claimPath(o.State), &c); err != nil {
		return nil, err
	}
	switch present := exists(paths.CopyTop); {
	case c.Name != name && present:
		return nil, fault.New(fault.BadState, "%s is not known to be the worktree of %s, so it stays",
			text.Escape(paths.CopyTop), text.Escape(name)).WithHint("remove it with git worktree remove")
	case c.Name != name:
		return nil, nil
	case c.Ready && present:
		kept, err = unsavedWork(ctx, o, paths.CopyTop, c.Base)
		if err != nil || len(kept) > 0 {
			return kept, err
		}
	}
	lock, err := lockRepository(ctx, git.Committer{Dir: paths.Top})
	if err != nil {
		return nil, err
	}
	defer lock.Unlock()
	if err := discard(ctx, o, paths); err != nil {
		return nil, err
	}
	return nil, workcopy.Open(o).Remove()
}

// discard removes the worktree, if there is one. It is renamed first, so that a kill leaves no half of it that would
// look like work.
func discard(ctx context.Context, o workcopy.Options, paths workcopy.Paths) error {
	trash := filepath.Join(o.Dir, ".planwatchd-removed")
	if err := removeAll(trash); err != nil {
		return err
	}
	if err := os.Rename(paths.CopyTop, trash); err != nil && !os.IsNotExist(err) {
		return err
	}
	return errors.Join(unregister(ctx, git.Committer{Dir: paths.Top}, paths.CopyTop), removeAll(trash))
}

// removeAll also removes what is in read-only folders.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // what fails here fails below
		}
		return nil
	})
	return os.RemoveAll(dir)
}
