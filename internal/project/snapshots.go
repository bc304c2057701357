package project

import (
	"os"

	"planwatchd/internal/worklog"
	"planwatchd/internal/workspace"
)

// WorkLog returns what the runs of the plan in f have saved for its rollbacks.
func (p *Project) WorkLog(f *workspace.File) *worklog.Log {
	p.Identify(f)
	return worklog.Open(p.Workspace, p.WorkDir, p.store, f)
}

// tellWorkLog passes a new version on to the plan's work log, if it has one.
func (v *View) tellWorkLog(f *workspace.File) {
	if !f.Plan.Valid() || !worklog.Exists(v.StateOf(f).UndoDir()) {
		return
	}
	// It is compared with other files' times, so it must come from their clock, which lags ours.
	if info, err := os.Stat(v.Abs(f.Path)); err == nil {
		v.WorkLog(f).NoteVersion(f.Plan, info.ModTime())
	}
}
