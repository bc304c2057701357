// Package store keeps planwatchd's own state as plain, versioned files:
// registered roots, approvals, owners, old versions and runs. None of it is
// progress, which only the plan file records.
//
//	registry/KEY.json         a registered root
//	roots/KEY/ledger.json     what is known about the root's plans
//	roots/KEY/journal         the plan write in flight
//	roots/KEY/versions/       earlier versions of its plans
//	roots/KEY/scratch/        what a run noted in order to roll back
//	roots/KEY/displaced/      what Restore: moved aside
//	runs/N.json, logs/N.log   a run and its output
//
// Files under roots/KEY are written while holding the root's lock, or its run lock.
package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"planwatchd/internal/fault"
	"planwatchd/internal/safefile"
)

// formatVersion is in every record. A record from a later one is refused, not rewritten.
const formatVersion = 1

// Store is the state folder.
type Store struct{ dir string }

// Open returns the store in dir, which is made when something is first written.
func Open(dir string) Store { return Store{dir} }

// Dir returns the state folder.
func (s Store) Dir() string { return s.dir }

// Sum returns a short hash that names some content.
func Sum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

func key(s string) string { return Sum([]byte(s)) }

// stamp is embedded in each record.
type stamp struct {
	Version int `json:"version"`
}

func (s *stamp) format() *int { return &s.Version }

type record interface{ format() *int }

// load reads a record. A missing file is not an error, and leaves it empty.
func load(path string, into record) (data []byte, err error) {
	data, err = os.ReadFile(path)
	if isMissing(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, into)
	switch version := *into.format(); {
	case version > formatVersion:
		return nil, fault.New(fault.BadState, "%s was written by a newer planwatchd (format %d)", path, version).WithHint("upgrade planwatchd")
	case err != nil:
		return nil, fault.New(fault.BadState, "%s is damaged: %v", path, err).WithHint("delete it; no progress is stored there")
	}
	return data, nil
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func encode(r record) ([]byte, error) {
	*r.format() = formatVersion
	data, err := json.MarshalIndent(r, "", " ")
	return append(data, '\n'), err
}

func save(path string, r record) error {
	data, err := encode(r)
	if err != nil {
		return err
	}
	return write(path, data)
}

func write(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return safefile.Write(path, data, 0o600)
}

type registration struct {
	stamp
	Root string `json:"root"`
}

// RegistryDir changes whenever a root is added or removed.
func (s Store) RegistryDir() string { return filepath.Join(s.dir, "registry") }

func (s Store) registration(root string) string {
	return filepath.Join(s.RegistryDir(), key(root)+".json")
}

// Registered reports whether root was added.
func (s Store) Registered(root string) bool { return syscall.Access(s.registration(root), 0) == nil }

// Register adds a root.
func (s Store) Register(root string) error {
	return save(s.registration(root), &registration{Root: root})
}

// Unregister removes a root. Its approvals and versions stay.
func (s Store) Unregister(root string) error { return os.Remove(s.registration(root)) }

// Roots returns the registered roots, and an error for those it could not read.
func (s Store) Roots() (roots []string, err error) {
	entries, err := os.ReadDir(s.RegistryDir())
	if isMissing(err) {
		return nil, nil
	}
	for _, e := range entries {
		var r registration
		if !strings.HasSuffix(e.Name(), ".json") {
			continue
		}
		if data, loadErr := load(filepath.Join(s.RegistryDir(), e.Name()), &r); loadErr != nil {
			err = errors.Join(err, loadErr)
		} else if data != nil {
			roots = append(roots, r.Root)
		}
	}
	slices.Sort(roots)
	return roots, err
}

// Root is the state of one project.
type Root struct{ dir, root string }

// Root returns the state of the project at root.
func (s Store) Root(root string) Root { return Root{filepath.Join(s.dir, "roots", key(root)), root} }

// LockRun takes the lock that allows one run in a root. It returns safefile.ErrLocked if a run has it.
func (r Root) LockRun(ctx context.Context) (*safefile.Lock, error) {
	if err := os.MkdirAll(r.dir, 0o700); err != nil {
		return nil, err
	}
	return safefile.LockFile(ctx, filepath.Join(r.dir, "run.lock"))
}

// SetLastRun notes which run holds the run lock, so that nobody need read every record to find it.
func (r Root) SetLastRun(id int) error {
	return os.WriteFile(filepath.Join(r.dir, "run.lock"), []byte(strconv.Itoa(id)), 0o600)
}

// LastRun returns what SetLastRun noted, or 0.
func (r Root) LastRun() int {
	data, _ := os.ReadFile(filepath.Join(r.dir, "run.lock"))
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

// SetTurn notes whether the session is between a prompt and its stop hook.
// It is a bare file, since the prompt hook has no time for a durable write.
func (r Root) SetTurn(session string, midTurn bool) {
	if !midTurn {
		_ = os.Remove(r.turn(session)) // at worst, consequences wait five minutes
	} else if !r.MidTurn(session) {
		_ = os.WriteFile(r.turn(session), nil, 0o600) // at worst, they do not wait
	}
}

// MidTurn reports what SetTurn noted.
func (r Root) MidTurn(session string) bool { return syscall.Access(r.turn(session), 0) == nil }

func (r Root) turn(session string) string { return filepath.Join(r.dir, "turn-"+key(session)) }
