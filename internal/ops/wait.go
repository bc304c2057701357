package ops

import (
	"context"
	"syscall"
	"time"

	"planwatchd/internal/fault"
	"planwatchd/internal/proc"
	"planwatchd/internal/proc/procid"
	"planwatchd/internal/store"
)

// Wait returns the run once it is neither queued nor running. It calls each, which may be nil, as it looks.
func (o *Ops) Wait(ctx context.Context, root string, id int, each func(*store.Run)) (*store.Run, error) {
	return o.follow(ctx, root, id, func(run *store.Run) (*store.Run, error) {
		if each != nil {
			each(run)
		}
		return run, nil
	})
}

// follow hands the run to look again and again, until what that returns is neither queued nor running.
func (o *Ops) follow(ctx context.Context, root string, id int, look func(*store.Run) (*store.Run, error)) (*store.Run, error) {
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		run, err := o.FindRun(ctx, root, id)
		if err == nil {
			run, err = look(run)
		}
		if err != nil {
			return nil, err
		}
		if id = run.ID; run.State != store.Queued && run.State != store.Running {
			return run, nil
		}
		select {
		case <-ctx.Done():
			return nil, fault.New(fault.Busy, "run %d is still %s", id, run.State).WithHint("`planwatchd cancel` stops it")
		case <-time.After(pause):
		}
	}
}

// Cancel stops a run, and returns once its command has ended. Cancelling one that is over is harmless.
func (o *Ops) Cancel(ctx context.Context, root string, id int) (store.RunInfo, error) {
	var signalled procid.ID
	stop := func(run *store.Run) bool {
		if run.State == store.Running {
			if run.Process != signalled && proc.Alive(run.Process) {
				signalled = run.Process
				_ = syscall.Kill(run.Process.PID, syscall.SIGTERM) // the next look shows whether it worked
			}
			return false
		}
		if changed := o.Review(run); !run.Active() {
			return changed
		}
		run.State, run.Message, run.Hint = store.Cancelled, "cancelled before it ran anything more", ""
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, 4*Grace)
	defer cancel()
	// It is stopped at every look, since a signal can find it about to wait, and then it may wake again.
	run, err := o.follow(ctx, root, id, func(run *store.Run) (*store.Run, error) { return o.UpdateRun(ctx, run.ID, stop) })
	if err != nil {
		return store.RunInfo{}, err
	}
	return run.RunInfo, nil
}
