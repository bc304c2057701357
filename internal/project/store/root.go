package store

import (
	"context"
	"os"
	"path/filepath"
	"strconv"

	"planwatchd/internal/base/safefile"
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

func (r Root) runLock() string { return filepath.Join(r.dir, "run.lock") }

// LockRun takes the lock that allows one run in a root. It returns safefile.ErrLocked if a run has it.
func (r Root) LockRun(ctx context.Context) (*safefile.Lock, error) {
	if err := r.ClaimName(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(r.dir, 0o700); err != nil {
		return nil, err
	}
	return safefile.LockFile(ctx, r.runLock())
}

// SetLastRun notes which run holds the run lock, so that nobody need read every record to find it.
func (r Root) SetLastRun(id int) error {
	return os.WriteFile(r.runLock(), []byte(strconv.Itoa(id)), 0o600)
}

// LastRun returns what SetLastRun noted, or 0.
func (r Root) LastRun() int { return readNumber(r.runLock()) }

// Displaced returns the folder for files that Restore: moves aside. Nothing in it is ever deleted.
func (r Root) Displaced() string { return filepath.Join(r.dir, "displaced") }

// History returns the folder for the finished plans of a root whose own history
// folder leads out of it. They are plain files, and none is ever deleted.
func (r Root) History() string { return filepath.Join(r.dir, "history") }

// MigrationMark returns the file that is there from the first write of a Migration to its last.
func (r Root) MigrationMark() string { return filepath.Join(r.dir, "migrating") }

// Dir returns the folder of the root's state.
func (r Root) Dir() string { return r.dir }
