// Package worklog notes the state of a work tree before an action, and compares or restores it afterwards.
package worklog

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"planwatchd/internal/engine"
	"planwatchd/internal/ledger"
	"planwatchd/internal/plan"
	"planwatchd/internal/safefile"
	"planwatchd/internal/store"
	"planwatchd/internal/workspace"
)

// ErrNoSnapshot means that no run saw the workspace before the work that is to be undone.
var ErrNoSnapshot = errors.New("there is no snapshot from before it")

// Notes is what the runs of one plan note about the workspace in order to roll back.
type Notes struct {
	workspace workspace.Workspace
	dir       string
	displaced string
	planID    string
	own       []string // our files, which are no part of the work tree
}

// Open returns the notes for the plan in f.
func Open(w workspace.Workspace, s store.Store, f *workspace.File) Notes {
	own := []string{w.Abs(f.Path), f.Target()}
	if dir, err := workspace.Folder(s.Dir()); err == nil && dir != w.Root && workspace.Within(w.Root, dir) {
		own = append(own, dir)
	}
	state := s.Root(w.Root)
	return Notes{w, state.Scratch(f.Path), state.Displaced(), f.Plan.ID, own}
}

// file names a note by what its node and the nodes above it say. So one made
// for other work is never found, and adding a node elsewhere loses none.
func (s Notes) file(kind string, n *plan.Node) string {
	identity := append([]string{s.planID, n.Run.Text}, n.Restore...)
	for above := n; above.Parent != nil; above = above.Parent {
		twins := 0
		for _, sibling := range above.Parent.Children {
			if sibling.Index < above.Index && sibling.Text == above.Text {
				twins++
			}
		}
		identity = append(identity, strconv.Itoa(twins), above.Text)
	}
	return filepath.Join(s.dir, kind+"-"+ledger.Sum([]byte(strings.Join(identity, "\n"))))
}

func present(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Prepare notes what undoing an action will need, before it starts. With
// onlyFirst, notes that exist are kept: someone may have begun the work since.
func (s Notes) Prepare(ctx context.Context, action *plan.Node, onlyFirst bool) error {
	if !engine.MayBeRolledBack(action) {
		return nil
	}
	onlyFirst = onlyFirst || os.Remove(s.file("retried", action)) == nil
	var tree Tree
	for _, alt := range engine.Entered(action) {
		file := s.file("tree", alt)
		if onlyFirst && present(file) {
			continue
		}
		err := os.RemoveAll(file)
		if err == nil && tree == nil {
			tree, err = s.readTree(ctx, s.own...)
		}
		if err == nil {
			err = tree.Save(file)
		}
		if err != nil {
			return err
		}
	}
	if dir := s.file("restore", action); len(action.Restore) > 0 && (!onlyFirst || !present(dir)) {
		return s.copyPaths(action.Restore, dir)
	}
	return nil
}

// KeepBaseline has the next attempt at an interrupted action use the notes from
// before the first, whose leftovers are still in the workspace.
func (s Notes) KeepBaseline(action *plan.Node) {
	_ = os.WriteFile(s.file("retried", action), nil, 0o600) // it fails only where there are no notes
}

// Changes names the files that differ from before a failed alternative.
func (s Notes) Changes(ctx context.Context, alt *plan.Node) ([]string, error) {
	before, err := LoadTree(s.file("tree", alt))
	if err != nil {
		return nil, ErrNoSnapshot
	}
	now, err := s.readTree(ctx, s.own...)
	if err != nil {
		return nil, err
	}
	// Another plan's progress is no leftover of this one.
	changed := []string{}
	for _, path := range before.Differences(now) {
		if !s.workspace.HoldsPlan(path) {
			changed = append(changed, path)
		}
	}
	return changed, nil
}

// CanRestore reports whether the action's Restore: paths, if it has any, were saved.
func (s Notes) CanRestore(action *plan.Node) bool {
	return len(action.Restore) == 0 || present(s.file("restore", action))
}

// Restore puts the action's paths back. It returns where it moved what was in the way, or "".
func (s Notes) Restore(action *plan.Node, runID int) (aside string, err error) {
	aside = filepath.Join(s.displaced, "run-"+strconv.Itoa(runID)+"-"+action.ID)
	displaced, err := s.putBack(action.Restore, s.file("restore", action), aside)
	if !displaced {
		aside = ""
	}
	return aside, err
}

// Drop deletes the notes on an action or alternative that has been undone.
func (s Notes) Drop(n *plan.Node) {
	_ = RemoveAll(s.file("restore", n)) // a new attempt replaces what stays
	_ = os.Remove(s.file("tree", n))
}

// The plan has no state for a rollback under way, so a note here is what keeps
// one that was cut off from running twice.
func (s Notes) rollbackNote() string { return filepath.Join(s.dir, "undoing") }

// BeginRollback durably notes that the action's rollback is about to run.
func (s Notes) BeginRollback(action *plan.Node) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	return safefile.Write(s.rollbackNote(), []byte(s.file("undo", action)), 0o600)
}

// RollbackBegun reports whether the action's rollback was started and has no recorded outcome.
func (s Notes) RollbackBegun(action *plan.Node) bool {
	note, err := os.ReadFile(s.rollbackNote())
	return err == nil && string(note) == s.file("undo", action)
}

// ForgetRollback ends what BeginRollback began, and reports whether there was anything.
func (s Notes) ForgetRollback() bool { return os.Remove(s.rollbackNote()) == nil }
