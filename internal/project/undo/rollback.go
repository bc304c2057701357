package undo

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/work/snapshot"
)

// ErrNoSnapshot means that no run saw the work tree before the work that is to be rolled back.
var ErrNoSnapshot = snapshot.ErrMissing

// Resume notes that what changes from now on is the doing of an action that began earlier, or of its rollback.
func (l *Log) Resume(ctx context.Context, p *plan.Plan, action *plan.Node) error {
	h, err := l.load(p)
	if err != nil {
		return err
	}
	if last := h.last(); l.heartbeat != nil && last != nil && last.isWithin(p, engine.Alternative(action)) {
		return nil // the alternative's own work has not paused
	}
	return l.addPresent(ctx, h, action, ByRun)
}

// ResumeForPerson is Resume for an action that someone else is to go on with.
func (l *Log) ResumeForPerson(ctx context.Context, p *plan.Plan, action *plan.Node) error {
	h, err := l.load(p)
	if err != nil {
		return err
	}
	return l.addPresent(ctx, h, action, ByPerson)
}

// addPresent takes a snapshot of the present, if there is an earlier one to compare it with.
func (l *Log) addPresent(ctx context.Context, h *history, n *plan.Node, by Worker) error {
	since := h.baselinesAround(n)
	if len(since) == 0 {
		return nil
	}
	e := entryFor(n, by)
	e.Obsolete = true // it only ends the last span: a rollback goes back to before the action's first entry
	return l.add(ctx, h, e, snapshot.Request{Since: since})
}

// CanRestore reports whether a snapshot from before an action holds all that it has to restore.
func (l *Log) CanRestore(p *plan.Plan, action *plan.Node) bool {
	h, err := l.load(p)
	if err != nil {
		return false
	}
	_, found := h.toRestore(p, action)
	return found && len(action.ToRestore()) > 0
}

// Restoration is a restore that is ready to be made.
type Restoration struct {
	// Aside is the folder for what it displaces.
	Aside string
	vault *snapshot.Vault
	undo  snapshot.Undo
}

// PrepareRestore finds the snapshot from before an action, and takes one of the present.
// It changes nothing in the root.
func (l *Log) PrepareRestore(ctx context.Context, p *plan.Plan, action *plan.Node, runID int) (Restoration, error) {
	r := Restoration{Aside: filepath.Join(l.displaced, "run-"+strconv.Itoa(runID)+"-"+action.ID), vault: l.vault}
	h, err := l.load(p)
	if err == nil {
		h.setRollback(action, "") // if this one is cut off, it waits like any other
		err = l.addPresent(ctx, h, action, ByRun)
	}
	if err != nil {
		return r, err
	}
	var found bool
	r.undo, found = h.toRestore(p, action)
	if !found {
		return r, ErrNoSnapshot
	}
	l.addForeignWork(h, r.undo.Spans)
	r.undo.Now = h.last().Snapshot
	return r, nil
}

// NoteOnlyRestoreLeft records that an action's Rollback command has succeeded, and that its restore must wait.
func (l *Log) NoteOnlyRestoreLeft(p *plan.Plan, action *plan.Node) error {
	h, err := l.load(p)
	if err != nil || !h.setRollback(action, run.OnlyRestoreLeft) {
		return err
	}
	return l.save(h)
}

// Rollbacks returns how far rollbacks have come, where the plan cannot say.
func (l *Log) Rollbacks(p *plan.Plan) map[plan.NodeKey]run.RollbackProgress {
	h, err := l.load(p)
	if err != nil {
		return nil // the next snapshot reports it
	}
	progress := map[plan.NodeKey]run.RollbackProgress{}
	for _, e := range h.Entries {
		if e.Rollback != "" && e.startsWork() {
			progress[p.Nodes[e.Action].Key] = e.Rollback
		}
	}
	return progress
}

// Restore puts the files back, and compares again.
func (r Restoration) Restore(ctx context.Context) (snapshot.Restored, error) {
	return r.vault.Restore(ctx, r.undo, r.Aside)
}

// Leftovers names the files that a failed alternative has left changed or staged, and its commits.
func (l *Log) Leftovers(ctx context.Context, p *plan.Plan, alternative *plan.Node) ([]string, error) {
	h, err := l.load(p)
	if err == nil {
		err = l.addPresent(ctx, h, alternative, ByRun)
	}
	if err != nil {
		return nil, err
	}
	undo, found := h.toCompare(p, alternative)
	if !found {
		return nil, ErrNoSnapshot
	}
	l.addForeignWork(h, undo.Spans)
	undo.Now = h.last().Snapshot
	difference, err := l.vault.Compare(ctx, undo)
	paths := slices.Concat(difference.Changed, difference.Conflicts)
	slices.Sort(paths)
	for _, path := range difference.Staged {
		paths = append(paths, path+" (staged)")
	}
	for _, commit := range difference.Commits {
		paths = append(paths, "HEAD moved ("+commit+")")
	}
	return paths, err
}
