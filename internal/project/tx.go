package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/evidence"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/run"
)

// Tx is a View that may also write the root's plans. A write is not taken back
// if the work fails afterwards, so work writes last, once nothing else can fail.
type Tx struct {
	*ReadTx
	mode       Mode
	writer     *planfiles.Writer
	lostRaces  int // attempts that found the plan changed
	needsState bool
	// By is for the work to set before it changes a plan.
	By Attribution
}

// NeedsState makes the transaction fail if our state cannot be saved. It is for work that exists to change that.
func (t *Tx) NeedsState() { t.needsState = true }

// contended reports whether someone else writes the plan faster than we can.
func (t *Tx) contended() bool { return t.lostRaces >= 2 }

// mayRespell reports whether a plan's spelling is to be fixed without being asked for.
func (t *Tx) mayRespell(f *planfiles.File) bool {
	return t.config.Normalize && f.Plan.Format.MayNormalize
}

// Change writes changes that someone has asked for, and keeps the result as a
// version. If they complete the plan it is archived, and archive says where.
func (t *Tx) Change(f *planfiles.File, changes plan.Changes) (archive string, err error) {
	if record := t.Ledger.Plans[f.Path]; record != nil && t.By.Run == 0 {
		record.AcceptChanges(f.Plan, changes)
	}
	obstacle := t.obstacleTo(f, changes)
	if obstacle.KeepsOpen() {
		changes = engine.WithoutCompletion(changes)
	}
	if err := t.WriteWithoutVersion(f, changes); err != nil {
		return "", err
	}
	t.see(f, ledger.Requested)
	t.WarnOfOpenBoxes(f)
	if f.Plan.Format.Foreign && f.Plan.Status == plan.StatusCompleted {
		_ = t.StateOf(f).DeleteSnapshots() // it stays in place, so they would never expire
	}
	if !t.isArchivable(f) || obstacle != run.NoObstacle {
		return "", nil
	}
	archive, err = t.Archive(f)
	if err != nil && (t.contended() || !errors.Is(err, safefile.ErrChanged)) {
		t.Warn("the plan is complete, but stays in place: %s", WithFix(err))
		return "", nil
	}
	return archive, err
}

// obstacleTo says why changes that complete a plan may not.
func (t *Tx) obstacleTo(f *planfiles.File, changes plan.Changes) run.Obstacle {
	if f.Plan.With(changes).Status != plan.StatusCompleted {
		return run.NoObstacle
	}
	by := run.ByMark
	if t.By.Run != 0 {
		by = run.ByRun
	}
	obstacle, active := t.MayComplete(f, by, changes, t.By.Evidence)
	if obstacle == run.CommandUnderWay {
		t.Warn("run %d still has a command under way, and completes the plan if that succeeds", active.ID)
	}
	return obstacle
}

// WriteWithoutVersion is Change for a run between two commands. It keeps no version, and archives nothing.
func (t *Tx) WriteWithoutVersion(f *planfiles.File, changes plan.Changes) error {
	before := f.Plan
	doc, err := f.Rewrite(changes, plan.Stages{Spelling: t.mayRespell(f), Consequences: true})
	if err == nil {
		err = t.write(f, doc)
	}
	if err != nil {
		return err
	}
	t.logChanges(f, before)
	t.NoteEvidence(f, evidence.After(changes, t.By.Evidence))
	t.observe(func(l *ledger.Ledger) {
		if record := l.Plans[f.Path]; record != nil {
			record.NoteChanges(before, changes)
		}
	})
	return nil
}

// KeepVersion saves one of the versions that a run has written in passing.
func (t *Tx) KeepVersion(f *planfiles.File) { t.see(f, ledger.Executed) }

// Replace puts another version of the same plan in the file, and keeps it as a version.
func (t *Tx) Replace(f *planfiles.File, doc *format.Document) error {
	if err := t.write(f, doc); err != nil {
		return err
	}
	t.logVersion(f, t.seeAs(f, "", ledger.Rewritten), t.cause())
	return nil
}

// Overwrite puts a copy in the file, once what it holds now has been saved as the newest version.
// The file gets the copy's mode, unless that is 0. It is opened up only for a plan other than the one that it holds.
func (t *Tx) Overwrite(f *planfiles.File, saved Copy) error {
	doc := format.ParseFile(f.Path, saved.Data)
	t.See(f)
	t.saveVersion(f)
	if err := t.StateError(); err != nil {
		return err
	}
	before := f.Mode
	mode := cmp.Or(saved.Mode, before)
	if !f.Plan.Valid() || !doc.Plan.Valid() || saved.IsOf(f.Plan, doc.Plan) {
		mode = noMoreOpen(mode, before)
	}
	// Neither content may be readable, even for a moment, by those who could not read it before.
	if err := t.writer.Chmod(f, noMoreOpen(before, mode)); err != nil {
		return fault.New(fault.Failed, "cannot make %s as private as that version (mode %o): %v", f.Path, mode, err).
			WithHint("nothing was changed; restore to another file with --plan FILE")
	}
	if err := t.write(f, doc); err != nil {
		_ = t.writer.Chmod(f, before) // at worst it stays more private
		return err
	}
	if err := t.writer.Chmod(f, mode); err != nil {
		t.Warn("could not give %s its mode, %o: %v", f.Path, mode, err)
	}
	t.logWhole(f, t.seeAs(f, saved.Plan, ledger.Requested))
	return nil
}

// write puts doc in the file, which f then holds. The journal has the old content durably first.
func (t *Tx) write(f *planfiles.File, doc *format.Document) error {
	if doc == f.Document {
		return nil
	}
	if f.Plan.Format.Foreign {
		return t.writeForeign(f, doc)
	}
	return t.writeFile(f, doc)
}

// writeForeign is write for another tool's plan, part of which our state holds.
func (t *Tx) writeForeign(f *planfiles.File, doc *format.Document) error {
	if err := t.CheckUnsealed(f); err != nil {
		return err
	}
	state := t.StateOf(f)
	if err := t.writeFile(f, doc); err != nil {
		return err
	}
	if !doc.Overlay().Equal(state.Overlay()) && (t.stateErr != nil || state.SaveOverlay(doc.Overlay()) != nil) {
		t.Warn("%s can hold only its markers, and planwatchd's state cannot be written, so the rest is not kept", f.Path)
	}
	return nil
}

func (t *Tx) writeFile(f *planfiles.File, doc *format.Document) error {
	end, err := t.state.BeginWrite(store.Write{Path: f.Path, Old: f.Data, New: doc.Data})
	if err == nil {
		defer end()
	} else if t.stateErr == nil {
		t.stateErr = err
	}
	if t.stateErr != nil && t.mode != Requested {
		return fmt.Errorf("not rewriting %s, since its old version cannot be saved: %w", f.Path, t.stateErr)
	}
	ctx, cancel := context.WithTimeout(t.ctx, t.mode.timeout()/2)
	defer cancel()
	keepEdit := func(edit []byte) error { return t.state.SaveVersion(store.Origin{Path: f.Path}, edit, t.clock()) }
	return t.writer.Write(ctx, f, doc, t.contended(), keepEdit)
}

// Create makes the file of a new plan, which inherits nothing, and returns its record.
func (t *Tx) Create(path string, data []byte) (*ledger.Record, error) {
	t.Forget(path)
	return t.PutBack(Copy{Path: path, Plan: newKey(), Data: data})
}

// PutBack makes a file of a copy where there is none, and returns its record. With mode 0 the umask decides.
func (t *Tx) PutBack(saved Copy) (*ledger.Record, error) {
	path := saved.Path
	err := t.writer.Create(path, saved.Data, saved.Mode)
	if errors.Is(err, fs.ErrExist) {
		return nil, fault.New(fault.Conflict, "%s is already taken", t.Abs(path)).WithHint("move that file away first")
	}
	if err != nil {
		return nil, err
	}
	f, err := t.Open(path, nil)
	if err != nil {
		return nil, err
	}
	t.logWhole(f, t.seeAs(f, saved.Plan, ledger.Requested))
	return t.Ledger.Plans[path], nil
}
