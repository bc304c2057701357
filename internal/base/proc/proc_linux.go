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

var pidNamespace = sync.OnceValue(func() string {
	name, _ := os.Readlink("/proc/self/ns/pid")
	return name
})

func lookup(pid int) (status, bool) {
	data, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	stat := string(data)
	// The name is in parentheses, and may itself hold spaces and parentheses.
	nameOpen := strings.IndexByte(stat, '(')
	nameClose := strings.LastIndexByte(stat, ')')
	if err != nil || nameOpen < 0 || nameClose < nameOpen {
		return status{}, false
	}
	// Positions after the name; see proc_pid_stat(5).
	const (
		state     = 0
		parent    = 1
		group     = 2
		startTime = 19
	)
	fields := strings.Fields(stat[nameClose+1:])
	if len(fields) <= startTime {
		return status{}, false
	}
	s := status{zombie: fields[state] == "Z" || fields[state] == "X"}
	s.PID = pid
	s.Boot = bootID()
	s.Namespace = pidNamespace()
	s.Name = stat[nameOpen+1 : nameClose]
	s.Parent, _ = strconv.Atoi(fields[parent])
	s.group, _ = strconv.Atoi(fields[group])
	s.Start, _ = strconv.ParseInt(fields[startTime], 10, 64)
	return s, true
}

// allPIDs lists the processes.
func allPIDs() (pids []int) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// ownSession returns the attributes of a command in a session of its own: a
// new process group with no terminal. It is told to end if its parent dies.
func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}
