package project

import (
	"os"

	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/undo"
)

// UndoLog returns what the runs of the plan in f have saved for its rollbacks.
func (p *Project) UndoLog(f *planfiles.File) *undo.Log {
	p.Identify(f)
	return undo.Open(p.Files, p.WorkDirOf(f), p.store, f)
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
