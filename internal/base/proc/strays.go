package proc

import (
	"bytes"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"planwatchd/internal/base/proc/procid"
)

// strayVariable is in the environment of all that a shell starts. Its name is the shell's own, so that the
// variable of an outer shell stays.
func strayVariable(leader procid.ID) string {
	return fmt.Sprintf("PLANWATCHD_JOB_%d_%d=1", leader.PID, leader.Start)
}

// straySessions returns the sessions of the processes that descend from a shell, and have left its own session.
func straySessions(leader procid.ID) (sessions []int) {
	own, _ := unix.Getsid(0)
	variable := []byte(strayVariable(leader) + "\x00")
	for _, pid := range allPIDs() {
		session, err := unix.Getsid(pid)
		if err != nil || session <= 1 || session == own || slices.Contains(sessions, session) {
			continue
		}
		if hasMark(pid, leader) || bytes.Contains(startingEnvironment(pid), variable) {
			sessions = append(sessions, session)
		}
	}
	return sessions
}
