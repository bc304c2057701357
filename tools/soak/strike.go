package main

import (
	"context"
	"syscall"
	"time"

	"planwatchd/internal/proc"
	"planwatchd/internal/store"
	"planwatchd/tools/internal/rig"
)

type victim string

const (
	theDaemon victim = "the daemon"
	theRun    victim = "the run's process"
	both      victim = "both"
)

// strike kills at a random moment of a run, and restarts the daemon if need be.
// A kill counts only if the run turns out to have been in flight.
func (t *trial) strike(ctx context.Context, r store.RunInfo) error {
	v := []victim{theDaemon, theRun, both}[t.random.IntN(3)]
	if r.State == store.Running {
		if err := t.aim(ctx, r); err != nil || !proc.Alive(r.Process) {
			return err
		}
	} else if v != theDaemon {
		return nil // the run has no process yet
	}

	t.note("kill %s, with run %d %s", v, r.ID, r.State)
	if v != theDaemon {
		_ = syscall.Kill(r.Process.PID, syscall.SIGKILL) // its record shows whether this hit
	}
	if v != theRun {
		t.daemon.Kill()
	}
	if v != theDaemon {
		if err := rig.Await(ctx, "the killed run to end", patience, func() (bool, error) { return !proc.Alive(r.Process), nil }); err != nil {
			return err
		}
	}
	hit := v == theDaemon && proc.Alive(r.Process)
	if v != theRun {
		if err := t.restart(); err != nil {
			return err
		}
	}
	after, err := t.latestRun(ctx)
	if hit || inFlight(after) || after.State == store.Interrupted || after.State == store.Held {
		t.tally.kills[v]++
	}
	return err
}

// aim waits for one of the next few commands to begin, and a little longer.
// Counting commands spreads the kills over a plan on a machine of any speed,
// and since the count is capped, its last write and its archiving get many.
func (t *trial) aim(ctx context.Context, r store.RunInfo) error {
	const reach, longestDelay = 6, 12 * time.Millisecond
	witnessed, err := readWitness(t.witness)
	if err != nil {
		return err
	}
	target := min(len(witnessed.effects())+t.random.IntN(reach), len(t.expected.effects))
	err = rig.Await(ctx, "the run to get on", patience, func() (bool, error) {
		witnessed, err := readWitness(t.witness)
		return len(witnessed.effects()) >= target || !proc.Alive(r.Process), err
	})
	if err != nil {
		return err
	}
	return rig.Sleep(ctx, time.Duration(t.random.Int64N(int64(longestDelay))))
}
