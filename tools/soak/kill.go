package main

import (
	"context"
	"strings"
	"syscall"
	"time"

	"planwatchd/internal/base/proc"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
	"planwatchd/tools/internal/rig"
)

type victim string

const (
	theDaemon victim = "the daemon"
	theRun    victim = "the run's process"
	both      victim = "both"
)

// killAtRandom kills at a random moment of a run, and restarts the daemon if need be.
// A kill counts only if the run turns out to have been in flight.
func (t *trial) killAtRandom(ctx context.Context, r view.Run) error {
	target := []victim{theDaemon, theRun, both}[t.random.IntN(3)]
	killsRun := target != theDaemon
	killsDaemon := target != theRun
	if r.State == run.Running {
		if err := t.awaitKillMoment(ctx, r); err != nil || !proc.Alive(r.Process) {
			return err
		}
	} else if killsRun {
		return nil // the run has no process yet
	}

	t.logf("kill %s, with run %d %s", target, r.ID, r.State)
	if killsRun {
		_ = syscall.Kill(r.Process.PID, syscall.SIGSTOP) // once it is dead, the daemon tidies up after it
		for _, a := range t.aims {
			if a.isNow() {
				t.tally.aimed[a.name]++
			}
		}
		_ = syscall.Kill(r.Process.PID, syscall.SIGKILL) // its record shows whether this hit
	}
	if killsDaemon {
		t.daemon.Kill()
	}
	if killsRun {
		ended := func() (bool, error) { return !proc.Alive(r.Process), nil }
		if err := rig.Await(ctx, "the killed run to end", waitLimit, ended); err != nil {
			return err
		}
	}
	outlivedDaemon := !killsRun && proc.Alive(r.Process)
	if killsDaemon {
		if err := t.startDaemon(); err != nil {
			return err
		}
	}
	after, err := t.latestRun(ctx)
	if outlivedDaemon || inFlight(after) || after.State == run.Interrupted || after.State == run.Held {
		t.tally.kills[target]++
	}
	return err
}

// awaitKillMoment waits for one of the next few commands to begin, and a little
// longer. Counting commands spreads the kills over a plan on a machine of any speed.
// The count is capped at the plan's last command, so many kills land in the last
// write and the archiving.
func (t *trial) awaitKillMoment(ctx context.Context, r view.Run) error {
	const (
		commandsAhead = 6
		longestDelay  = 12 * time.Millisecond
	)
	if i := t.random.IntN(len(t.aims) + 2); i < len(t.aims) {
		return t.aims[i].await(ctx, t, r)
	}
	witnessed, err := readWitness(t.witness)
	if err != nil {
		return err
	}
	wantEffects := min(len(witnessed.effects())+t.random.IntN(commandsAhead), len(t.expected.effects))
	err = rig.Await(ctx, "the run to get on", waitLimit, func() (bool, error) {
		witnessed, err := readWitness(t.witness)
		return len(witnessed.effects()) >= wantEffects || !proc.Alive(r.Process), err
	})
	if err != nil {
		return err
	}
	return rig.Sleep(ctx, time.Duration(t.random.Int64N(int64(longestDelay))))
}

// An aim is a short part of a run, which kills at random moments would seldom hit.
type aim struct {
	name  string
	isNow func() bool
	lasts time.Duration // about
}

// await waits for that part to begin, and then for a random share of it.
func (a aim) await(ctx context.Context, t *trial, r view.Run) error {
	err := rig.Await(ctx, "a moment "+a.name, planTimeout, func() (bool, error) {
		return a.isNow() || !proc.Alive(r.Process), nil
	})
	if err != nil {
		return err
	}
	return rig.Sleep(ctx, time.Duration(t.random.Int64N(int64(a.lasts))))
}

func (t *trial) isRollingBack() bool {
	return strings.Contains(t.read(rig.PlanFile), "Cleanup: running")
}
