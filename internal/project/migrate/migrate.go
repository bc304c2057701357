// Package migrate brings the state of earlier releases, formats 1 and 2, to the current format.
//
// Those kept each kind of state in a folder of its own, in files named by a hash of the plan's path, and named a node
// by its index in a copy of the plan's outline. An approval was a digest. Versions, the journal, the registry, sessions
// and snapshots are stored as they were, and are not rewritten.
//
// A migration first reads, and lists the steps that write. Until the ledger is written, all that they need is still
// there and gives the same keys, so one that is cut off is simply made again.
package migrate

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/ledger"
)

// lockTimeout is how long to wait for another process's migration.
const lockTimeout = 30 * time.Second

// step is one change to the state. It may be made twice.
type step func() error

// migration is that of one root.
type migration struct {
	store store.Store
	state store.Root
	files planfiles.Workspace

	old   *oldLedger   // empty if it is missing, damaged or migrated
	plans []*planState // those with a record, and then the ended ones, the latest first
	steps []step

	versions func() []store.Version            // of every plan, newest first
	latest   func() map[string]*planfiles.File // the newest saved version of each plan, by its id
	patches  func() []string                   // the names of the root's patches
}

func newMigration(s store.Store, root string) *migration {
	m := &migration{store: s, state: s.Root(root), old: &oldLedger{}}
	m.files = planfiles.Workspace{Root: root, StateHistory: m.state.History()}
	m.versions = sync.OnceValue(func() []store.Version { return m.state.Versions("") })
	m.latest = sync.OnceValue(m.latestVersions)
	m.patches = sync.OnceValue(func() []string { return list(m.file("patches")) })
	return m
}

// Root is a store.Migration.
func Root(s store.Store, root string) error {
	lock, err := lock(s)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	steps, err := stepsFor(s, root)
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return err
}

// lock takes the one lock of all migrations. Nothing else locks that folder.
func lock(s store.Store) (*safefile.Lock, error) {
	dir := filepath.Join(s.Dir(), "roots")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock, err := safefile.LockDir(ctx, dir)
	if errors.Is(err, safefile.ErrLocked) {
		return nil, fault.New(fault.Conflict, "another planwatchd process is upgrading the state in %s", s.Dir()).
			WithHint("try again; if it goes on, that process is stopped or stuck")
	}
	return lock, err
}

// stepsFor returns what is left to do for a root. With a damaged ledger, it returns that error and the runs' steps.
func stepsFor(s store.Store, root string) ([]step, error) {
	m := newMigration(s, root)
	runs := m.readRuns()
	if err := m.checkNoneExecutes(runs); err != nil {
		return nil, err
	}
	version, err := m.readLedger()
	hasOldLedger := err == nil && version > 0 && version < store.FormatVersion
	hasOnlyRuns := err == nil && version == 0 && slices.ContainsFunc(runs, (*oldRun).isOld) && !planfiles.IsMissing(root)
	switch {
	case err != nil && !fault.Is(err, fault.BadState):
		return nil, err
	case hasOldLedger || hasOnlyRuns:
		if err := writeFile(m.state.MigrationMark(), nil); err != nil { // so a sandbox refuses before any more is read
			return nil, err
		}
		m.convertRoot(runs)
	default:
		m.findMigratedPlans(runs)
		m.steps = append(m.steps, m.convertRuns(runs)...)
		if err == nil && exists(m.state.MigrationMark()) {
			m.deleteOldFiles()
		}
	}
	return m.steps, err
}

func (m *migration) convertRoot(runs []*oldRun) {
	m.tieToFolder()
	m.findRecordedPlans()
	m.findEndedPlans(runs)
	for _, p := range m.plans {
		m.convertSideFiles(p)
	}
	converted := m.convertLedger()
	runSteps := m.convertRuns(runs)
	m.plans = slices.DeleteFunc(m.plans, (*planState).hasNoState)
	for _, p := range m.plans {
		m.add(func() error { return m.state.Plan(p.key).SaveOutline(p.outline) })
		m.steps = append(m.steps, p.steps...)
	}
	m.add(m.saveEndings)
	m.add(m.syncPlans)
	m.steps = append(m.steps, runSteps...)
	if m.old.Version > 0 {
		m.add(func() error { return m.state.WriteLedger(converted) })
	}
	m.deleteOldFiles()
}

func (m *migration) add(s step) { m.steps = append(m.steps, s) }

// file returns a path in the root's state.
func (m *migration) file(names ...string) string {
	return filepath.Join(m.state.Dir(), filepath.Join(names...))
}

// syncPlans makes the plans' folders durable, with the files that the store does not sync.
func (m *migration) syncPlans() error {
	return filepath.WalkDir(m.file("plans"), func(path string, e fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		if err := f.Sync(); err != nil && !e.IsDir() { // some file systems cannot sync a folder
			return err
		}
		return nil
	})
}

func (m *migration) deleteOldFiles() {
	names := []string{"approved", "evidence", "held", "timelines", "patches", "reports", "scratch"}
	for _, name := range list(m.state.Dir()) {
		if isQueued, _ := filepath.Match("queued-*", name); isQueued || slices.Contains(names, name) {
			m.add(func() error { return removeAll(m.file(name)) })
		}
	}
	m.add(func() error { return removeAll(m.file("folder.json")) })
	m.add(func() error { return removeAll(m.state.MigrationMark()) })
}

// removeAll deletes read-only folders too, which format 1's copies may hold.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, e fs.DirEntry, err error) error {
		if err == nil && e.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what stays in its way
		}
		return nil
	})
	return os.RemoveAll(path)
}

func hash(s string) string { return ledger.Sum([]byte(s)) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// list returns the names in a folder, in order. One that cannot be read has none.
func list(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

// readJSON reports false for a file that is missing or damaged. The earlier releases went on without it too.
func readJSON(path string, into any) bool {
	data, err := os.ReadFile(path)
	return err == nil && json.Unmarshal(data, into) == nil
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return safefile.Write(path, data, 0o600)
}
