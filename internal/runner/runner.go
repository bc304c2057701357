// Package runner executes one run: it asks what the plan needs, runs the
// approved command for it, and records the outcome. The same code serves `run`
// in a terminal and the process that the daemon starts for a queued run.
//
// An action is durably marked in progress before its command starts. So
// whenever this process dies, no command can be run a second time unasked.
package runner

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/approval"
	"planwatchd/internal/fault"
	"planwatchd/internal/ops"
	"planwatchd/internal/plan"
	"planwatchd/internal/proc"
	"planwatchd/internal/proc/procid"
	"planwatchd/internal/safefile"
	"planwatchd/internal/store"
)

// Job is one command of a run.
type Job struct {
	Node     string
	Label    string
	Role     approval.Role
	Command  string
	Progress plan.Progress
}

// Outcome is how a command ended.
type Outcome struct {
	Failure   string // why it failed; "" if it did not
	Cancelled bool
	Took      time.Duration
	Tail      []string // its last lines of output
}

// Observer follows a run. Output is called from other goroutines.
type Observer interface {
	Begin(Job)
	Output(line string)
	End(Job, Outcome)
	Say(message string)
}

// Foreground runs an approved plan in this process. Cancelling ctx ends the
// command and leaves the plan ready to resume.
func Foreground(ctx context.Context, o *ops.Ops, target ops.Target, env []string, observer Observer) (*store.Run, error) {
	return withRunLock(ctx, o, target.Root, env, observer, func() (*store.Run, error) {
		return o.Submit(ctx, ops.Submission{Target: target, SearchPath: SearchPath(env), Foreground: true})
	})
}

// Queued runs a run from the daemon's queue in this process. It does nothing if the run is no longer queued.
func Queued(ctx context.Context, o *ops.Ops, id int, env []string) error {
	run, err := o.Store.Run(id)
	if err != nil {
		return err
	}
	_, err = withRunLock(ctx, o, run.Root, env, nil, func() (*store.Run, error) {
		return o.UpdateRun(ctx, id, func(run *store.Run) bool {
			if run.State != store.Queued {
				return false
			}
			run.State, run.Process, run.Node, run.Message, run.Hint = store.Running, proc.Self(), "", "", ""
			return true
		})
	})
	return err
}

// SearchPath returns the PATH of an environment.
func SearchPath(env []string) (path string) {
	for _, v := range env {
		if value, ok := strings.CutPrefix(v, "PATH="); ok {
			path = value
		}
	}
	return path
}

func withRunLock(ctx context.Context, o *ops.Ops, root string, env []string, observer Observer, claim func() (*store.Run, error)) (*store.Run, error) {
	state := o.Store.Root(root)
	lock, err := state.LockRun(ctx)
	switch {
	case errors.Is(err, safefile.ErrLocked):
		return nil, ops.StillRunning(state.LastRun())
	case err != nil:
		return nil, ops.Unwritable(err)
	}
	defer lock.Unlock()
	if err := o.ReapRoot(ctx, root); err != nil {
		return nil, err
	}
	run, err := claim()
	if err != nil || run.State != store.Running || run.Process != proc.Self() {
		return run, err
	}
	// Each action reads the plan anew, which makes much garbage on a tiny heap.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	end := execute(ctx, o, run, env, observer)
	return o.UpdateRun(ctx, run.ID, func(run *store.Run) bool {
		run.State, run.Node, run.Message, run.Hint = end.state, end.node, end.message, end.hint
		run.Finished = slices.Compact(slices.Sorted(slices.Values(end.finished)))
		run.WaitsAt, run.PlanFailed, run.Process = end.waitsAt, end.planFailed, procid.ID{}
		return true
	})
}

// ending is how a run, or this stretch of it, is over.
type ending struct {
	state               store.RunState
	node, message, hint string
	waitsAt             string
	finished            []string
	planFailed          bool
}

func broken(err error) *ending {
	e := fault.From(err)
	return &ending{state: store.Failed, message: e.Message, hint: e.Hint}
}

func execute(ctx context.Context, o *ops.Ops, run *store.Run, env []string, observer Observer) *ending {
	if err := o.Store.Root(run.Root).SetLastRun(run.ID); err != nil {
		return broken(err)
	}
	sh, err := openShell(o.Store, run, env, observer)
	if err != nil {
		return broken(err)
	}
	defer sh.close()
	d := &driver{ops: o, run: run, shell: sh, executed: map[string]bool{}}
	for _, id := range run.Finished {
		d.executed[id] = true
	}
	end := d.drive(ctx)
	sh.log.note(string(end.state) + ": " + end.message)
	return end
}
