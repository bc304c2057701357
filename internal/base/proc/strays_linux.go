package proc

import (
	"os"
	"strconv"
)

// startingEnvironment returns variables that each end in NUL, or nothing for another user's process.
func startingEnvironment(pid int) []byte {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return data
}
