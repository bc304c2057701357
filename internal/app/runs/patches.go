package runs

import (
	"context"
	"sync"

	"planwatchd/internal/plan"
	"planwatchd/internal/project/store"
)

// patchSaver writes patches in the background, one at a time, since each waits for git.
type patchSaver struct {
	saving sync.WaitGroup
	turn   sync.Mutex
}

// SavePatch begins to keep the patch of an action that this process has worked on since it last did so,
// for when the work log has expired.
func (x *Execution) SavePatch(ctx context.Context, p *plan.Plan, n *plan.Node) {
	if x.work == nil || !x.work.PopTouched(n.Key) {
		return
	}
	ctx = context.WithoutCancel(ctx) // it is not asked for again
	log := x.work.Log
	dir := x.Run.WorkDir
	state := x.deps.Store.Root(x.Run.Root).Plan(x.Run.PlanKey)
	x.patches.saving.Go(func() {
		x.patches.turn.Lock()
		defer x.patches.turn.Unlock()
		if written, err := log.Patch(ctx, dir, p, n); err == nil && written != nil {
			_ = state.SavePatch(n.Key, store.Patch{Patch: *written}) // `diff` has the work log for now
		}
	})
}

// SavePatches is SavePatch for every action, and returns once all are kept.
func (x *Execution) SavePatches(ctx context.Context) {
	if x.work == nil {
		return
	}
	for n := range x.file.Plan.Actions {
		x.SavePatch(ctx, x.file.Plan, n)
	}
	x.patches.saving.Wait()
}
