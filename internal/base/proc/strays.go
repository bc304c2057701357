package proc

import (
	"bytes"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// EndStrays ends the sessions of all processes that were started with variable, a NAME=value that is unique
// to one program's descendants. It finds those that have left that program's session, and so escape EndGroup.
func EndStrays(variable string, grace time.Duration) {
	signal := func(signals ...syscall.Signal) (alive bool) {
		for _, session := range sessionsWith(variable) {
			alive = signalSession(session, signals...) || alive
		}
		return alive
	}
	sessions := sessionsWith(variable)
	if !signal(syscall.SIGTERM, syscall.SIGCONT) {
		return
	}
	await(grace, func() bool { return !signal() })
	for _, session := range sessions { // a member may have dropped the variable
		signalSession(session, syscall.SIGKILL)
	}
	await(grace, func() bool { return !signal(syscall.SIGKILL) })
}

func sessionsWith(variable string) (sessions []int) {
	own, _ := unix.Getsid(0)
	for _, pid := range allPIDs() {
		session, err := unix.Getsid(pid)
		if err != nil || session <= 1 || session == own || slices.Contains(sessions, session) {
			continue
		}
		if bytes.Contains(startingEnvironment(pid), []byte(variable+"\x00")) {
			sessions = append(sessions, session)
		}
	}
	return sessions
}
