// Package store keeps planwatchd's own state as plain, versioned files:
// registered roots, approvals, owners, old versions and runs. None of it is
// progress, which only the plan file records.
//
//	registry/HASH.json         a registered root
//	names/INODE.json           the path under which a folder has its state, whatever its other spellings
//	roots/HASH/                the state of one root:
//	    ledger.json            what is known about the plans that are in it now, with their keys
//	    ended.json             the keys of those that were archived, written over or deleted
//	    plans/KEY/             the state of one plan; see Plan
//	    versions/              earlier contents of its plan files
//	    journal                the last plan write, which may be in flight
//	    run.lock               held by the one run that works in the root itself, whose id it holds
//	    tidy.lock              held as well by whoever holds run.lock only for housekeeping
//	    shifts.jsonl           when its runs were changing files, which other plans' restores leave alone
//	    migrating              there while a Migration of the root is unfinished
//	    missing.json           for how long the root has been missing
//	    history/               archives, where the root's own history folder leads out of it
//	    displaced/             what Restore: moved aside
//	    cache/                 what spares a hook reading a large ledger or history; safe to delete
//	sessions/HASH/             where an agent session is, its turn, and the text that it knows of its plans
//	sessions/process-HASH      the session that was last at work in a process
//	copies/HASH/               an agent's copy of a project, or the worktree of a plan's branch
//	holders/HASH               held by a daemon, so that other pid namespaces see it live
//	runs/N.json                a run
//	logs/N.log, logs/N.group   its output, and the process groups that it has under way
//	logs/N.now                 what it is doing, if it has an agent
//
// HASH is that of a path or an id. A root's state is written under the root's lock,
// and runs under the lock of their folder.
package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/rules/ledger"
)

// FormatVersion is in every record. A record from a later format is refused, not rewritten.
const FormatVersion = 3

// Store is the state folder.
type Store struct {
	dir     string
	migrate Migration
}

// Migration brings the state of a root, and its runs, to the current format. The store calls it on
// meeting a ledger or a run from an earlier one, or a root's MigrationMark. The caller may hold any
// of the store's locks.
type Migration func(s Store, root string) error

// Open returns the store in dir, which is made when something is first written.
func Open(dir string, migrate Migration) Store { return Store{dir, migrate} }

// Dir returns the state folder.
func (s Store) Dir() string { return s.dir }

func hash(s string) string { return ledger.Sum([]byte(s)) }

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
	case version > FormatVersion:
		return nil, fault.New(fault.BadState, "%s was written by a newer planwatchd (format %d)", path, version).
			WithHint("upgrade planwatchd")
	case err != nil:
		return nil, fault.New(fault.BadState, "%s is damaged: %v", path, err).
			WithHint("delete it; no progress is stored there")
	}
	return data, nil
}

// loadCurrent is load for a ledger or a run. If that is in an earlier format, it calls migrate and reads it again.
func loadCurrent[T any, R interface {
	*T
	record
}](path string, migrate func() error) (R, error) {
	var migrateErr error
	for migrated := false; ; migrated = true {
		file := R(new(T))
		data, err := load(path, file)
		version := *file.formatField()
		switch {
		case data == nil && err == nil:
			return nil, nil
		case version == 0 || version >= FormatVersion:
			return file, err
		case migrateErr != nil:
			return nil, migrateErr
		case migrated:
			return nil, fault.New(fault.Conflict, "an earlier planwatchd keeps writing %s", path).
				WithHint("`planwatchd service restart` restarts the daemon")
		}
		migrateErr = migrate()
	}
}

// UpgradeError returns an error from reading a ledger or runs if it says that a Migration has to wait, or else nil.
func UpgradeError(err error) error {
	if fault.Is(err, fault.Conflict) {
		return err
	}
	return nil
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func encode(r record) ([]byte, error) {
	*r.formatField() = FormatVersion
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

// replace gives a file some content in one step. Nothing is synced, so a power cut may lose it.
func replace(path string, data []byte) error {
	dir := filepath.Dir(path)
	temp := filepath.Join(dir, fmt.Sprint(".new-", os.Getpid(), "-", filepath.Base(path)))
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = os.WriteFile(temp, data, 0o600)
	}
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp) // there may be none
	}
	return err
}

// holds reports whether a file has this content.
func holds(path string, data []byte) bool {
	old, err := os.ReadFile(path)
	return err == nil && bytes.Equal(old, data)
}

// remove deletes a file, which need not exist.
func remove(path string) error {
	if err := os.Remove(path); !isMissing(err) {
		return err
	}
	return nil
}

// IsFull reports whether an error comes from a full disk or quota.
func IsFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// Unwritable is the error for an operation that cannot do without the state folder.
func Unwritable(err error) error {
	if fault.Is(err, fault.Conflict) { // from ClaimName
		return err
	}
	if IsFull(err) {
		return fault.New(fault.Failed, "the disk is too full for planwatchd's state: %v", err).
			WithHint("free some space there, and give the same command again; a run goes on where it was")
	}
	return fault.New(fault.Sandboxed, "cannot write planwatchd's state: %v", err).WithHint(
		"an agent's sandbox may be in the way; run this in your own terminal. status, check, next and mark work without it")
}
