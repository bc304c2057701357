// Package proc identifies processes in a way that neither the reuse of a pid
// nor a reboot can fool, and starts and ends process groups.
package proc

import (
	"os"
	"syscall"
	"time"

	"planwatchd/internal/proc/procid"
)

// Process is a living process.
type Process struct {
	procid.ID
	Name   string
	Parent int
}

// status is what the system says about a pid.
type status struct {
	Process
	group  int
	zombie bool
}

// Find returns the living process with this pid.
func Find(pid int) (Process, bool) {
	s, ok := lookup(pid)
	if !ok || s.zombie {
		return Process{}, false
	}
	return s.Process, true
}

// Identify returns the ID of a pid, which may have exited but not been waited for.
func Identify(pid int) procid.ID {
	s, _ := lookup(pid)
	return s.ID
}

// Self returns the ID of this process.
func Self() procid.ID { return Identify(os.Getpid()) }

// Alive reports whether that very process still runs.
func Alive(id procid.ID) bool {
	p, ok := Find(id.PID)
	return ok && p.ID == id
}

// Ancestors yields this process's parent, its parent and so on, without init.
func Ancestors(yield func(Process) bool) {
	for pid := os.Getppid(); pid > 1; {
		p, ok := Find(pid)
		if !ok || !yield(p) {
			return
		}
		pid = p.Parent
	}
}

// EndGroup ends the process group that leader began: TERM, and KILL for what
// is left after the grace period. It returns once the group is gone.
func EndGroup(leader procid.ID, grace time.Duration) {
	// A pid is not reused while its group has members. So if another process
	// has it now, or the machine has restarted, the group is long gone.
	current := Identify(leader.PID)
	reused := current.Known() && current != leader
	if leader.PID <= 1 || leader.Boot != bootID() || reused {
		return
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if syscall.Kill(-leader.PID, signal) != nil {
			return
		}
		_ = syscall.Kill(-leader.PID, syscall.SIGCONT) // a stopped process cannot handle TERM
		// KILL follows even if the group looks empty: a look can miss a child forked meanwhile.
		awaitEmptyGroup(leader.PID, grace)
	}
}

// awaitEmptyGroup returns when the group has no members, or after timeout.
func awaitEmptyGroup(group int, timeout time.Duration) {
	deadline := time.Now().Add(timeout)
	pause := time.Millisecond
	for time.Now().Before(deadline) && hasMembers(group) {
		time.Sleep(pause)
		pause = min(2*pause, 50*time.Millisecond)
	}
}
