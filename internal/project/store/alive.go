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

// IsExecuting reports whether a run has a living process. Where its pid
// means nothing to us, as across a sandbox's wall, it lives while its lock is held.
func (s Store) IsExecuting(r *run.Record) bool {
	switch {
	case r.State != run.Running:
		return false
	case proc.Alive(r.Process):
		return true
	}
	return !proc.IsLocal(r.Process) && s.RunLockOf(r).IsHeld()
}

func (s Store) daemonLocksDir() string { return filepath.Join(s.dir, "holders") }

func (s Store) daemonLock(id procid.ID) string {
	return filepath.Join(s.daemonLocksDir(), hash(fmt.Sprint(id.PID, id.Start, id.Boot, id.Namespace)))
}

// LockAsDaemon takes the lock that shows other pid namespaces that a daemon lives, and clears those of dead ones.
func (s Store) LockAsDaemon(ctx context.Context, daemon procid.ID) (*safefile.Lock, error) {
	if err := os.MkdirAll(s.daemonLocksDir(), 0o700); err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(s.daemonLocksDir()) // the next daemon tries again
	for _, e := range entries {
		if path := filepath.Join(s.daemonLocksDir(), e.Name()); !safefile.IsLocked(path) {
			_ = os.Remove(path)
		}
	}
	return safefile.LockFile(ctx, s.daemonLock(daemon))
}

// HasDaemon reports whether the daemon that has a run's environment lives.
func (s Store) HasDaemon(r *run.Record) bool {
	return proc.Alive(r.Daemon) || safefile.IsLocked(s.daemonLock(r.Daemon))
}

// LockReaping waits for whoever is tidying up after a dead run of the root. It is taken before the run lock.
func (r Root) LockReaping(ctx context.Context) (*safefile.Lock, error) {
	return safefile.LockDir(ctx, r.dir)
}
