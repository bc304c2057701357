package proc

import (
	"golang.org/x/sys/unix"

	"planwatchd/internal/base/proc/procid"
)

// startingEnvironment returns arguments and variables that each end in NUL, or nothing for another user's process.
func startingEnvironment(pid int) []byte {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	return data
}

// setMark does nothing, since macOS shows no other process's limits.
func setMark(procid.ID) {}

func hasMark(int, procid.ID) bool { return false }
