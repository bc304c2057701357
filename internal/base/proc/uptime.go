package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

// Uptime returns an id of this boot, and the time since then, sleep included.
func Uptime() (boot string, elapsed time.Duration, err error) {
	var now unix.Timespec
	err = unix.ClockGettime(uptimeClock, &now)
	return bootID(), time.Duration(now.Nano()), err
}

// SinceBoot is Uptime for times that are never compared across boots. Setting the clock does not change it.
func SinceBoot() time.Duration {
	_, elapsed, _ := Uptime() // every supported system has that clock
	return elapsed
}
