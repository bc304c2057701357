package ops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"planwatchd/internal/engine"
	"planwatchd/internal/fault"
	"planwatchd/internal/format"
	"planwatchd/internal/plan"
	"planwatchd/internal/safefile"
	"planwatchd/internal/store"
	"planwatchd/internal/workspace"
)

// mode says on whose behalf a transaction works, and so how it treats obstacles.
type mode uint8

const (
	// explicit is a command that someone gave. It waits for its turn, and goes
	// on with a warning if our own state cannot be saved.
	explicit mode = iota
	// unattended is the daemon or a hook. It writes to a plan only after saving
	// the old version, and leaves alone what git has committed or is merging.
	unattended
	// reading writes no plan. It goes on without the lock and our state if it must.
	reading
)

func (m mode) patience() time.Duration {
	return [...]time.Duration{explicit: 10 * time.Second, unattended: time.Second, reading: 250 * time.Millisecond}[m]
}

// lockPatience is longer for a command, which on a slow disk may be the last of many in line.
func (m mode) lockPatience() time.Duration {
	if m == explicit {
		return 30 * time.Second
	}
	return m.patience()
}

// tx is exclusive access to one root: its plans and its ledger.
type tx struct {
	*Ops
	ctx      context.Context
	mode     mode
	now      time.Time
	project  workspace.Project
	state    store.Root
	ledger   *store.Ledger
	stateErr error // why our state cannot be saved
	warnings []string
	attempts int // that found the plan changed
}

// contended reports whether someone else writes the plan faster than we can.
func (t *tx) contended() bool { return t.attempts >= 2 }

// transact runs work under the root's lock. If someone else changes a plan
// between its reading and its writing, work is run again from the start.
func (o *Ops) transact(ctx context.Context, root string, m mode, work func(*tx) error) (warnings []string, err error) {
	t := &tx{Ops: o, ctx: ctx, mode: m, project: o.Project(root), state: o.Store.Root(root)}
	waiting, cancel := context.WithTimeout(ctx, m.lockPatience())
	defer cancel()
	lock, err := t.project.Lock(waiting)
	switch {
	case err == nil:
		defer lock.Unlock()
	case m != reading:
		return nil, explain(err, root)
	}
	t.now = o.Now()
	if t.ledger, t.stateErr = t.state.Ledger(); err != nil {
		t.stateErr = err
	}
	if lock != nil {
		t.repair()
	}
	for deadline := t.now.Add(m.patience()); ; t.attempts++ {
		if err = work(t); !errors.Is(err, safefile.ErrChanged) || o.Now().After(deadline) {
			break
		}
	}
	if t.stateErr == nil {
		t.stateErr = t.state.SaveLedger(t.ledger)
	}
	switch {
	case t.stateErr != nil && m == explicit:
		t.warn("planwatchd's own state is not being saved, old versions of the plan included: %v", t.stateErr)
	case t.stateErr != nil && m == unattended && err == nil:
		err = t.stateErr
	}
	return t.warnings, explain(err, root)
}

// explain gives the failures of a write their cause and fix.
func explain(err error, root string) error {
	switch {
	case errors.Is(err, safefile.ErrLocked):
		return fault.New(fault.Busy, "another planwatchd process keeps %s locked", root).WithHint("try again; if it goes on, a planwatchd process is stopped or stuck")
	case errors.Is(err, safefile.ErrBusy):
		return fault.New(fault.Busy, "another program has the plan open for writing (%v)", err).WithHint("nothing was changed; close it there and try again")
	case errors.Is(err, safefile.ErrChanged):
		return fault.New(fault.Busy, "the plan keeps changing under us (%v)", err).WithHint("nothing was lost; try again")
	case errors.Is(err, fs.ErrPermission):
		return fault.New(fault.Failed, "%v", err).WithHint("nothing was lost; check the permissions, or allow the write in the agent's sandbox")
	}
	return err
}

func (t *tx) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(t.warnings, warning) {
		t.warnings = append(t.warnings, warning)
	}
}

// keep notes the outcome of saving something of ours.
func (t *tx) keep(err error) {
	if t.stateErr == nil {
		t.stateErr = err
	}
}

// mustKeep returns an error if an operation that exists to change our state cannot.
func (t *tx) mustKeep() error {
	if t.stateErr == nil {
		t.stateErr = t.state.SaveLedger(t.ledger)
	}
	if t.stateErr == nil || fault.Is(t.stateErr, fault.BadState) {
		return t.stateErr
	}
	return Unwritable(t.stateErr)
}

// Unwritable is the error for an operation that cannot do without our state folder.
func Unwritable(err error) error {
	return fault.New(fault.Sandboxed, "cannot write planwatchd's state: %v", err).
		WithHint("an agent's sandbox may be in the way; run this in your own terminal. status, check, next and mark work without it")
}

// repair finishes a write of ours that a crash cut off.
func (t *tx) repair() {
	w, interrupted := t.state.InterruptedWrite()
	if !interrupted {
		return
	}
	repaired, err := t.project.Repair(t.ctx, w.Path, w.Old, w.New)
	if err == nil {
		_ = t.state.ForgetWrite() // otherwise the plan is checked again next time
	}
	if repaired && err == nil {
		t.warn("finished an interrupted write to %s", w.Path)
	}
}

// load reads the plan that a target means, notes it, and insists that it is valid.
func (t *tx) load(target Target) (*workspace.File, error) {
	f, err := t.open(target)
	if err != nil {
		return nil, err
	}
	if t.observe(f); !f.Plan.Valid() {
		return nil, format.Invalid(t.project.Abs(f.Path), f.Plan)
	}
	return f, nil
}

// stages is the tidying that goes along with a change that someone asked for.
func (t *tx) stages() plan.Stages {
	return plan.Stages{Spelling: t.Config.Normalize, Consequences: true}
}

// write makes the file say what next says, and reports whether any byte changed.
func (t *tx) write(f *workspace.File, next *plan.Plan, stages plan.Stages) (bool, error) {
	doc, err := f.Rewrite(f.Plan.ChangesTo(next), stages)
	if err != nil || doc == f.Document {
		return false, err
	}
	return true, t.replace(f, doc)
}

// replace puts another version in the file. The journal holds the old one durably first.
func (t *tx) replace(f *workspace.File, doc *format.Document) error {
	end, err := t.state.BeginWrite(store.Write{Path: f.Path, Old: f.Data, New: doc.Data})
	if t.keep(err); err == nil {
		defer end()
	}
	if t.stateErr != nil && t.mode != explicit {
		return fmt.Errorf("not rewriting %s, since its old version cannot be saved: %w", f.Path, t.stateErr)
	}
	ctx, cancel := context.WithTimeout(t.ctx, t.mode.patience()/2)
	defer cancel()
	return t.project.Write(ctx, f, doc, t.contended(), func(edit []byte) error { return t.state.SaveVersion(f.Path, edit, t.Now()) })
}

// commit writes a change that someone asked for, and archives the plan if that completes it.
func (t *tx) commit(f *workspace.File, next *plan.Plan) (archived string, err error) {
	if _, err := t.write(f, next, t.stages()); err != nil {
		return "", err
	}
	t.observeOwn(f)
	if f.Plan.Status != plan.StatusCompleted || !t.Config.Archive {
		return "", nil
	}
	archived, err = t.archive(f)
	if err != nil && (t.contended() || !errors.Is(err, safefile.ErrChanged)) {
		t.warn("the plan is complete, but stays in place: %v", err)
		err = nil
	}
	return archived, err
}

// archive moves a plan to the history, which ends its identity. A crash-proof
// plan that git tracks is copied once instead. It returns "" if it did nothing.
func (t *tx) archive(f *workspace.File) (string, error) {
	record := t.ledger.Plans[f.Path]
	if f.Plan.Format.Name == format.CrashProof {
		tracking, err := t.project.Tracking(t.ctx, f)
		if err != nil {
			return "", err
		}
		if tracking != workspace.Untracked {
			return t.archiveCopy(f, record)
		}
	}
	ctx, cancel := context.WithTimeout(t.ctx, t.mode.patience()/2)
	defer cancel()
	path, err := t.project.Archive(ctx, f, t.now)
	if err != nil {
		return "", err
	}
	t.forget(f.Path)
	return path, nil
}

func (t *tx) archiveCopy(f *workspace.File, record *store.Record) (path string, err error) {
	if copied := t.project.Archived(f.Plan.ID, time.Time{}); !record.Copied && (copied == nil || copied.Plan.Status != f.Plan.Status) {
		if path, err = t.project.ArchiveCopy(f.Plan.Title, f.Data, t.now); err != nil {
			return "", err
		}
	}
	record.Copied, record.Grant, record.Owner = true, nil, nil
	return path, nil
}

// forget ends a plan's identity: nothing of it carries over to the next at that path.
func (t *tx) forget(path string) {
	delete(t.ledger.Plans, path)
	_ = workspace.RemoveAll(t.state.Scratch(path)) // leftovers are keyed by the old plan's id
}

// settled returns the plan's status once its consequences are drawn.
func settled(f *workspace.File) plan.Status {
	if !f.Plan.Valid() {
		return f.Plan.Status
	}
	return engine.Settled(f.Plan).Status
}
