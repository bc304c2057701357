package workcopy

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"planwatchd/internal/base/safefile"
	"planwatchd/internal/rules/landing"
)

// CarryOver makes the git worktree at Layout's CopyTop hold the checkout's files, by the same rules as Sync, and
// durably. It leaves the worktree's .git alone. After a kill it can be called again. Once it has finished for
// a worktree, it changes nothing there again.
func CarryOver(ctx context.Context, o Options) ([]LeftBehind, error) {
	c := Open(o)
	m, err := c.carryOver(ctx)
	if err != nil {
		return nil, c.explain(err)
	}
	return m.LeftBehind, nil
}

func (c *Copy) carryOver(ctx context.Context) (*manifest, error) {
	if err := c.checkOptions(); err != nil {
		return nil, err
	}
	gitFile := stampOf(filepath.Join(c.CopyTop(), ".git"))
	if m, err := c.readManifest(carriedFile); err == nil && m.GitFile.MTime == gitFile.MTime {
		return m, nil
	}
	err := errors.Join(os.MkdirAll(c.options.State, 0o700), os.RemoveAll(c.state(carriedFile)), c.mirror(false))
	if err != nil {
		return nil, err
	}
	t, err := c.openTrees()
	if err != nil {
		return nil, err
	}
	defer t.close()
	m, _, err := c.syncFiles(ctx, t, &manifest{}, true)
	if err == nil {
		err = errors.Join(t.copy.flush(), c.awaitTick())
	}
	if err != nil {
		return nil, err
	}
	m.GitFile = gitFile
	return m, safefile.Write(c.state(carriedFile), encode(m), 0o600)
}

// LeftOutOfCarryOver returns what CarryOver left behind. It returns nothing if none has finished.
func LeftOutOfCarryOver(o Options) []LeftBehind {
	m, err := Open(o).readManifest(carriedFile)
	if err != nil {
		return nil
	}
	return m.LeftBehind
}

// ChangedSinceCarryOver returns the files and links of the worktree that are new, changed or gone, sorted.
// It leaves out plans, skipped paths, build output and dependencies that git does not track.
// It fails with ErrNoCopy if no CarryOver has finished.
func ChangedSinceCarryOver(ctx context.Context, o Options) (paths []string, err error) {
	c := Open(o)
	m, err := c.readManifest(carriedFile)
	if err != nil {
		return nil, err
	}
	t, err := c.openTrees()
	if err != nil {
		return nil, err
	}
	defer t.close()
	changes, err := c.changesOf(ctx, t, m, inCopy, landing.Work, landing.Ignored)
	for _, ch := range changes {
		if ch.old != nil && !ch.old.isFolder() || ch.now != nil && !ch.now.isFolder() {
			paths = append(paths, ch.path)
		}
	}
	return paths, c.explain(err)
}
