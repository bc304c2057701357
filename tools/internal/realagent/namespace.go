package realagent

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"time"
)

// Isolated makes a command that runs with no network but loopback, and none of our
// environment. It has process ids of its own too, so all that it starts ends with it.
func Isolated(ctx context.Context, program string, args ...string) *exec.Cmd {
	// Agents start login shells, which must not pick up the host's variables.
	// The shell stays as process 1, to reap orphans.
	const enter = `ip link set lo up || exit
[ ! -d /etc/profile.d ] || mount -t tmpfs none /etc/profile.d || exit
"$@"
exit $?`
	line := []string{"--net", "--pid", "--fork", "--kill-child", "--mount-proc"}
	if os.Getuid() != 0 {
		line = append(line, "--map-root-user")
	}
	line = append(line, "sh", "-c", enter, "sh", program)
	cmd := exec.CommandContext(ctx, "unshare", append(line, args...)...)
	cmd.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}
	cmd.WaitDelay = time.Second
	return cmd
}

// checkIsolated fails if this process could reach a network.
func checkIsolated() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return errors.New("agents run only where there is nothing but loopback, and here is " + i.Name)
		}
	}
	return nil
}
