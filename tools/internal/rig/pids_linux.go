package rig

import (
	"os"
	"slices"
	"strconv"
	"strings"
)

// pidsWith lists the processes whose environment holds setting, a NAME=VALUE.
func pidsWith(setting string) (pids []int, err error) {
	entries, err := os.ReadDir("/proc")
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil {
			env, _ := os.ReadFile("/proc/" + e.Name() + "/environ") // it has ended, or is another user's
			if slices.Contains(strings.Split(string(env), "\x00"), setting) {
				pids = append(pids, pid)
			}
		}
	}
	return pids, err
}
