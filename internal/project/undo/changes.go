package undo

import (
	"context"
	"path/filepath"

	"planwatchd/internal/base/safefile"
	"planwatchd/internal/plan"
	"planwatchd/internal/work/snapshot"
)

// Changes is what an action has changed, with the project's other files as they are now. It must be closed.
type Changes struct {
	*snapshot.Changes
	// Start is the snapshot from before its first attempt.
	Start snapshot.ID
	root  string
}

// Changes finds what an action's attempts have changed since its snapshot. It adds nothing to the log.
func (l *Log) Changes(ctx context.Context, p *plan.Plan, action *plan.Node) (Changes, error) {
	h, err := l.load(p)
	if err != nil {
		return Changes{}, err
	}
	start := h.baseline(action)
	if start < 0 {
		return Changes{}, ErrNoSnapshot
	}
	now, err := l.vault.Take(ctx, snapshot.Request{Since: []snapshot.ID{h.Entries[start].Snapshot}})
	if err != nil {
		return Changes{}, err
	}
	defer l.vault.Forget(now)
	if last := h.last(); last.Worker == ByRun && l.heartbeat == nil { // its process died
		last.Until = l.lastHeartbeat()
	}
	h.Entries = append(h.Entries, Entry{Snapshot: now})
	isItsWork := func(e Entry) bool { return e.Worker != ByNobody && e.Action == action.Index }
	undo := snapshot.Undo{Scope: snapshot.Scope{Whole: true}, Spans: h.spans(start, isItsWork, false), Now: now}
	found, err := l.vault.Changes(ctx, undo)
	return Changes{found, h.Entries[start].Snapshot, l.workspace.Root}, err
}

// Content returns what a file holds now, or "" if it is missing or too large for a script.
func (c Changes) Content(path string) string {
	const largest = 1 << 20
	data, _, err := safefile.Read(c.abs(path), largest)
	if err != nil {
		return ""
	}
	return string(data)
}

// Resolve follows the links in a path. What lies in the root is given from there.
func (c Changes) Resolve(path string) string {
	resolved, err := filepath.EvalSymlinks(c.abs(path))
	if err != nil {
		resolved = c.abs(path)
	}
	if inside, err := filepath.Rel(c.root, resolved); err == nil && filepath.IsLocal(inside) {
		return inside
	}
	return resolved
}

// Glob returns the paths that match a shell's pattern.
func (c Changes) Glob(pattern string) []string {
	paths, _ := filepath.Glob(c.abs(pattern)) // a bad pattern matches nothing
	for i := range paths {
		paths[i] = c.Resolve(paths[i])
	}
	return paths
}

func (c Changes) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.root, path)
}
