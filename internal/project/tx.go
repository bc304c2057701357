package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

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

// Tx is a transaction that may write the root's plans. A write is not taken back
// if the work fails afterwards, so work writes last, once nothing else can fail.
type Tx struct {
	// Read is the half of the transaction that loads and sees plans, and holds the ledger.
	Read *ReadTx
	// These are short for the fields of Read.
	Project *Project
	Files   planfiles.Workspace
	Ledger  *ledger.Ledger
	Now     time.Time
	// By is for the work to set before it changes a plan.
	By Attribution

	mode       Mode
	writer     *planfiles.Writer
	lostRaces  int // attempts that found the plan changed
	needsState bool
}

// Warn adds a warning to the result of the work.
func (tx *Tx) Warn(format string, args ...any) { tx.Read.Warn(format, args...) }

// NeedsState makes the transaction fail if our state cannot be saved. It is for work that exists to change that.
func (tx *Tx) NeedsState() { tx.needsState = true }

// contended reports whether someone else writes the plan faster than we can.
func (tx *Tx) contended() bool { return tx.lostRaces >= 2 }

// mayRespell reports whether a plan's spelling is to be fixed without being asked for.
func (tx *Tx) mayRespell(f *planfiles.File) bool {
	return tx.Project.config.Normalize && f.Plan.Format.MayNormalize
}

// Change writes changes that someone has asked for, and keeps the result as a
// version. If they complete the plan it is archived, and archive says where.
func (tx *Tx) Change(f *planfiles.File, changes plan.Changes) (archive string, err error) {
	if record := tx.Ledger.Plans[f.Path]; record != nil && tx.By.Run == 0 {
		tx.warnOfUnlandedWork(f, record, changes)
		record.CloseSteps(f.Plan, changes)
	}
	obstacle := tx.obstacleTo(f, changes)
	if obstacle.KeepsOpen() {
		changes = engine.WithoutCompletion(changes)
	}
	if err := tx.WriteWithoutVersion(f, changes); err != nil {
		return "", err
	}
	tx.Read.see(f, ledger.Requested)
	tx.WarnOfOpenBoxes(f)
	if f.Plan.Format.NeverArchived && f.Plan.Status == plan.StatusCompleted {
		_ = tx.Project.StateOf(f).DeleteSnapshots() // it stays in place, so they would never expire
	}
	if !tx.isArchivable(f) || obstacle != run.NoObstacle {
		return "", nil
	}
	archive, err = tx.Archive(f)
	if err != nil && (tx.contended() || !errors.Is(err, safefile.ErrChanged)) {
		tx.Warn("the plan is complete, but stays in place: %s", ErrorWithHint(err))
		return "", nil
	}
	return archive, err
}

// obstacleTo says why changes that complete a plan may not.
func (tx *Tx) obstacleTo(f *planfiles.File, changes plan.Changes) run.Obstacle {
	if f.Plan.With(changes).Status != plan.StatusCompleted {
		return run.NoObstacle
	}
	by := run.ByMark
	if tx.By.Run != 0 {
		by = run.ByRun
	}
	obstacle, active := tx.Read.MayComplete(f, by, changes, tx.By.Evidence)
	if obstacle == run.CommandUnderWay {
		tx.Warn("run %d still has a command under way, and completes the plan if that succeeds", active.ID)
	}
	return obstacle
}

// WriteWithoutVersion is Change for a run between two commands. It keeps no version, and archives nothing.
func (tx *Tx) WriteWithoutVersion(f *planfiles.File, changes plan.Changes) error {
	before := f.Plan
	doc, err := f.Rewrite(changes, plan.Stages{Spelling: tx.mayRespell(f), Consequences: true})
	if err != nil {
		return err
	}
	ahead, rest := evidence.After(changes, tx.By.Evidence).Split(changes)
	takeBack := tx.noteEvidenceAhead(f, ahead)
	if err := tx.write(f, doc); err != nil {
		takeBack()
		return err
	}
	tx.logChanges(f, before)
	tx.NoteEvidence(f, rest)
	tx.Read.observe(func(l *ledger.Ledger) {
		if record := l.Plans[f.Path]; record != nil {
			record.NoteChanges(before, changes)
		}
	})
	return nil
}

// KeepVersion saves one of the versions that a run wrote with WriteWithoutVersion.
func (tx *Tx) KeepVersion(f *planfiles.File) { tx.Read.see(f, ledger.Executed) }

// Replace puts another version of the same plan in the file, and keeps it as a version.
func (tx *Tx) Replace(f *planfiles.File, doc *format.Document) error {
	if err := tx.write(f, doc); err != nil {
		return err
	}
	tx.Read.logVersion(f, tx.Read.seeAs(f, "", ledger.Rewritten), tx.cause())
	return nil
}

// Overwrite puts a copy in the file, once what it holds now has been saved as the newest version.
// The file gets the copy's mode, unless that is 0. It is opened up only for a plan other than the one that it holds.
func (tx *Tx) Overwrite(f *planfiles.File, saved Copy) error {
	doc := format.ParseFile(f.Path, saved.Data)
	tx.Read.See(f)
	tx.Read.saveVersion(f)
	if err := tx.Read.StateError(); err != nil {
		return err
	}
	before := f.Mode
	mode := cmp.Or(saved.Mode, before)
	if !f.Plan.Valid() || !doc.Plan.Valid() || saved.IsOf(f.Plan, doc.Plan) {
		mode = noMoreOpen(mode, before)
	}
	// Neither content may be readable, even for a moment, by those who could not read it before.
	if err := tx.writer.Chmod(f, noMoreOpen(before, mode)); err != nil {
		return fault.New(fault.Failed, "cannot make %s as private as that version (mode %o): %v", f.Path, mode, err).
			WithHint("nothing was changed; restore to another file with --plan FILE")
	}
	if err := tx.write(f, doc); err != nil {
		_ = tx.writer.Chmod(f, before) // at worst it stays more private
		return err
	}
	if err := tx.writer.Chmod(f, mode); err != nil {
		tx.Warn("could not give %s its mode, %o: %v", f.Path, mode, err)
	}
	tx.logWhole(f, tx.Read.seeAs(f, saved.Plan, ledger.Requested))
	return nil
}

// write puts doc in the file, which f then holds. The journal has the old content durably first.
func (tx *Tx) write(f *planfiles.File, doc *format.Document) error {
	if doc == f.Document {
		return nil
	}
	if f.Plan.Format.MarkersOnly {
		return tx.writeMarkers(f, doc)
	}
	return tx.writeFile(f, doc)
}

// writeMarkers is write for another tool's plan, part of which our state holds.
func (tx *Tx) writeMarkers(f *planfiles.File, doc *format.Document) error {
	if err := tx.Files.CheckUnsealed(f); err != nil {
		return err
	}
	state := tx.Project.StateOf(f)
	if err := tx.writeFile(f, doc); err != nil {
		return err
	}
	if !doc.Overlay().Equal(state.Overlay()) && (tx.Read.stateErr != nil || state.SaveOverlay(doc.Overlay()) != nil) {
		tx.Warn("%s can hold only its markers, and planwatchd's state cannot be written, so the rest is not kept", f.Path)
	}
	return nil
}

func (tx *Tx) writeFile(f *planfiles.File, doc *format.Document) error {
	end, err := tx.Project.state.BeginWrite(store.Write{Path: f.Path, Old: f.Data, New: doc.Data})
	if err == nil {
		defer end()
	} else if tx.Read.stateErr == nil {
		tx.Read.stateErr = err
	}
	if tx.Read.stateErr != nil && tx.mode != Requested {
		return fmt.Errorf("not rewriting %s, since its old version cannot be saved: %w", f.Path, tx.Read.stateErr)
	}
	ctx, cancel := context.WithTimeout(tx.Read.ctx, tx.mode.timeout()/2)
	defer cancel()
	keepEdit := func(edit []byte) error {
		tx.Read.versions = nil
		return tx.Project.state.SaveVersion(store.Origin{Path: f.Path}, edit, tx.Project.clock())
	}
	return tx.writer.Write(ctx, f, doc, tx.contended(), keepEdit)
}

// Create makes the file of a new plan, which inherits nothing, and returns its record.
func (tx *Tx) Create(path string, data []byte) (*ledger.Record, error) {
	tx.Read.Forget(path)
	return tx.PutBack(Copy{Path: path, Plan: newKey(), Data: data})
}

// PutBack makes a file of a copy where there is none, and returns its record. With mode 0 the umask decides.
func (tx *Tx) PutBack(saved Copy) (*ledger.Record, error) {
	path := saved.Path
	err := tx.writer.Create(path, saved.Data, saved.Mode)
	if errors.Is(err, fs.ErrExist) {
		return nil, fault.New(fault.Conflict, "%s is already taken", tx.Files.Abs(path)).WithHint("move that file away first")
	}
	if err != nil {
		return nil, err
	}
	f, err := tx.Files.Open(path, nil)
	if err != nil {
		return nil, err
	}
	tx.logWhole(f, tx.Read.seeAs(f, saved.Plan, ledger.Requested))
	return tx.Ledger.Plans[path], nil
}
