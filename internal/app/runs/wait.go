package runs

import (
	"context"
	"syscall"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/base/proc/procid"
	"planwatchd/internal/rules/proof"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

// Grace is how long a command has between TERM and KILL.
const Grace = 5 * time.Second

// Wait returns the run once it is neither queued nor running. It calls each, which may be nil, as it looks.
func Wait(ctx context.Context, deps *app.Deps, root string, id int, each func(view.Run)) (view.Run, error) {
	return pollRun(ctx, deps, root, id, func(r view.Run) (view.Run, error) {
		if each != nil {
			each(r)
		}
		return r, nil
	})
}

// AwaitTrial follows a queued run for as long as it tries its checks, and returns what that has shown.
// It gives up on one that is behind another run, or takes too long for a person to wait.
func AwaitTrial(ctx context.Context, deps *app.Deps, queued view.Run) (r view.Run, notes []string) {
	const toStart, toEnd = 2 * time.Second, 2 * time.Minute
	for began := time.Now(); ctx.Err() == nil && time.Since(began) < toEnd; time.Sleep(50 * time.Millisecond) {
		stored, err := deps.Store.Run(queued.ID)
		if err != nil {
			break
		}
		r = show(deps, stored)
		isAtWork := r.Activity != nil && r.Activity.Purpose == proof.AsLeft
		switch {
		case stored.Trial != nil:
			return r, stored.Trial.Notes
		case !r.State.InFlight(), isAtWork, r.State == run.Queued && time.Since(began) > toStart:
			return r, nil
		}
	}
	return queued, nil
}

// pollRun hands the run to look again and again, until what that returns is neither queued nor running.
func pollRun(
	ctx context.Context, deps *app.Deps, root string, id int, look func(view.Run) (view.Run, error),
) (view.Run, error) {
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		r, err := Find(ctx, deps, root, id)
		if err == nil {
			r, err = look(r)
		}
		if err != nil || !r.State.InFlight() {
			return r, err
		}
		id = r.ID
		select {
		case <-ctx.Done():
			return view.Run{}, fault.New(fault.Busy, "run %d is still %s", id, r.State).
				WithHint("`planwatchd cancel %d` stops it", id)
		case <-time.After(pause):
		}
	}
}

// Cancel stops a run, and returns once its command has ended. Cancelling one that is over is harmless.
func Cancel(ctx context.Context, deps *app.Deps, root string, id int) (view.Run, error) {
	if stored := OfRoot(deps, root); id == 0 && len(stored) > 0 {
		meant := run.ToCancel(stored, latestOf(stored))
		if len(meant) > 1 {
			return view.Run{}, view.SeveralRunsError(meant)
		}
		id = meant[0].ID
	}
	var signalled procid.ID
	stop := func(r *run.Record) bool {
		if r.State == run.Running && r.Process != signalled && proc.Alive(r.Process) {
			signalled = r.Process
			_ = syscall.Kill(r.Process.PID, syscall.SIGTERM) // the next look shows whether it worked
		}
		changed := refreshIdle(deps, r)
		return apply(r, run.Transition{Cause: run.Withdrawn}) || changed
	}
	ctx, cancel := context.WithTimeout(ctx, 4*Grace)
	defer cancel()
	// It is stopped at every look, since a signal can find it about to wait, and then it may wake again.
	return pollRun(ctx, deps, root, id, func(seen view.Run) (view.Run, error) {
		r, err := updateRun(ctx, deps, seen.ID, stop)
		if err != nil {
			return view.Run{}, err
		}
		if proc.LivenessOf(r.Process) == procid.Hidden && deps.Store.IsExecuting(r) {
			return view.Run{}, fault.New(fault.Busy, "run %d is in another pid namespace, out of reach from here", r.ID).
				WithHint("run `planwatchd cancel %d` where it was started: in its container, or outside this sandbox", r.ID)
		}
		return show(deps, r), nil
	})
}
