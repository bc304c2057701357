package store

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"planwatchd/internal/base/proc"
	"planwatchd/internal/base/proc/procid"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/rules/run"
)

// IsExecuting reports whether a run has a living process. Where its pid means nothing to us, as across
// a sandbox's wall, it lives while its own lock is held. The work folder's lock may be a reaper's, or the next run's.
func (s Store) IsExecuting(r *run.Record) bool {
	return r.State == run.Running && s.lives(r.Process, s.RunLockOf(r).path)
}

func (s Store) lives(id procid.ID, role string) bool {
	return proc.Alive(id) || !proc.IsLocal(id) && safefile.IsLocked(s.lifeLock(id, role))
}

func (s Store) lifeLocksDir() string { return filepath.Join(s.dir, "holders") }

func (s Store) lifeLock(id procid.ID, role string) string {
	return filepath.Join(s.lifeLocksDir(), hash(fmt.Sprint(id.PID, id.Start, id.Boot, id.Namespace)+role))
}

// LockAsDaemon takes the lock that shows other pid namespaces that a daemon lives.
func (s Store) LockAsDaemon(ctx context.Context, daemon procid.ID) (*safefile.Lock, error) {
	return s.lockForLife(ctx, daemon, "")
}

// LockAsRun is LockAsDaemon for the process of a run in a work folder.
func (s Store) LockAsRun(ctx context.Context, process procid.ID, folder RunLock) (*safefile.Lock, error) {
	return s.lockForLife(ctx, process, folder.path)
}

// lockForLife also clears the locks of the dead.
func (s Store) lockForLife(ctx context.Context, id procid.ID, role string) (*safefile.Lock, error) {
	if err := os.MkdirAll(s.lifeLocksDir(), 0o700); err != nil {
		return nil, err
	}
	turn, err := safefile.LockDir(ctx, s.lifeLocksDir()) // or a file could be cleared before its maker has locked it
	if err != nil {
		return nil, err
	}
	defer turn.Unlock()
	entries, _ := os.ReadDir(s.lifeLocksDir()) // the next process tries again
	for _, e := range entries {
		if path := filepath.Join(s.lifeLocksDir(), e.Name()); !safefile.IsLocked(path) {
			_ = os.Remove(path)
		}
	}
	return safefile.LockFile(ctx, s.lifeLock(id, role))
}

// HasDaemon reports whether the daemon that has a run's environment lives.
func (s Store) HasDaemon(r *run.Record) bool {
	return s.lives(r.Daemon, "")
}

// LockReaping waits for whoever is tidying up after a dead run of the root. It is taken before the run lock.
func (r Root) LockReaping(ctx context.Context) (*safefile.Lock, error) {
	return safefile.LockDir(ctx, r.dir)
}
