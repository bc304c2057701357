package store

import (
	"context"
	"os"
	"path/filepath"
	"strconv"

	"planwatchd/internal/safefile"
)

// Root is the state of one project.
type Root struct {
	store     Store
	dir, root string
}

// Root returns the state of the project at root, which is a name that NameOf has given.
func (s Store) Root(root string) Root { return Root{s, filepath.Join(s.dir, "roots", key(root)), root} }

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
func (r Root) LastRun() int {
	data, _ := os.ReadFile(r.runLock())
	id, _ := strconv.Atoi(string(data))
	return id
}

// Scratch returns the folder for what runs of the plan at path note in order to roll back.
func (r Root) Scratch(path string) string { return filepath.Join(r.dir, "scratch", key(path)) }

// Displaced returns the folder for files that Restore: moves aside. Nothing in it is ever deleted.
func (r Root) Displaced() string { return filepath.Join(r.dir, "displaced") }

// SaveReport keeps the daemon's latest recovery report on the plan at path, and returns where.
func (r Root) SaveReport(path, report string) (string, error) {
	file := filepath.Join(r.dir, "reports", key(path)+".txt")
	return file, write(file, []byte(report))
}
