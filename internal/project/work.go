package project

import (
	"path/filepath"

	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/worklog"
	workcopy "planwatchd/internal/work/copy"
)

// WorkLog returns what the runs of the plan in f have changed.
func (p *Project) WorkLog(f *planfiles.File) worklog.Log {
	return worklog.Open(p.StateOf(f).WorkLogDir())
}

// SiteOf says how the folder where a plan's work happens is copied for an agent.
func (p *Project) SiteOf(f *planfiles.File, checkout planfiles.WorkDir) (worklog.Site, error) {
	p.Identify(f)
	site := worklog.Site{Checkout: string(checkout), Limit: p.config.CopyLimit}
	for _, abs := range []string{p.Files.Abs(f.Path), f.Target()} {
		if path, err := filepath.Rel(p.Files.Root, abs); err == nil {
			site.Plan = append(site.Plan, filepath.Join(site.Checkout, path))
		}
	}
	if state, err := planfiles.Folder(p.store.Dir()); err == nil && !planfiles.Within(state, site.Checkout) {
		site.Skip = []string{state}
	}
	var err error
	site.Dir, err = workcopy.Place(p.store.Dir(), site.Checkout, string(f.Plan.Key))
	return site, err
}
