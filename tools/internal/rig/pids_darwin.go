package rig

import (
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// pidsWith lists the processes whose environment holds setting, a NAME=VALUE.
func pidsWith(setting string) (pids []int, err error) {
	out, err := Output(exec.Command("ps", "-xEww", "-o", "pid=,command="))
	for line := range strings.Lines(out) {
		if words := strings.Fields(line); slices.Contains(words, setting) {
			if pid, err := strconv.Atoi(words[0]); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids, err
}
