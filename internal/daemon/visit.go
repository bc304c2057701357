package daemon

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"planwatchd/internal/ops"
	"planwatchd/internal/workspace"
)

// root is what the daemon remembers of a project between two visits. Only the
// worker that has its key touches it.
type root struct {
	path    string
	since   time.Time
	plans   map[string]sighting
	timer   *time.Timer
	problem string // the last one logged
}

type sighting struct {
	sum      string
	modified time.Time
	since    time.Time // when this content was first seen
}

// visit is the one rescan: validate at once, renew the watches, then do what has become due.
func (d *daemon) visit(ctx context.Context, r *root) {
	defer func() {
		if p := recover(); p != nil { // one bad plan must not stop the other roots
			d.report(r, fmt.Errorf("internal error: %v", p))
		}
	}()
	o := d.ops.Load()
	project := o.Workspace(r.path)
	scan, err := project.Scan()
	if err != nil {
		d.watch(r, project, []string{r.path})
		d.report(r, err)
		return
	}
	v := d.validate(o, r, scan.Files)
	d.watch(r, project, scan.Dirs)
	defer d.queue.planChanged(r.path)
	if len(v.Files) == 0 && len(v.Vanished) == 0 {
		d.report(r, nil)
		return
	}
	visited, err := o.Visit(ctx, v)
	if ctx.Err() != nil {
		return
	}
	d.report(r, err)
	for _, warning := range visited.Warnings {
		d.Log.Warn(warning, "root", r.path)
	}
	for _, e := range visited.Events {
		if e.Archived != "" {
			rel, _ := project.Rel(e.Path)
			if !project.Exists(rel) {
				delete(r.plans, rel) // so that its going is not reported again
			}
		}
		d.publish(e)
	}
	if r.timer != nil {
		r.timer.Stop()
	}
	if err != nil && visited.Again.IsZero() {
		visited.Again = time.Now().Add(max(o.Config.Settle, time.Second))
	}
	if !visited.Again.IsZero() {
		r.timer = time.AfterFunc(time.Until(visited.Again), func() { d.dirty.add(r.path) })
	}
}

// validate announces each plan that was saved since the last visit.
func (d *daemon) validate(o *ops.Ops, r *root, files []*workspace.File) ops.Rescan {
	v := ops.Rescan{Root: r.path, Files: files, Unchanged: map[string]time.Time{}, Started: d.started, Watching: r.since}
	seen := make(map[string]sighting, len(files))
	for _, f := range files {
		now := sighting{f.Version(), f.ModTime, time.Now()}
		before, known := r.plans[f.Path]
		if known && before.sum == now.sum && before.modified.Equal(now.modified) {
			now = before
		} else {
			d.publish(o.ChangedEvent(r.path, f))
		}
		seen[f.Path] = now
		v.Unchanged[f.Path] = now.since
	}
	for path := range r.plans {
		if _, still := seen[path]; !still {
			v.Vanished = append(v.Vanished, path)
		}
	}
	r.plans = seen
	return v
}

// watch renews a root's watches. In the root itself only Markdown files and the
// way to a plan folder matter, so a build's output wakes nobody.
func (d *daemon) watch(r *root, project workspace.Workspace, dirs []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.roots[r.path] != r {
		return // it was removed during this visit
	}
	d.watcher.Watch(r.path, dirs, func(path string) bool {
		return workspace.IsMarkdown(path) || slices.ContainsFunc(project.PlanDirs, func(dir string) bool {
			dir = filepath.Join(project.Root, dir)
			return workspace.Within(path, dir) || workspace.Within(dir, path)
		})
	})
}

// report logs a root's problem once, however often it recurs.
func (d *daemon) report(r *root, err error) {
	problem := ""
	if err != nil {
		problem = err.Error()
	}
	if problem != "" && problem != r.problem {
		d.Log.Warn("cannot tend a root", "root", r.path, "error", problem)
	}
	r.problem = problem
}
