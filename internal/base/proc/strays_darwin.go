package proc

import "golang.org/x/sys/unix"

// startingEnvironment returns arguments and variables that each end in NUL, or nothing for another user's process.
func startingEnvironment(pid int) []byte {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	return data
}
