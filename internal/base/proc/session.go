package proc

import (
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"planwatchd/internal/base/proc/procid"
)

// EndGroup ends every process group of the session that leader began, since `timeout` and job control make new
// ones, and the sessions that its processes have begun: TERM, and KILL for what is left after the grace period.
// It reports whether anything was alive. It returns once they are gone, or once KILL has had no effect for some
// seconds, as on another user's process. Members then names what is left.
func EndGroup(leader procid.ID, grace time.Duration) (found bool) {
	const killTimeout = 10 * time.Second
	var sessions []int
	signal := func(signals ...syscall.Signal) (alive bool) {
		sessions = slices.Compact(slices.Sorted(slices.Values(append(sessions, sessionsOf(leader)...))))
		// An empty session's id may be given out again.
		sessions = slices.DeleteFunc(sessions, func(session int) bool { return !signalSession(session, signals...) })
		return len(sessions) > 0
	}
	found = signal(syscall.SIGTERM, syscall.SIGCONT) // a stopped process cannot handle TERM
	if found {
		await(grace, func() bool { return !signal() })
	}
	// KILL follows even if the sessions look empty: a look can miss a child forked meanwhile.
	await(killTimeout, func() bool {
		alive := signal(syscall.SIGKILL)
		found = found || alive
		return !alive
	})
	return found
}

// Members returns the living processes that EndGroup would end.
func Members(leader procid.ID) (members []Process) {
	for _, session := range sessionsOf(leader) {
		for _, s := range inSession(session) {
			if !s.zombie {
				members = append(members, s.Process)
			}
		}
	}
	return members
}

// sessionsOf relies on a pid not being reused while its session has members. So if
// another process has it now, or the machine has restarted, the session is long gone.
// One in another pid namespace is out of our reach.
func sessionsOf(leader procid.ID) []int {
	if leader.PID <= 1 || leader.Boot != bootID() || inOtherNamespace(leader) {
		return nil
	}
	sessions := straySessions(leader)
	current := Identify(leader.PID)
	if isReused := current.Known() && !current.Is(leader); isReused || slices.Contains(sessions, leader.PID) {
		return sessions
	}
	return append(sessions, leader.PID)
}

func inSession(session int) (members []status) {
	for _, pid := range allPIDs() {
		if sid, err := unix.Getsid(pid); err != nil || sid != session {
			continue
		}
		if s, ok := lookup(pid); ok {
			members = append(members, s)
		}
	}
	return members
}

// signalSession signals whole process groups, so that a concurrent fork is not missed. It reports whether the
// session had a living member. Zombies do not count, since a container's init may never reap them.
func signalSession(session int, signals ...syscall.Signal) (alive bool) {
	groups := []int{session}
	for _, s := range inSession(session) {
		alive = alive || !s.zombie
		if s.group > 1 && !slices.Contains(groups, s.group) {
			groups = append(groups, s.group)
		}
	}
	for _, signal := range signals {
		for _, group := range groups {
			_ = syscall.Kill(-group, signal) // it may have just ended
		}
	}
	return alive
}

// await returns when done reports true, or after timeout.
func await(timeout time.Duration, done func() bool) {
	deadline := time.Now().Add(timeout)
	for pause := time.Millisecond; !done() && time.Now().Before(deadline); pause = min(2*pause, 50*time.Millisecond) {
		time.Sleep(pause)
	}
}
