package proc

import "golang.org/x/sys/unix"

// uptimeClock goes on during sleep, unlike the clock of that name on Linux.
const uptimeClock = unix.CLOCK_MONOTONIC_RAW
