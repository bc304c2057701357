package proc

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// outputPaths returns what a descriptor is open on. A pipe is not followed.
func outputPaths(fd int) []string {
	var path [unix.PathMax]byte
	_, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), unix.F_GETPATH, uintptr(unsafe.Pointer(&path[0])))
	if errno != 0 {
		return nil
	}
	return []string{unix.ByteSliceToString(path[:])}
}
