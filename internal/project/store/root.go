package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"planwatchd/internal/base/safefile"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/run"
)

// Root is the state of one project.
type Root struct {
	store     Store
	dir, root string
}

// Root returns the state of the project at root, which is a name that NameOf has given.
func (s Store) Root(root string) Root {
	return Root{s, filepath.Join(s.dir, "roots", hash(root)), root}
}

// RunLock is the lock that allows one run in a work folder.
type RunLock struct {
	root Root
	path string
}

// RunLock returns the lock of the worktree of the plan with a key, or with "" that of the root itself.
func (r Root) RunLock(worktreeOf plan.Key) RunLock {
	if worktreeOf == "" {
		return RunLock{r, filepath.Join(r.dir, "run.lock")}
	}
	return RunLock{r, r.Plan(worktreeOf).file("run.lock")}
}

// RunLockOf returns the lock that a run holds while it has a process.
func (s Store) RunLockOf(r *run.Record) RunLock { return s.Root(r.Root).RunLock(r.WorktreeOf()) }

// Take returns safefile.ErrLocked if a run has the lock. It waits for whoever has it from TakeToTidy.
func (l RunLock) Take(ctx context.Context) (*safefile.Lock, error) {
	if err := l.makeFolder(); err != nil {
		return nil, err
	}
	for {
		wasTidying := safefile.IsLocked(l.tidyPath())
		lock, err := safefile.LockFile(ctx, l.path)
		if !errors.Is(err, safefile.ErrLocked) || ctx.Err() != nil || !wasTidying && !safefile.IsLocked(l.tidyPath()) {
			return lock, err
		}
	}
}

// tidyWait bounds the wait for another's housekeeping. The daemon often sets about the same plan as a mark does.
const tidyWait = 2 * time.Minute

// TakeToTidy takes the lock for housekeeping, which must not make a run fail that starts meanwhile.
func (l RunLock) TakeToTidy(ctx context.Context) (unlock func(), err error) {
	if err := l.makeFolder(); err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, tidyWait)
	defer cancel()
	tidying, err := safefile.LockFile(waiting, l.tidyPath())
	for errors.Is(err, safefile.ErrLocked) && waiting.Err() == nil {
		tidying, err = safefile.LockFile(waiting, l.tidyPath())
	}
	if err != nil {
		return nil, err
	}
	lock, err := safefile.LockFile(ctx, l.path)
	if err != nil {
		tidying.Unlock()
		return nil, err
	}
	return func() {
		lock.Unlock()
		tidying.Unlock()
	}, nil
}

func (l RunLock) tidyPath() string { return filepath.Join(filepath.Dir(l.path), "tidy.lock") }

func (l RunLock) makeFolder() error {
	if err := l.root.ClaimName(); err != nil {
		return err
	}
	return os.MkdirAll(filepath.Dir(l.path), 0o700)
}

// IsFor reports whether this is the lock of a run's work folder.
func (l RunLock) IsFor(r *run.Record) bool { return l.root.store.RunLockOf(r).path == l.path }

// IsHeld reports whether anyone has the run lock.
func (l RunLock) IsHeld() bool { return safefile.IsLocked(l.path) }

// SetLastRun notes which run holds the lock, so that nobody need read every record to find it.
func (l RunLock) SetLastRun(id int) error {
	return os.WriteFile(l.path, []byte(strconv.Itoa(id)), 0o600)
}

// LastRun returns what SetLastRun noted, or 0.
func (l RunLock) LastRun() int { return readNumber(l.path) }

// Displaced returns the folder for files that Restore: moves aside. Nothing in it is ever deleted.
func (r Root) Displaced() string { return filepath.Join(r.dir, "displaced") }

// History returns the folder for the finished plans of a root whose own history
// folder leads out of it. They are plain files, and none is ever deleted.
func (r Root) History() string { return filepath.Join(r.dir, "history") }

// MigrationMark returns the file that is there from the first write of a Migration to its last.
func (r Root) MigrationMark() string { return filepath.Join(r.dir, "migrating") }

// Dir returns the folder of the root's state.
func (r Root) Dir() string { return r.dir }
