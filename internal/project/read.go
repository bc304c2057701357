package project

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/ledger"
)

// ReadTx is a root at one moment, under its lock where that could be had.
type ReadTx struct {
	Project *Project
	// Files is short for Project.Files.
	Files planfiles.Workspace
	Now   time.Time
	// Ledger is the work's own copy.
	Ledger *ledger.Ledger

	ctx           context.Context
	stored        *ledger.Ledger                       // as it was read
	observed      *ledger.Ledger                       // stored, with only what has been seen or has happened since
	ledgerErr     error                                // why the ledger could not be read
	stateErr      error                                // why our state cannot be saved
	versions      []store.Version                      // of every plan; nil until they are needed
	checkout      func() (branch string, merging bool) // asks once, since with reftable it starts git
	absent        absentPlans
	endingsDirty  bool
	addedVersions bool
	afterCommit   []func()
	warnings      []string
}

// Warn adds a warning to the result of the work.
func (tx *ReadTx) Warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(tx.warnings, warning) {
		tx.warnings = append(tx.warnings, warning)
	}
}

// AfterCommit has do called, still under the lock, if the work succeeds.
func (tx *ReadTx) AfterCommit(do func()) { tx.afterCommit = append(tx.afterCommit, do) }

// StateError says why our state cannot be saved, if that is known by now.
func (tx *ReadTx) StateError() error {
	if tx.stateErr == nil || fault.Is(tx.stateErr, fault.BadState) {
		return tx.stateErr
	}
	return store.Unwritable(tx.stateErr)
}

// UpgradeError says why the root's state, which is in an earlier format, cannot be read yet. It is nil if it can.
// Until then the ledger is empty, so no answer about approvals is true.
func (tx *ReadTx) UpgradeError() error { return store.UpgradeError(tx.ledgerErr) }

// Load finds the plan that a caller means, sees it, and insists that it is valid.
func (tx *ReadTx) Load(named string) (*planfiles.File, *ledger.Record, error) {
	f, err := tx.Project.Find(named)
	if err != nil {
		return nil, nil, err
	}
	return tx.seeValid(f)
}

func (tx *ReadTx) seeValid(f *planfiles.File) (*planfiles.File, *ledger.Record, error) {
	record := tx.See(f)
	if !f.Plan.Valid() {
		return nil, nil, format.Invalid(tx.Files.Abs(f.Path), f.Plan)
	}
	return f, record, nil
}

// RecordedPaths returns the paths in the ledger that a caller's name stands for, or with ""
// all of them. A plan that is invalid or deleted has one, and one behind a link may
// have several. A name that stands for no plan is an error.
func (tx *ReadTx) RecordedPaths(named string) ([]string, error) {
	if named == "" {
		return tx.Ledger.Paths(), nil
	}
	f, err := tx.Project.Find(named)
	if err != nil {
		if path, _ := tx.Files.Rel(named); tx.Ledger.Plans[path] != nil {
			return []string{path}, nil
		}
		return nil, err
	}
	tx.See(f) // its record may be at the path that it was moved from
	return slices.DeleteFunc(tx.Ledger.Paths(), func(path string) bool {
		target, _ := tx.Files.Resolve(path)
		return target != f.Target()
	}), nil
}

// See notes the version that a plan's file holds, saves it if it is new, and returns the plan's record.
// The plan and its nodes have their keys afterwards.
//
// The versions that a run passes through are not saved: they would push people's own
// out of the history. The journal has the last of them, should an edit lose it.
func (tx *ReadTx) See(f *planfiles.File) *ledger.Record {
	unsaved := tx.Project.lastUnsavedWrite(tx.Ledger, f.Path)
	isRunsWrite := unsaved != nil && bytes.Equal(unsaved, f.Data)
	switch {
	case unsaved == nil && tx.Ledger.IsLastVersion(f.Path, f.Version()), isRunsWrite && tx.Project.LiveRun(f.Path) != nil:
		tx.Project.setKeys(f, tx.Ledger.Plans[f.Path].Key, tx.Ledger)
		tx.noteMode(f)
	case isRunsWrite:
		tx.see(f, ledger.Executed)
	default:
		if unsaved != nil {
			tx.rescue(f.Path, unsaved, f.Plan)
		}
		tx.see(f, ledger.Found)
	}
	return tx.Ledger.Plans[f.Path]
}

// lastUnsavedWrite returns what a run last wrote to path, if the ledger has not seen it.
func (p *Project) lastUnsavedWrite(l *ledger.Ledger, path string) []byte {
	if record := l.Plans[path]; record == nil || !record.HasUnsavedWrites {
		return nil
	}
	if last, found := p.state.LastWrite(); found && last.Path == path {
		return last.New
	}
	return nil
}

// rescue saves a run's last version, unless the file still has all its progress. now is nil if the file is gone.
func (tx *ReadTx) rescue(path string, data []byte, now *plan.Plan) {
	last := &planfiles.File{Path: path, Document: format.ParseFile(path, data)}
	if now == nil || now.ID != last.Plan.ID || now.Outcomes() < last.Plan.Outcomes() {
		tx.see(last, ledger.Executed)
	}
}

func (tx *ReadTx) see(f *planfiles.File, origin ledger.Origin) { tx.seeAs(f, "", origin) }

// seeAs is see for content that is known to be of the plan with a key. It returns the plan's outline.
func (tx *ReadTx) seeAs(f *planfiles.File, key plan.Key, origin ledger.Origin) (outline plan.Outline) {
	known := tx.Project.keyOf(f, key, tx.Ledger, tx.absent)
	f.Plan.Key = cmp.Or(known, newKey())
	if f.Plan.Valid() {
		outline = tx.saveOutline(f)
	}
	o := ledger.Observation{
		Path: f.Path, Version: f.Version(), Plan: f.Plan, LastKey: outline.LastKey, Origin: origin, Modified: f.ModTime,
	}
	if known == "" {
		o.Duplicate = tx.Project.isDuplicate(f, tx.Ledger, tx.absent)
	} else if tx.Ledger.PathOf(known) == "" {
		o.Attempts = tx.Project.state.Plan(known).Attempts()
		o.Worktree = tx.Project.state.Plan(known).Worktree()
	}
	if record := tx.Ledger.Plans[f.Path]; record == nil || record.Version != o.Version {
		o.Branch, o.Merging = tx.checkout()
		tx.saveVersion(f)
		tx.tellUndoLog(f)
	} else {
		tx.noteMode(f)
	}
	var replaced *ledger.Record
	tx.observe(func(l *ledger.Ledger) { replaced = l.See(o, tx.Now) })
	if replaced != nil {
		tx.closeRecord(replaced, f.ModTime)
		tx.noteEnding(replaced.Key, f.Path, replaced.Last, "")
	}
	tx.logSighting(f, outline, origin)
	if origin != ledger.Executed { // that may be a version which has left the file
		tx.dropLapsedEvidence(f)
	}
	return outline
}

// saveOutline carries the keys of a valid plan's nodes over to this version, and stores them.
func (tx *ReadTx) saveOutline(f *planfiles.File) plan.Outline {
	outline := tx.Project.follow(f, tx.Ledger)
	if tx.stateErr == nil {
		tx.stateErr = tx.Project.state.Plan(f.Plan.Key).SaveOutline(outline)
	}
	return outline
}

func originOf(f *planfiles.File) store.Origin {
	return store.Origin{Path: f.Path, Mode: f.Mode, Plan: f.Plan.Key}
}

func (tx *ReadTx) saveVersion(f *planfiles.File) {
	if len(f.Data) > 0 && tx.stateErr == nil {
		tx.versions, tx.stateErr = tx.Project.state.AddVersion(tx.allVersions(), originOf(f), f.Data, tx.Now)
		tx.addedVersions = true
	}
}

func (tx *ReadTx) allVersions() []store.Version {
	if tx.versions == nil {
		tx.versions = tx.Project.Versions("")
	}
	return tx.versions
}

// noteMode gives the version that the ledger has for a plan the file's permissions, since a chmod makes no new one.
func (tx *ReadTx) noteMode(f *planfiles.File) {
	record := tx.Ledger.Plans[f.Path]
	if record == nil || tx.stateErr != nil {
		return
	}
	for _, version := range tx.allVersions() {
		if version.Sum == record.Version && version.IsOf(f.Path) {
			tx.stateErr = version.SetOrigin(originOf(f))
			return
		}
	}
}

// SeeAll sees all our plans in the root, notes which of the known ones are gone, and returns those that are there.
func (tx *ReadTx) SeeAll() ([]*planfiles.File, error) {
	files, err := tx.Project.Plans(tx.Ledger)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		tx.See(f)
	}
	tx.SeeGone()
	return files, nil
}

// Register has the daemon watch the root, unless it does already.
func (tx *ReadTx) Register() {
	if tx.Project.store.Registered(tx.Files.Root) {
		return
	}
	tx.Ledger.NoteAdded(tx.Now)
	tx.AfterCommit(func() { // the daemon reads the ledger as soon as it sees the root
		if tx.stateErr == nil {
			tx.stateErr = tx.Project.store.Register(tx.Files.Root)
		}
	})
}
