package project

import (
	"planwatchd/internal/worklog"
	"planwatchd/internal/workspace"
)

// WorkLog returns what the runs of the plan in f have saved for its rollbacks.
func (p *Project) WorkLog(f *workspace.File) *worklog.Log {
	return worklog.Open(p.Workspace, p.store, f)
}

func (v *View) dropSnapshots(path string) {
	_ = worklog.Drop(v.state.Scratch(path)) // a log that stays names the old plan, and is ignored
}
