//go:build linux && !noleases

package racetest

import (
	"os"

	"golang.org/x/sys/unix"
)

// HasLeases reports whether our own files in dir can be leased.
func HasLeases(dir string) bool {
	f, err := os.CreateTemp(dir, "lease")
	if err != nil {
		return false
	}
	defer os.Remove(f.Name())
	defer f.Close()
	_, err = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_WRLCK)
	return err == nil
}
