package planfiles

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// storedSpelling returns a folder's path with the letter case and the Unicode form
// that it has on the disk. If the kernel does not say, it returns dir.
func storedSpelling(dir string) string {
	fd, err := unix.Open(dir, unix.O_EVTONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return dir
	}
	defer unix.Close(fd)
	path := new([unix.PathMax]byte)
	var pinner runtime.Pinner // the kernel gets the buffer's address as a number
	pinner.Pin(path)
	defer pinner.Unpin()
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_GETPATH, int(uintptr(unsafe.Pointer(path)))); err != nil {
		return dir
	}
	return unix.ByteSliceToString(path[:])
}
