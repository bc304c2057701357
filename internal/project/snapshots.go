package project

import (
	"context"
	"errors"
	"os"

	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/undo"
)

// UndoLog returns what the runs of the plan in f have saved for its rollbacks.
func (p *Project) UndoLog(f *planfiles.File) *undo.Log {
	p.Identify(f)
	return undo.Open(p.Files, p.WorkDirOf(f), p.store, f, p.Output...)
}

// tellUndoLog passes a new version on to the plan's undo log, if it has one.
func (tx *ReadTx) tellUndoLog(f *planfiles.File) {
	if !f.Plan.Valid() || !undo.Exists(tx.Project.StateOf(f).UndoDir()) {
		return
	}
	// It is compared with other files' times, so it must come from their clock, which lags ours.
	if info, err := os.Stat(tx.Files.Abs(f.Path)); err == nil {
		tx.Project.UndoLog(f).NoteVersion(f.Plan, info.ModTime())
	}
}

// CheckpointOthers has each plan but one take a snapshot, if it waits for a person's work.
// It needs the root's run lock.
func (p *Project) CheckpointOthers(ctx context.Context, ownPath string) (err error) {
	for path, record := range p.StoredLedger().Plans {
		if path == ownPath || !undo.AwaitsPerson(p.state.Plan(record.Key).UndoDir()) || p.LiveRun(path) != nil {
			continue
		}
		if f, unread := p.Files.Open(path, nil); unread == nil && f.Plan.Valid() {
			err = errors.Join(err, p.UndoLog(f).Checkpoint(ctx, f.Plan))
		}
	}
	return err
}
