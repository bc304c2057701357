package daemon

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/app/roots"
	"planwatchd/internal/project/planfiles"
)

// root is what the daemon remembers of a project between two visits. Only the
// worker that has its key touches it.
type root struct {
	path    string
	since   time.Time
	plans   map[string]seenFile
	timer   *time.Timer
	problem string // of the last visit; health reads it, so it is guarded by the daemon's mu
	// lastOtherSaved is the last save that was published of another tool's plan that we do not follow.
	lastOtherSaved time.Time
}

// seenFile is the state of a plan file at the last visit, kept to tell whether it was saved since.
type seenFile struct {
	sum      string
	modified time.Time
	since    time.Time // when this content was first seen
}

// visit rescans a root: it publishes the saved plans, renews the watches, then does the work that is due.
func (d *daemon) visit(ctx context.Context, r *root) {
	defer func() {
		if p := recover(); p != nil { // one bad plan must not stop the other roots
			d.logProblem(r, fmt.Errorf("internal error: %v", p))
		}
	}()
	deps := d.deps.Load()
	if name, err := deps.RootAt(r.path); err == nil && name != r.path {
		d.dirty.add(configKey) // its state has come to be under another spelling, which reload finds
		return
	}
	project := deps.Files(r.path)
	scan, err := project.Scan()
	if err != nil {
		d.renewWatches(r, project, []string{r.path}, nil)
		if planfiles.IsMissing(r.path) {
			err = nil
		}
		d.logProblem(r, err)
		return
	}
	othersDirs := d.addOthers(deps, r, &scan)
	rescan := d.publishChanges(deps, r, scan.Files)
	d.renewWatches(r, project, scan.Dirs, othersDirs)
	defer d.queue.planChanged(r.path)
	if len(rescan.Files) == 0 && len(rescan.Vanished) == 0 {
		d.logProblem(r, nil)
		return
	}
	visited, err := roots.Visit(ctx, deps, rescan)
	if ctx.Err() != nil {
		return
	}
	d.logProblem(r, err)
	for _, warning := range visited.Warnings {
		d.Log.Warn(warning, "root", r.path)
	}
	for _, e := range visited.Events {
		r.forgetIfArchived(project, e)
		d.publish(e)
	}
	if err != nil && visited.Again.IsZero() {
		visited.Again = time.Now().Add(max(deps.Config.Settle, time.Second))
	}
	d.scheduleVisit(r, visited.Again)
}

// forgetIfArchived drops a plan that was moved to the archive, so that the next visit does not report it as vanished.
func (r *root) forgetIfArchived(project planfiles.Workspace, e app.Event) {
	if e.Archived == "" {
		return
	}
	rel, _ := project.Rel(e.Path)
	if !project.Exists(rel) {
		delete(r.plans, rel)
	}
}

// scheduleVisit replaces the root's timer. The zero time only cancels it.
func (d *daemon) scheduleVisit(r *root, at time.Time) {
	if r.timer != nil {
		r.timer.Stop()
	}
	if !at.IsZero() {
		r.timer = time.AfterFunc(time.Until(at), func() { d.dirty.add(r.path) })
	}
}

// publishChanges publishes an event for each plan that was saved since the last visit.
// It returns what roots.Visit needs to know for this one.
func (d *daemon) publishChanges(deps *app.Deps, r *root, files []*planfiles.File) roots.Rescan {
	rescan := roots.Rescan{
		Root:      r.path,
		Files:     files,
		Unchanged: map[string]time.Time{},
		Started:   d.started,
		Watching:  r.since,
	}
	seen := make(map[string]seenFile, len(files))
	for _, f := range files {
		current := seenFile{sum: f.Version(), modified: f.ModTime, since: time.Now()}
		before, known := r.plans[f.Path]
		if known && before.sum == current.sum && before.modified.Equal(current.modified) {
			current = before
		} else {
			d.publish(roots.ChangedEvent(deps, r.path, f))
		}
		seen[f.Path] = current
		rescan.Unchanged[f.Path] = current.since
	}
	for path := range r.plans {
		if _, still := seen[path]; !still {
			rescan.Vanished = append(rescan.Vanished, path)
		}
	}
	r.plans = seen
	return rescan
}

// renewWatches renews a root's watches. In the root itself only Markdown files and the
// way to a plan folder matter, so a build's output causes no visit.
func (d *daemon) renewWatches(r *root, project planfiles.Workspace, dirs, othersDirs []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.roots[r.path] != r {
		return // it was removed during this visit
	}
	d.watcher.Watch(r.path, slices.Concat(dirs, othersDirs), func(path string) bool {
		if dir := filepath.Dir(path); dir != r.path && slices.Contains(othersDirs, dir) {
			return true
		}
		return planfiles.IsMarkdown(path) || slices.ContainsFunc(project.PlanDirs, func(dir string) bool {
			dir = filepath.Join(project.Root, dir)
			return planfiles.Within(path, dir) || planfiles.Within(dir, path)
		})
	})
}

// logProblem logs a root's error, unless it is the same as last time. nil clears it.
func (d *daemon) logProblem(r *root, err error) {
	problem := ""
	if err != nil {
		problem = err.Error()
	}
	d.mu.Lock()
	isNew := problem != r.problem
	r.problem = problem
	d.mu.Unlock()
	if problem != "" && isNew {
		d.Log.Warn("cannot tend a root", "root", r.path, "error", problem)
	}
}
