package project

import (
	"planwatchd/internal/worklog"
	"planwatchd/internal/workspace"
)

// WorkLog returns what the runs of the plan in f have saved for its rollbacks.
func (p *Project) WorkLog(f *workspace.File) *worklog.Log {
	return worklog.Open(p.Workspace, p.store, f)
}

// tellWorkLog passes a new version on to the plan's work log, if it has one.
func (v *View) tellWorkLog(f *workspace.File) {
	if !f.Plan.Valid() || !worklog.Exists(v.state.Scratch(f.Path)) {
		return
	}
	// It is compared with other files' times, so it must come from their clock, which lags ours.
	if exists, saved, _ := v.Probe(f.Path); exists {
		v.WorkLog(f).NoteVersion(f.Plan, saved)
	}
}

func (v *View) dropSnapshots(path string) {
	_ = worklog.Drop(v.state.Scratch(path)) // a log that stays names the old plan, and is ignored
}
