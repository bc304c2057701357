package main

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"planwatchd/internal/base/version"
)

func TestADaemonThatCannotStartCapsItsLog(t *testing.T) {
	u := newUser(t)
	u.configure("qiuet: 1s\n")
	u.write("log", strings.Repeat("an earlier failure\n", 200_000))
	log, err := os.OpenFile(u.path("log"), os.O_WRONLY|os.O_APPEND, 0)
	u.must(err)
	defer log.Close()
	daemon := u.command("serve", "--log-file", u.path("log"))
	daemon.Stderr = log // as launchd has it
	if daemon.Run() == nil || len(u.read("log")) > 1000 || u.read("log.1") == "" {
		t.Fatalf("the log has %d bytes", len(u.read("log")))
	}
	u.contains(u.read("log"), "qiuet")
}

// contained prepares a command in a pid namespace of its own, which ends with the process that is returned.
func (u *user) contained(args ...string) *exec.Cmd {
	unshare := []string{"--map-root-user", "--pid", "--fork", "--mount-proc", "--kill-child"}
	if exec.Command("unshare", append(unshare, "true")...).Run() != nil {
		u.Skip("this system allows no pid namespaces")
	}
	cmd := exec.CommandContext(u.Context(), "unshare", append(append(unshare, "planwatchd"), args...)...)
	cmd.Dir = u.root
	cmd.Env = u.env
	return cmd
}

func TestARunInAnotherPidNamespace(t *testing.T) {
	u := newUser(t)
	u.write(planFile, flat("Contained", "`echo yes > begun; sleep 600`"))
	container := u.contained("run", "--yes")
	u.serve()
	u.must(container.Start())
	u.await("the command", func() bool { return u.read("begun") != "" })

	_, refusal := u.feed(nil, 1, "cancel")
	u.contains(refusal, "another pid namespace")
	u.contains(u.exits(0, "queue", "--json"), `"state":"running"`)

	u.must(container.Process.Kill())
	_ = container.Wait() // it was killed
	u.await("the daemon to notice", func() bool { return strings.Contains(u.read("../pw/runs/1.json"), `"interrupted"`) })
}

func TestAWaitingRunSeenFromAnotherPidNamespace(t *testing.T) {
	u := newUser(t)
	u.write(planFile, flat("Waiting", "`true`", "Think it over"))
	seenFromInside := func() string {
		out, err := u.contained("queue", "--json").Output()
		u.must(err)
		return string(out)
	}
	daemon := u.serve()
	u.exits(0, "enqueue", "--yes")
	u.exits(3, "wait")
	u.contains(seenFromInside(), `"state":"waiting"`)
	u.must(daemon.Process.Kill())
	_ = daemon.Wait() // it was killed
	u.contains(seenFromInside(), `"state":"held"`)
}

// The stand-in answers as the daemon of an earlier build with the same version does.
func TestADaemonOfAnotherStateFormatMustBeRestarted(t *testing.T) {
	for name, format := range map[string]string{"none": "", "older": `, "state_format": 2`} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.write(planFile, flat("Upgraded", "`true`"))
			listener, err := net.Listen("unix", u.socket)
			u.must(err)
			old := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method != http.MethodGet {
					t.Errorf("it was sent %s", r.URL)
				}
				fmt.Fprintf(w, `{"version": %q, "pid": 1%s}`, version.String(), format)
			}))
			old.Listener.Close()
			old.Listener = listener
			old.Start()
			defer old.Close()
			refusal := []string{"keeps its state in another format", "planwatchd service restart"}
			_, stderr := u.feed(nil, 1, "enqueue", "--yes")
			u.contains(stderr, refusal...)
			u.contains(u.shell(".", "planwatchd run --dry-run"), "Approved: no")
			u.contains(u.shell(".", "planwatchd doctor"), refusal...)
			result, err := u.mcp().CallTool(t.Context(), &mcp.CallToolParams{Name: "enqueue"})
			u.must(err)
			u.contains(result.Content[0].(*mcp.TextContent).Text, refusal...)
		})
	}
}
