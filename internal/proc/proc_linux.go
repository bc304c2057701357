package proc

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
})

func lookup(pid int) (status, bool) {
	data, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	stat := string(data)
	open, closed := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	if err != nil || open < 0 || closed < open {
		return status{}, false
	}
	const state, parent, group, startTime = 0, 1, 2, 19 // see proc_pid_stat(5)
	fields := strings.Fields(stat[closed+1:])
	if len(fields) <= startTime {
		return status{}, false
	}
	s := status{zombie: fields[state] == "Z" || fields[state] == "X"}
	s.PID, s.Boot, s.Name = pid, bootID(), stat[open+1:closed]
	s.Parent, _ = strconv.Atoi(fields[parent])
	s.group, _ = strconv.Atoi(fields[group])
	s.Start, _ = strconv.ParseInt(fields[startTime], 10, 64)
	return s, true
}

// hasMembers passes over zombies, which a container's init may never collect.
func hasMembers(group int) bool {
	if syscall.Kill(-group, 0) != nil {
		return false
	}
	entries, _ := os.ReadDir("/proc")
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil {
			if s, ok := lookup(pid); ok && s.group == group && !s.zombie {
				return true
			}
		}
	}
	return false
}

// supervised returns the attributes of a command in a session of its own: a
// new process group with no terminal. It is told to end if its parent dies.
func supervised() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}
