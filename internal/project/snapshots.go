package project

import (
	"planwatchd/internal/worklog"
	"planwatchd/internal/workspace"
)

// Snapshots returns what the runs of the plan in f have noted for its rollbacks.
func (p *Project) Snapshots(f *workspace.File) worklog.Notes {
	return worklog.Open(p.Workspace, p.store, f)
}

func (v *View) dropSnapshots(path string) {
	_ = worklog.RemoveAll(v.state.Scratch(path)) // what stays is keyed by the old plan's id
}
