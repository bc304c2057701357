package ops

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/safefile"
	"planwatchd/internal/store"
	"planwatchd/internal/workspace"
)

// ErrNoSnapshot means that no run saw the workspace before the work that is to be undone.
var ErrNoSnapshot = errors.New("there is no snapshot from before it")

// Scratch is what the runs of one plan note about the workspace in order to roll back.
type Scratch struct {
	project workspace.Project
	state   store.Root
	dir     string
	planID  string
	own     []string // our files, which are no part of the work tree
}

// Scratch returns the notes for the plan in f.
func (o *Ops) Scratch(root string, f *workspace.File) Scratch {
	project, state := o.Project(root), o.Store.Root(root)
	own := []string{project.Abs(f.Path), f.Target()}
	if dir, err := workspace.Folder(o.Store.Dir()); err == nil && dir != root && workspace.Within(root, dir) {
		own = append(own, dir)
	}
	return Scratch{project, state, state.Scratch(f.Path), f.Plan.ID, own}
}

// file names a note by what its node and the nodes above it say. So one made
// for other work is never found, and adding a node elsewhere loses none.
func (s Scratch) file(kind string, n *plan.Node) string {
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
	return filepath.Join(s.dir, kind+"-"+store.Sum([]byte(strings.Join(identity, "\n"))))
}

func present(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Prepare notes what undoing an action will need, before it starts. With
// onlyFirst, notes that exist are kept: someone may have begun the work since.
func (s Scratch) Prepare(ctx context.Context, action *plan.Node, onlyFirst bool) error {
	if !engine.MayBeRolledBack(action) {
		return nil
	}
	onlyFirst = onlyFirst || os.Remove(s.file("retried", action)) == nil
	var tree workspace.Tree
	for _, alt := range engine.Entered(action) {
		file := s.file("tree", alt)
		if onlyFirst && present(file) {
			continue
		}
		err := os.RemoveAll(file)
		if err == nil && tree == nil {
			tree, err = s.project.Tree(ctx, s.own...)
		}
		if err == nil {
			err = tree.Save(file)
		}
		if err != nil {
			return err
		}
	}
	if dir := s.file("restore", action); len(action.Restore) > 0 && (!onlyFirst || !present(dir)) {
		return s.project.Snapshot(action.Restore, dir)
	}
	return nil
}

// KeepBaseline has the next attempt at an interrupted action use the notes from
// before the first, whose leftovers are still in the workspace.
func (s Scratch) KeepBaseline(action *plan.Node) {
	_ = os.WriteFile(s.file("retried", action), nil, 0o600) // it fails only where there are no notes
}

// Changes names the files that differ from before a failed alternative.
func (s Scratch) Changes(ctx context.Context, alt *plan.Node) ([]string, error) {
	before, err := workspace.LoadTree(s.file("tree", alt))
	if err != nil {
		return nil, ErrNoSnapshot
	}
	now, err := s.project.Tree(ctx, s.own...)
	if err != nil {
		return nil, err
	}
	// Another plan's progress is no leftover of this one.
	changed := []string{}
	for _, path := range before.Differences(now) {
		if !s.project.HoldsPlan(path) {
			changed = append(changed, path)
		}
	}
	return changed, nil
}

// CanRestore reports whether the action's Restore: paths, if it has any, were saved.
func (s Scratch) CanRestore(action *plan.Node) bool {
	return len(action.Restore) == 0 || present(s.file("restore", action))
}

// Restore puts the action's paths back. It returns where it moved what was in the way, or "".
func (s Scratch) Restore(action *plan.Node, runID int) (aside string, err error) {
	aside = filepath.Join(s.state.Displaced(), "run-"+strconv.Itoa(runID)+"-"+action.ID)
	displaced, err := s.project.Restore(action.Restore, s.file("restore", action), aside)
	if !displaced {
		aside = ""
	}
	return aside, err
}

// Drop deletes the notes on an action or alternative that has been undone.
func (s Scratch) Drop(n *plan.Node) {
	_ = workspace.RemoveAll(s.file("restore", n)) // a new attempt replaces what stays
	_ = os.Remove(s.file("tree", n))
}

// The plan has no state for a rollback under way, so a note here is what keeps
// one that was cut off from running twice.
func (s Scratch) undoNote() string { return filepath.Join(s.dir, "undoing") }

// BeginUndo durably notes that the action's rollback is about to run.
func (s Scratch) BeginUndo(action *plan.Node) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	return safefile.Write(s.undoNote(), []byte(s.file("undo", action)), 0o600)
}

// UndoBegun reports whether the action's rollback was started and has no recorded outcome.
func (s Scratch) UndoBegun(action *plan.Node) bool {
	note, err := os.ReadFile(s.undoNote())
	return err == nil && string(note) == s.file("undo", action)
}

// ForgetUndo ends what BeginUndo began, and reports whether there was anything.
func (s Scratch) ForgetUndo() bool { return os.Remove(s.undoNote()) == nil }
