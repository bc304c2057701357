package store

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"planwatchd/internal/base/safefile"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/ledger"
)

// PlanKeys returns the keys of the root's plans that have state.
func (r Root) PlanKeys() (keys []plan.Key) {
	entries, _ := os.ReadDir(r.plansDir()) // no plan has state
	for _, e := range entries {
		keys = append(keys, plan.Key(e.Name()))
	}
	return keys
}

// WorktreeStateDir returns the folder for the state of the worktree of the plan's branch.
func (p Plan) WorktreeStateDir() string { return p.file("worktree") }

// HasWork reports whether the plan has a work log, or has had a worktree.
func (p Plan) HasWork() bool {
	return safefile.Exists(p.WorkLogDir()) || safefile.Exists(p.WorktreeStateDir())
}

// allButWork returns the parts of the plan's state to which the caps on ended plans apply.
func (p Plan) allButWork() (paths []string) {
	work := []string{p.WorkLogDir(), p.WorktreeStateDir(), p.overPath()}
	entries, _ := os.ReadDir(p.dir) // it has no state
	for _, e := range entries {
		if path := p.file(e.Name()); !slices.Contains(work, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

type worktreeFile struct {
	formatStamp
	ledger.Worktree
}

func (p Plan) worktreePath() string { return filepath.Join(p.WorktreeStateDir(), "ended.json") }

// Worktree returns what SaveWorktree stored, or the zero one.
func (p Plan) Worktree() ledger.Worktree {
	var file worktreeFile
	_, _ = load(p.worktreePath(), &file) // it leaves the file empty
	return file.Worktree
}

// SaveWorktree durably keeps the worktree of a plan whose record ends. It may be zero.
func (p Plan) SaveWorktree(w ledger.Worktree) error {
	if w.Branch == "" {
		return nil
	}
	return save(p.worktreePath(), &worktreeFile{Worktree: w})
}

type overFile struct {
	formatStamp
	Since time.Time `json:"since"`
}

func (p Plan) overPath() string { return p.file("over") }

// OverSince returns what NoteOver stored, or the zero time.
func (p Plan) OverSince() time.Time {
	var file overFile
	_, _ = load(p.overPath(), &file) // the time then starts anew
	return file.Since
}

// NoteOver stores that the plan is over, unless that is known.
func (p Plan) NoteOver(now time.Time) error {
	if !p.OverSince().IsZero() {
		return nil
	}
	return save(p.overPath(), &overFile{Since: now})
}

// NoteOpen takes NoteOver back.
func (p Plan) NoteOpen() error { return remove(p.overPath()) }

// DeleteWork deletes the work log of a plan that has no copy and no worktree, and the rest if Delete has come before.
func (p Plan) DeleteWork() error {
	if !safefile.Exists(p.file("outline.json")) {
		return os.RemoveAll(p.dir)
	}
	return errors.Join(os.RemoveAll(p.WorkLogDir()), p.NoteOpen())
}
