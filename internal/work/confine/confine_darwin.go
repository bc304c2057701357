package confine

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	"planwatchd/internal/base/proc"
)

// Fix says how to get a sandbox where Probe fails.
const Fix = "start planwatchd outside any other sandbox, where /usr/bin/sandbox-exec works"

func selfPath() (string, error) { return os.Executable() }

// Launcher returns what starts a program under the rules. If it cannot confine the program, it does not start it.
func (r Rules) Launcher() proc.Launcher {
	profile := `(version 1)
(allow default)
(deny network-outbound (remote unix-socket (path-literal (param "SOCKET"))))
(deny file-write*)
(allow file-write* (regex #"^/dev/(null|zero|tty|ttys[0-9]+|ptmx|dtracehelper|fd/[0-9]+)$"))
`
	args := []string{"sandbox-exec", "-D", "SOCKET=" + Resolve(r.Socket)}
	for i, path := range r.Writable { // as parameters, which need no quoting
		args = append(args, "-D", fmt.Sprintf("W%d=%s", i, path))
		profile += fmt.Sprintf("(allow file-write* (subpath (param \"W%d\")))\n", i)
	}
	return proc.Launcher{Path: "/usr/bin/sandbox-exec", Args: append(args, "-p", profile)}
}

func enter([]string) error { return errors.New("only planwatchd gives " + HelperFlag) }

// IsPeerConfined is false, since a confined process cannot connect at all.
func IsPeerConfined(int) bool { return false }

func reachesDaemon(socket string) bool {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return true // which leaves it unproved
	}
	defer listener.Close()
	conn, err := net.Dial("unix", socket)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// CanMount is true, since no sandbox on macOS needs to.
func CanMount(context.Context) bool { return true }
