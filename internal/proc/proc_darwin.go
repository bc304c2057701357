package proc

import (
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"planwatchd/internal/proc/procid"
)

const zombie = 5 // SZOMB

var bootID = sync.OnceValue(func() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
})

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

func hasMembers(group int) bool {
	members, _ := unix.SysctlKinfoProcSlice("kern.proc.pgrp", group)
	return slices.ContainsFunc(members, func(p unix.KinfoProc) bool { return p.Proc.P_stat != zombie })
}

// ownSession returns the attributes of a command in a session of its own: a
// new process group with no terminal.
func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
