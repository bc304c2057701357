package runs

import (
	"context"
	"errors"

	"planwatchd/internal/app"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/ledger"
)

// Sweep tidies up after the plans of a root that have come to be over unseen, as by an edit,
// and deletes the work logs that have expired. It returns what there is to say about branches.
func Sweep(ctx context.Context, deps *app.Deps, root string) (said Tidied) {
	for _, w := range allWork(deps, root) {
		since := w.state.OverSince()
		isFreed := !since.IsZero() && len(w.log.CopyDirs()) == 0
		isGone := !w.log.Exists() && w.worktree.Path() == ""
		if isGone || isFreed && !ledger.HasWorkExpired(since, deps.Now()) {
			continue
		}
		switch _, isOver := w.find(); {
		case !isOver:
			_ = w.state.NoteOpen() // the next sweep tries again
		case w.worktree.RunLock().IsHeld():
		case isFreed:
			_, _ = w.discard(ctx) // the same
		default:
			tidied := Tidy(ctx, deps, root, w.key)
			said.Lines = append(said.Lines, tidied.Lines...)
			said.Warnings = append(said.Warnings, tidied.Warnings...)
		}
	}
	return said
}

// discard frees the plan's copy, its worktree and its work log. It returns the folders that stay since they hold work:
// a worktree with uncommitted files, and the log of an open plan with a step that has not landed.
func (w planWork) discard(ctx context.Context) (kept []string, err error) {
	unlock, err := w.worktree.RunLock().TakeToTidy(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	_ = w.log.Settle(ctx) // a landing is not to be left half made, but the project may be gone
	if err := w.log.DiscardCopy(); err != nil {
		return nil, err
	}
	if worktree := w.worktree.Close(ctx).Path; worktree != "" {
		kept = append(kept, worktree)
	}
	if _, isOver := w.find(); !isOver && w.log.MayHoldUnlanded() && !planfiles.IsMissing(w.project.Files.Root) {
		return append(kept, w.state.WorkLogDir()), nil
	}
	return kept, w.state.DeleteWork()
}

// DiscardWork frees the copies, worktrees and work logs of all of a root's plans, and returns the folders
// that stay since they hold work. It returns safefile.ErrLocked if a run needs some of that.
func DiscardWork(ctx context.Context, deps *app.Deps, root string) (kept []string, failures error) {
	for _, w := range allWork(deps, root) {
		folders, err := w.discard(ctx)
		failures = errors.Join(failures, err)
		kept = append(kept, folders...)
	}
	return kept, failures
}

// Room is the bytes that the work of plans takes.
type Room struct{ Copies, Worktrees, Kept int64 }

// Total adds them up.
func (r Room) Total() int64 { return r.Copies + r.Worktrees + r.Kept }

// RoomByRoot measures the room of each root that takes any. Kept covers work logs, snapshots and patches.
func RoomByRoot(deps *app.Deps) map[string]Room {
	rooms := map[string]Room{}
	for _, root := range deps.Store.KnownRoots() {
		var room Room
		for _, w := range allWork(deps, root) {
			for _, dir := range w.log.CopyDirs() {
				room.Copies += store.SizeOf(dir)
			}
			room.Worktrees += store.SizeOf(w.worktree.Dir)
		}
		for _, dir := range deps.Store.Root(root).LargeDirs() {
			room.Kept += store.SizeOf(dir)
		}
		if room.Total() > 0 {
			rooms[root] = room
		}
	}
	return rooms
}
