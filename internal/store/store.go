// Package store keeps planwatchd's own state as plain, versioned files:
// registered roots, approvals, owners, old versions and runs. None of it is
// progress, which only the plan file records.
//
//	registry/KEY.json         a registered root
//	names/INODE.json          the path under which a folder has its state, whatever its other spellings
//	roots/KEY/ledger.json     what is known about the root's plans
//	roots/KEY/folder.json     where a ledger in format 1 was first read
//	roots/KEY/missing.json    for how long the root has been missing
//	roots/KEY/approved/       what each grant approved, to show what has changed since
//	roots/KEY/journal         the last plan write, which may be in flight
//	roots/KEY/versions/       earlier versions of its plans
//	roots/KEY/evidence/       which finished actions of each plan we saw pass
//	roots/KEY/held/           the states and reasons that another tool's plan cannot spell
//	roots/KEY/timelines/      what has happened to each plan, and under ended/ to earlier ones
//	roots/KEY/patches/        what each action that was handed to an agent changed
//	roots/KEY/queued-KEY      the id of a plan's latest queued run
//	roots/KEY/reports/        the daemon's last report on each stale plan
//	roots/KEY/run.lock        held by the root's one run, whose id it holds
//	roots/KEY/scratch/        each plan's work log and snapshots
//	roots/KEY/history/        archives, where the root's own history folder leads out of it
//	roots/KEY/cache/          what spares a hook reading a large ledger or history; safe to delete
//	roots/KEY/displaced/      what Restore: moved aside
//	sessions/KEY/             where an agent session is, its turn, and the text that it knows of its plans
//	sessions/process-KEY      the session that was last at work in a process
//	holders/KEY               held by a daemon, so that other pid namespaces see it live
//	runs/N.json               a run
//	logs/N.log, logs/N.group  its output, and the process groups that it has under way
//	logs/N.now                what it is doing, if it has an agent
//
// KEY is a hash of a path or an id. The ledger, the journal and the versions are
// written under the root's lock, and runs under the lock of their folder.
package store

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"planwatchd/internal/fault"
	"planwatchd/internal/ledger"
	"planwatchd/internal/safefile"
)

// formatVersion is in every record. A record from a later one is refused, not rewritten.
// One from an earlier format is read as it is, and upgraded when it is next written.
//
// Format 2 ties approvals to a folder, and has a new kind of grant.
const formatVersion = 2

// Store is the state folder.
type Store struct{ dir string }

// Open returns the store in dir, which is made when something is first written.
func Open(dir string) Store { return Store{dir} }

// Dir returns the state folder.
func (s Store) Dir() string { return s.dir }

func key(s string) string { return ledger.Sum([]byte(s)) }

// formatStamp is embedded in each record.
type formatStamp struct {
	Version int `json:"version"`
}

func (s *formatStamp) formatField() *int { return &s.Version }

type record interface{ formatField() *int }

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
	switch version := *into.formatField(); {
	case version > formatVersion:
		return nil, fault.New(fault.BadState, "%s was written by a newer planwatchd (format %d)", path, version).
			WithHint("upgrade planwatchd")
	case err != nil:
		return nil, fault.New(fault.BadState, "%s is damaged: %v", path, err).
			WithHint("delete it; no progress is stored there")
	}
	return data, nil
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func encode(r record) ([]byte, error) {
	*r.formatField() = formatVersion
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

// Unwritable is the error for an operation that cannot do without the state folder.
func Unwritable(err error) error {
	if fault.Is(err, fault.Conflict) { // from ClaimName
		return err
	}
	return fault.New(fault.Sandboxed, "cannot write planwatchd's state: %v", err).WithHint(
		"an agent's sandbox may be in the way; run this in your own terminal. status, check, next and mark work without it")
}
