package roots

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"planwatchd/internal/app"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/ledger"
)

// Removed is a root that is no longer watched.
type Removed struct {
	Root string
	// Kept are the folders of our state that still hold the user's files: displaced ones, archived plans,
	// worktrees with work that no commit has, and work logs with work that has not landed.
	Kept     []string
	Warnings []string
}

// Remove stops the watching of a root, which need not exist any more, ends its approvals,
// and frees its snapshots, copies, worktrees and work logs.
func Remove(ctx context.Context, deps *app.Deps, dir string) (Removed, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Removed{}, err
	}
	root := deps.Store.NameOf(planfiles.FormerFolder(dir))
	state := deps.Store.Root(root)
	removed := Removed{Root: root, Kept: state.UsersFiles()}
	wasApproved, err := deps.Project(root).EndApprovals(ctx)
	if err != nil {
		return removed, err
	}
	wasRegistered, err := unregister(deps, root)
	hasWork := slices.ContainsFunc(state.PlanKeys(), func(key plan.Key) bool { return state.Plan(key).HasWork() })
	switch {
	case err != nil:
		return removed, err
	case slices.Contains(Distinct(deps, deps.ConfiguredRoots()), root):
		return removed, fault.New(fault.Conflict, "%s is among the roots of %s", root, deps.Paths.Config).
			WithHint("remove it there; any approvals that it had have ended")
	case !wasRegistered && !wasApproved && !hasWork && len(state.LargeDirs()) == 0:
		return removed, fault.New(fault.UnknownRoot, "%s is not a registered root", root).
			WithHint("`planwatchd doctor` lists the roots")
	}
	kept, err := runs.DiscardWork(ctx, deps, root)
	removed.Kept = append(removed.Kept, kept...)
	if err == nil {
		rest := slices.DeleteFunc(state.LargeDirs(), func(dir string) bool { return slices.Contains(kept, dir) })
		err = deleteState(ctx, deps, root, rest)
	}
	if errors.Is(err, safefile.ErrLocked) {
		removed.Warnings = []string{"a run still needs the snapshots; `planwatchd remove` frees them once it has stopped"}
		return removed, nil
	}
	return removed, err
}

// unregister takes a root out of the registry. An earlier release may have put it there in several spellings.
func unregister(deps *app.Deps, root string) (was bool, err error) {
	registered, _ := deps.Store.Roots() // one that cannot be read is still found by its path
	spellings := slices.DeleteFunc(registered, func(path string) bool { return !planfiles.SameFolder(path, root) })
	for _, path := range append(spellings, root) {
		switch err := deps.Store.Unregister(path); {
		case err == nil:
			was = true
		case !errors.Is(err, fs.ErrNotExist):
			return was, err
		}
	}
	return was, nil
}

// deleteState deletes parts of a root's state. It returns safefile.ErrLocked if a run is at work there.
func deleteState(ctx context.Context, deps *app.Deps, root string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	lock, err := deps.Store.Root(root).RunLock("").Take(ctx)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	return dropAll(paths)
}

// ForgetMissing looks for every root that we have state of, and forgets those that have been missing for long enough.
// In the others it deletes the snapshots and work logs that have expired.
func ForgetMissing(ctx context.Context, deps *app.Deps, now ledger.Uptime) (forgotten []Removed, failures error) {
	for _, root := range deps.Store.KnownRoots() {
		state := deps.Store.Root(root)
		if !planfiles.IsMissing(root) {
			state.NotePresent()
			_ = state.ClaimName() // it may have been away when the names were last rebuilt
			deps.Project(root).DeleteExpired(ctx)
			runs.Sweep(ctx, deps, root)
			continue
		}
		var worktrees []string
		absence, err := state.NoteMissing(now)
		if err == nil && absence.IsFinal() {
			worktrees, err = runs.DiscardWork(ctx, deps, root)
		}
		if err == nil && absence.IsFinal() {
			err = forget(ctx, deps, root)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", root, err))
		} else if absence.IsFinal() {
			forgotten = append(forgotten, Removed{Root: root, Kept: append(state.UsersFiles(), worktrees...)})
		}
	}
	if len(forgotten) > 0 {
		failures = errors.Join(failures, deps.Store.PruneNames())
	}
	return forgotten, failures
}

func forget(ctx context.Context, deps *app.Deps, root string) error {
	state := deps.Store.Root(root)
	lock, err := state.RunLock("").Take(ctx)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	if _, err := unregister(deps, root); err != nil {
		return err
	}
	if err := dropAll(state.Disposable()); err != nil {
		return err
	}
	state.RemoveIfEmpty()
	return nil
}

func dropAll(paths []string) error {
	for _, path := range paths {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return nil
}
