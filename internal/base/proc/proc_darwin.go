package proc

import (
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"planwatchd/internal/base/proc/procid"
)

const zombie = 5 // SZOMB

var bootID = sync.OnceValue(func() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
})

// pidNamespace is "", since macOS has one.
func pidNamespace() string { return "" }

func lookup(pid int) (status, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || pid <= 0 || int(info.Proc.P_pid) != pid {
		return status{}, false
	}
	s := status{group: int(info.Eproc.Pgid), zombie: info.Proc.P_stat == zombie}
	s.ID = procid.ID{PID: pid, Start: info.Proc.P_starttime.Nano(), Boot: bootID()}
	s.Name = unix.ByteSliceToString(info.Proc.P_comm[:])
	s.Parent = int(info.Eproc.Ppid)
	return s, true
}

// allPIDs lists the processes.
func allPIDs() (pids []int) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range all {
		pids = append(pids, int(all[i].Proc.P_pid))
	}
	return pids
}

// ownSession returns the attributes of a command in a session of its own: a
// new process group with no terminal.
func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
