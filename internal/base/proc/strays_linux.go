package proc

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"planwatchd/internal/base/proc/procid"
)

// startingEnvironment returns variables that each end in NUL, or nothing for another user's process.
func startingEnvironment(pid int) []byte {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return data
}

// markOf is a value of RLIMIT_LOCKS, which Linux does not enforce. Unlike a variable, it outlasts `env -i`, and a
// server that writes its title over its environment.
func markOf(leader procid.ID) uint64 {
	const pidBits = 22
	return 1<<62 | uint64(leader.Start)<<pidBits | uint64(leader.PID)
}

// setMark marks a process, and so all that it starts from now on.
func setMark(leader procid.ID) {
	var limit unix.Rlimit
	if unix.Prlimit(leader.PID, unix.RLIMIT_LOCKS, nil, &limit) == nil {
		limit.Cur = markOf(leader)
		_ = unix.Prlimit(leader.PID, unix.RLIMIT_LOCKS, &limit, nil) // under a lower hard limit, the variable must do
	}
}

func hasMark(pid int, leader procid.ID) bool {
	var limit unix.Rlimit
	return unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && limit.Cur == markOf(leader)
}
