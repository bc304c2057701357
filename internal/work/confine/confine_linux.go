package confine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"planwatchd/internal/base/proc"
)

// Fix says how to get a sandbox where Probe fails.
const Fix = "use Linux 5.19 or later, with landlock among its security modules"

// self is this binary, even once an upgrade has replaced its file.
const self = "/proc/self/exe"

func selfPath() (string, error) { return self, nil }

// Launcher returns what starts a program under the rules. If it cannot confine the program, it does not start it.
func (r Rules) Launcher() proc.Launcher {
	return proc.Launcher{Path: self, Args: slices.Concat([]string{"planwatchd", HelperFlag}, r.Writable, []string{"--"})}
}

// enter confines this process to the paths before "--", and becomes the program after it.
func enter(args []string) error {
	at := slices.Index(args, "--")
	if at < 0 || at == len(args)-1 {
		return errors.New("only planwatchd gives " + HelperFlag)
	}
	runtime.LockOSThread() // all that follows is this thread's, and exec keeps it
	if err := errors.Join(restrict(args[:at]), markConfined()); err != nil {
		return err
	}
	_ = unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGTERM), 0, 0, 0) // only our first thread was given it
	line := args[at+1:]
	path := line[0]
	line[0] = filepath.Base(path)
	if path == self {
		line[0] = os.Args[0]
	}
	return syscall.Exec(path, line, os.Environ())
}

func restrict(writable []string) error {
	const (
		onFile   = ll.AccessFSWriteFile | ll.AccessFSTruncate
		onFolder = onFile | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSMakeDir | ll.AccessFSMakeReg |
			ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym | ll.AccessFSRefer
		onDevices = ll.AccessFSMakeChar | ll.AccessFSMakeBlock
	)
	// The first version forbids every rename between folders, which builds need.
	if version, err := ll.LandlockGetABIVersion(); err != nil || version < 2 {
		return errors.New("this kernel has no Landlock, or too old a one")
	}
	devices := []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm"}
	var rules []landlock.Rule
	for _, path := range slices.Concat(writable, devices) {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			rules = append(rules, landlock.PathAccess(onFolder, path))
		} else if err == nil {
			rules = append(rules, landlock.PathAccess(onFile, path))
		}
	}
	fd, flags, err := landlock.Config{HandledAccessFS: onFolder | onDevices}.BestEffort().NewRulesetFD(rules...)
	if err == nil {
		err = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	}
	if err == nil {
		err = ll.LandlockRestrictSelf(fd, flags)
	}
	if err != nil {
		return fmt.Errorf("the kernel refuses to apply Landlock: %w", err)
	}
	return nil
}

// Landlock keeps a process from a socket only on the newest kernels, and then from databases' too. So the daemon
// refuses a confined process instead. It knows one by the last bits of its hard RLIMIT_RSS, which Linux does not
// enforce, children inherit, and nobody can raise again.
const (
	markBits = 0xffff
	mark     = 0x706d
)

func markConfined() error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_RSS, &limit); err != nil || limit.Max&markBits == mark {
		return err
	}
	_ = unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_SYS_RESOURCE, 0, 0, 0) // only root has it to drop
	limit.Max = (min(limit.Max, 1<<62)-markBits-1)&^markBits | mark
	limit.Cur = min(limit.Cur, limit.Max)
	return unix.Setrlimit(unix.RLIMIT_RSS, &limit)
}

// isConfined takes 0 for this process. One that has gone may have been.
func isConfined(pid int) bool {
	var limit unix.Rlimit
	err := unix.Prlimit(pid, unix.RLIMIT_RSS, nil, &limit)
	return errors.Is(err, unix.ESRCH) || err == nil && limit.Max&markBits == mark
}

// IsPeerConfined reports whether the other end of a unix socket is a confined process, and this one is not.
func IsPeerConfined(fd int) bool {
	peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	return err == nil && isConfined(int(peer.Pid)) && !isConfined(0)
}

func reachesDaemon(string) bool { return !isConfined(0) }

// CanMount reports whether this process may start one that mounts in a namespace of its own, as bubblewrap does.
func CanMount(ctx context.Context) bool {
	probe := exec.CommandContext(ctx, "/bin/sh", "-c", ":")
	probe.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:   syscall.CLONE_NEWUSER,
		Unshareflags: syscall.CLONE_NEWNS, // for which Go also makes the mounts private
		UidMappings:  []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
	}
	return probe.Run() == nil
}
