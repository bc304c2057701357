package runs

import (
	"context"
	"errors"
	"time"

	"planwatchd/internal/project/store"
)

// SetOnShift says whether the run is about to change files in its folder.
// What changes there during a shift is left alone when another plan restores its files.
func (x *Execution) SetOnShift(ctx context.Context, on bool) error {
	state := x.deps.Store.Root(x.Run.Root)
	switch {
	case on && x.shift == nil:
		err := x.checkpointOthers(ctx)
		x.shift = &store.Shift{Run: x.Run.ID, Plan: x.Run.PlanKey, Dir: x.Run.WorkDir, From: time.Now()}
		return errors.Join(err, state.NoteShift(*x.shift))
	case !on && x.shift != nil:
		ended := *x.shift
		ended.To = time.Now()
		x.shift = nil
		return errors.Join(state.NoteShift(ended), x.checkpointOthers(ctx))
	}
	return nil
}

func (x *Execution) checkpointOthers(ctx context.Context) error {
	if x.Run.Branch != "" { // no other plan works in its worktree
		return nil
	}
	return x.project.CheckpointOthers(ctx, x.Run.Plan)
}
