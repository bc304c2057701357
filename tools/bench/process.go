package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"planwatchd/tools/internal/rig"
)

// A process is the pid of something that is being measured.
type process int

func (p process) file(name string) string { return fmt.Sprintf("/proc/%d/%s", p, name) }

// cpu returns the CPU time of all threads. /proc counts it in ticks, which are
// too coarse, so this reads the clock that clock_getcpuclockid(3) would name.
func (p process) cpu() (span, error) {
	const schedulerClock = 2
	var t unix.Timespec
	err := unix.ClockGettime(^int32(p)<<3|schedulerClock, &t)
	return span(t.Nano()), err
}

// awaitIdle returns once the process has all but stopped using the CPU.
func (p process) awaitIdle(ctx context.Context) error {
	const (
		window  = 250 * time.Millisecond
		idleCPU = span(500 * time.Microsecond) // in one window
	)
	return rig.Await(ctx, "the process to come to rest", waitLimit, func() (bool, error) {
		used, err := p.cpuDuring(func() error { return rig.Sleep(ctx, window) })
		return used < idleCPU, err
	})
}

func (p process) cpuDuring(work func() error) (span, error) {
	before, err := p.cpu()
	if err == nil {
		err = work()
	}
	if err != nil {
		return 0, err
	}
	after, err := p.cpu()
	return after - before, err
}

// A footprint is what a process holds at one moment.
type footprint struct {
	resident             size
	descriptors, watches count
}

func (p process) footprint() (f footprint, err error) {
	if _, err := fmt.Sscan(procField(p.file("status"), "VmRSS"), &f.resident); err != nil {
		return f, fmt.Errorf("process %d has no memory: %w", p, err)
	}
	f.resident *= kib
	descriptors, err := filepath.Glob(p.file("fdinfo/*"))
	for _, path := range descriptors {
		info, _ := os.ReadFile(path) // it was closed meanwhile
		f.descriptors++
		f.watches += count(strings.Count(string(info), "inotify wd:"))
	}
	return f, err
}

// procField returns the value of a "name: value" line, or "".
func procField(path, name string) string {
	data, _ := os.ReadFile(path)
	for line := range strings.Lines(string(data)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func describeMachine() string {
	var memory size
	_, _ = fmt.Sscan(procField("/proc/meminfo", "MemTotal"), &memory) // a description may have gaps
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	load, _ := os.ReadFile("/proc/loadavg")
	return fmt.Sprintf("%s, %d cores, %d MiB; Linux %s on %s; %s; load average %.4s at the start.",
		procField("/proc/cpuinfo", "model name"), runtime.NumCPU(), memory*kib/mib,
		strings.TrimSpace(string(kernel)), runtime.GOARCH,
		runtime.Version(), load)
}

// resetPeakMemory brings our own peak down, since a child's starts at its parent's. See proc_pid_clear_refs(5).
func resetPeakMemory() error {
	debug.FreeOSMemory()
	return os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}

// peakMemory returns that of a command which has ended.
func peakMemory(cmd *exec.Cmd) size {
	return size(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * kib
}
