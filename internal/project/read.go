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
	*Project
	Now time.Time
	// Ledger is the work's own copy.
	Ledger *ledger.Ledger

	ctx          context.Context
	stored       *ledger.Ledger                       // as it was read
	observed     *ledger.Ledger                       // stored, with only what has been seen or has happened since
	stateErr     error                                // why our state cannot be saved
	versions     []store.Version                      // of every plan; nil until noteMode needs them
	checkout     func() (branch string, merging bool) // asks once, since with reftable it starts git
	absent       absentPlans
	endingsDirty bool
	afterCommit  []func()
	warnings     []string
}

// Warn adds a warning to the result of the work.
func (v *ReadTx) Warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(v.warnings, warning) {
		v.warnings = append(v.warnings, warning)
	}
}

// AfterCommit has do called, still under the lock, if the work succeeds.
func (v *ReadTx) AfterCommit(do func()) { v.afterCommit = append(v.afterCommit, do) }

// StateError says why our state cannot be saved, if that is known by now.
func (v *ReadTx) StateError() error {
	if v.stateErr == nil || fault.Is(v.stateErr, fault.BadState) {
		return v.stateErr
	}
	return store.Unwritable(v.stateErr)
}

// Load finds the plan that a caller means, sees it, and insists that it is valid.
func (v *ReadTx) Load(named string) (*planfiles.File, *ledger.Record, error) {
	f, err := v.Find(named)
	if err != nil {
		return nil, nil, err
	}
	return v.seeValid(f)
}

func (v *ReadTx) seeValid(f *planfiles.File) (*planfiles.File, *ledger.Record, error) {
	record := v.See(f)
	if !f.Plan.Valid() {
		return nil, nil, format.Invalid(v.Abs(f.Path), f.Plan)
	}
	return f, record, nil
}

// RecordedPaths returns the paths in the ledger that a caller's name stands for, or with ""
// all of them. A plan that is invalid or deleted has one, and one behind a link may
// have several. A name that stands for no plan is an error.
func (v *ReadTx) RecordedPaths(named string) ([]string, error) {
	if named == "" {
		return v.Ledger.Paths(), nil
	}
	f, err := v.Find(named)
	if err != nil {
		if path, _ := v.Rel(named); v.Ledger.Plans[path] != nil {
			return []string{path}, nil
		}
		return nil, err
	}
	v.See(f) // its record may be at the path that it was moved from
	return slices.DeleteFunc(v.Ledger.Paths(), func(path string) bool {
		target, _ := v.Resolve(path)
		return target != f.Target()
	}), nil
}

// See notes the version that a plan's file holds, saves it if it is new, and returns the plan's record.
// The plan and its nodes have their keys afterwards.
//
// The versions that a run passes through are not saved: they would push people's own
// out of the history. The journal has the last of them, should an edit lose it.
func (v *ReadTx) See(f *planfiles.File) *ledger.Record {
	unsaved := v.lastUnsavedWrite(v.Ledger, f.Path)
	isRunsWrite := unsaved != nil && bytes.Equal(unsaved, f.Data)
	switch {
	case unsaved == nil && v.Ledger.IsLastVersion(f.Path, f.Version()), isRunsWrite && v.LiveRun(f.Path) != nil:
		v.setKeys(f, v.Ledger.Plans[f.Path].Key, v.Ledger)
		v.noteMode(f)
	case isRunsWrite:
		v.see(f, ledger.Executed)
	default:
		if unsaved != nil {
			v.rescue(f.Path, unsaved, f.Plan)
		}
		v.see(f, ledger.Found)
	}
	return v.Ledger.Plans[f.Path]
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
func (v *ReadTx) rescue(path string, data []byte, now *plan.Plan) {
	last := &planfiles.File{Path: path, Document: format.ParseFile(path, data)}
	if now == nil || now.ID != last.Plan.ID || now.Outcomes() < last.Plan.Outcomes() {
		v.see(last, ledger.Executed)
	}
}

func (v *ReadTx) see(f *planfiles.File, origin ledger.Origin) { v.seeAs(f, "", origin) }

// seeAs is see for content that is known to be of the plan with a key. It returns the plan's outline.
func (v *ReadTx) seeAs(f *planfiles.File, key plan.Key, origin ledger.Origin) (outline plan.Outline) {
	f.Plan.Key = cmp.Or(v.keyOf(f, key, v.Ledger, v.absent), newKey())
	if f.Plan.Valid() {
		outline = v.saveOutline(f)
	}
	o := ledger.Observation{
		Path: f.Path, Version: f.Version(), Plan: f.Plan, LastKey: outline.LastKey, Origin: origin, Modified: f.ModTime,
	}
	if record := v.Ledger.Plans[f.Path]; record == nil || record.Version != o.Version {
		o.Branch, o.Merging = v.checkout()
		v.saveVersion(f)
		v.tellUndoLog(f)
	} else {
		v.noteMode(f)
	}
	var replaced *ledger.Record
	v.observe(func(l *ledger.Ledger) { replaced = l.See(o, v.Now) })
	if replaced != nil {
		v.noteEnding(replaced.Key, f.Path, replaced.Last, "")
	}
	v.logSighting(f, outline, origin)
	if origin != ledger.Executed { // that may be a version which has left the file
		v.dropLapsedEvidence(f)
	}
	return outline
}

// saveOutline carries the keys of a valid plan's nodes over to this version, and stores them.
func (v *ReadTx) saveOutline(f *planfiles.File) plan.Outline {
	outline := v.follow(f, v.Ledger)
	if v.stateErr == nil {
		v.stateErr = v.state.Plan(f.Plan.Key).SaveOutline(outline)
	}
	return outline
}

func originOf(f *planfiles.File) store.Origin {
	return store.Origin{Path: f.Path, Mode: f.Mode, Plan: f.Plan.Key}
}

func (v *ReadTx) saveVersion(f *planfiles.File) {
	if len(f.Data) > 0 && v.stateErr == nil {
		v.stateErr = v.state.SaveVersion(originOf(f), f.Data, v.Now)
		v.versions = nil
	}
}

// noteMode gives the version that the ledger has for a plan the file's permissions, since a chmod makes no new one.
func (v *ReadTx) noteMode(f *planfiles.File) {
	record := v.Ledger.Plans[f.Path]
	if record == nil || v.stateErr != nil {
		return
	}
	if v.versions == nil {
		v.versions = v.Versions("")
	}
	for _, version := range v.versions {
		if version.Sum == record.Version && version.IsOf(f.Path) {
			v.stateErr = version.SetOrigin(originOf(f))
			return
		}
	}
}

// SeeAll sees all our plans in the root, notes which of the known ones are gone, and returns those that are there.
func (v *ReadTx) SeeAll() ([]*planfiles.File, error) {
	files, err := v.Plans(v.Ledger)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		v.See(f)
	}
	v.SeeGone()
	return files, nil
}

// Register has the daemon watch the root, unless it does already.
func (v *ReadTx) Register() {
	if v.store.Registered(v.Root) {
		return
	}
	v.Ledger.NoteAdded(v.Now)
	v.AfterCommit(func() { // the daemon reads the ledger as soon as it sees the root
		if v.stateErr == nil {
			v.stateErr = v.store.Register(v.Root)
		}
	})
}
