// Package proc identifies processes reliably across pid reuse and reboots, and starts and ends the sessions of
// commands.
package proc

import (
	"os"

	"planwatchd/internal/base/proc/procid"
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

// IsLocal reports whether id is known to be of this boot and this pid namespace.
func IsLocal(id procid.ID) bool { return id.Boot == bootID() && id.Namespace == pidNamespace() }

// inOtherNamespace reports whether id is known to be of another pid namespace. Its pid is then someone else's here.
func inOtherNamespace(id procid.ID) bool { return id.Namespace != "" && id.Namespace != pidNamespace() }

// Alive reports whether that very process still runs in this pid namespace.
func Alive(id procid.ID) bool {
	p, ok := Find(id.PID)
	return ok && p.Is(id) && !inOtherNamespace(id)
}

// LivenessOf is Alive, but tells a process that has ended from one that cannot be seen from here.
func LivenessOf(id procid.ID) procid.Liveness {
	switch {
	case Alive(id):
		return procid.Alive
	case !id.Known() || id.Boot == bootID() && inOtherNamespace(id):
		return procid.Hidden
	}
	return procid.Dead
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
