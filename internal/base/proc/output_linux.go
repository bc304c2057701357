package proc

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// outputPaths returns what a descriptor is open on. For a pipe, that is what the
// other programs of our shell pipeline write to, as in `planwatchd run | tee log`.
func outputPaths(fd int) (paths []string) {
	target, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", fd))
	if !strings.HasPrefix(target, "pipe:") {
		return []string{target}
	}
	readers := map[string][]int{}
	for _, pid := range allPIDs() {
		if group, _ := syscall.Getpgid(pid); group == syscall.Getpgrp() {
			if input, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/0", pid)); strings.HasPrefix(input, "pipe:") {
				readers[input] = append(readers[input], pid)
			}
		}
	}
	paths = []string{target}
	for i := 0; i < len(paths); i++ {
		for _, pid := range readers[paths[i]] {
			paths = append(paths, openForWriting(pid)...)
		}
		delete(readers, paths[i])
	}
	return paths
}

// openForWriting returns what a process has open to write to.
func openForWriting(pid int) (targets []string) {
	dir := fmt.Sprintf("/proc/%d/fd/", pid)
	entries, _ := os.ReadDir(dir) // it has ended, or is another user's
	for _, e := range entries {
		info, err := e.Info() // the link's mode is the descriptor's
		if target, _ := os.Readlink(dir + e.Name()); err == nil && info.Mode()&0o200 != 0 {
			targets = append(targets, target)
		}
	}
	return targets
}
