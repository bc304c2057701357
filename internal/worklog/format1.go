package worklog

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"planwatchd/internal/ledger"
	"planwatchd/internal/plan"
	"planwatchd/internal/snapshot"
)

// State format 1 had no log. It kept a note for each action or alternative, named by
// a hash of the labels. Those are read where they lie, until their plan is archived.

type noteKind string

const (
	copiedPaths   noteKind = "restore" // a folder with the Restore paths
	fingerprints  noteKind = "tree"    // hashes of the work tree before an alternative
	retried       noteKind = "retried" // the copy is from before an attempt that was cut off
	rollbackBegun noteKind = "undo"    // only a name: it stands in the file of rollbackNote
)

func (l *Log) note(kind noteKind, p *plan.Plan, n *plan.Node) string {
	identity := append([]string{p.ID, n.Run.Text}, n.RestoreAsList...)
	for above := n; above.Parent != nil; above = above.Parent {
		twins := 0
		for _, sibling := range above.Parent.Children {
			if sibling.Index < above.Index && sibling.Text == above.Text {
				twins++
			}
		}
		identity = append(identity, strconv.Itoa(twins), above.Text)
	}
	return filepath.Join(l.dir, string(kind)+"-"+ledger.Sum([]byte(strings.Join(identity, "\n"))))
}

func (l *Log) rollbackNote() string { return filepath.Join(l.dir, "undoing") }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// RollbackBegun reports whether a release that wrote no `Cleanup: running` started
// the action's rollback, and recorded no outcome.
func (l *Log) RollbackBegun(p *plan.Plan, action *plan.Node) bool {
	note, err := os.ReadFile(l.rollbackNote())
	return err == nil && filepath.Base(string(note)) == filepath.Base(l.note(rollbackBegun, p, action))
}

// Retry lets such a rollback run again, and reports whether there was one. If an
// interrupted action, which may be nil, is tried again, its copy is kept for that.
func (l *Log) Retry(p *plan.Plan, action *plan.Node) (rollbackWasCutOff bool) {
	if action != nil && exists(l.note(copiedPaths, p, action)) {
		_ = os.WriteFile(l.note(retried, p, action), nil, 0o600) // otherwise the new attempt takes its own snapshot
	}
	return os.Remove(l.rollbackNote()) == nil
}

// dropStaleFormat1 deletes the notes from an earlier attempt at an action that starts afresh.
func (l *Log) dropStaleFormat1(p *plan.Plan, action *plan.Node) {
	_ = os.Remove(l.rollbackNote()) // work has gone on past it
	if os.Remove(l.note(retried, p, action)) != nil {
		_ = Drop(l.note(copiedPaths, p, action)) // there is seldom one
	}
}

func (l *Log) restoreFromFormat1(ctx context.Context, p *plan.Plan, action *plan.Node) (snapshot.Undo, error) {
	dir := l.note(copiedPaths, p, action)
	// That format took quotes for part of a name, and split at "and", so it may have saved the wrong paths.
	var scope snapshot.Scope
	for _, declared := range action.Restore {
		paths, _ := l.pathsFor(action, declared) // what reads like prose was not saved either
		if !slices.Contains(action.RestoreAsList, declared) && len(paths) < 2 {
			return snapshot.Undo{}, ErrNoSnapshot
		}
	}
	if !exists(dir) {
		return snapshot.Undo{}, ErrNoSnapshot
	}
	scope.Paths = action.RestoreAsList
	before, err := l.vault.ImportCopy(ctx, dir, scope.Paths)
	if err != nil {
		return snapshot.Undo{}, err
	}
	return l.everythingSince(ctx, before, scope)
}

func (l *Log) compareWithFormat1(ctx context.Context, p *plan.Plan, alternative *plan.Node) (snapshot.Undo, error) {
	file := l.note(fingerprints, p, alternative)
	if !exists(file) {
		return snapshot.Undo{}, ErrNoSnapshot
	}
	before, err := l.vault.ImportFingerprints(ctx, file)
	if err != nil {
		return snapshot.Undo{}, err
	}
	return l.everythingSince(ctx, before, snapshot.Scope{Whole: true})
}

// everythingSince counts every change as the alternative's, as format 1 did.
func (l *Log) everythingSince(ctx context.Context, before snapshot.ID, scope snapshot.Scope) (snapshot.Undo, error) {
	now, err := l.vault.Take(ctx, snapshot.Request{Since: []snapshot.ID{before}})
	return snapshot.Undo{Scope: scope, Spans: []snapshot.Span{{Before: before, After: now}}, Now: now}, err
}
