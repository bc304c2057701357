package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"planwatchd/internal/api"
	"planwatchd/internal/app"
)

// user is someone with a home of their own and one project.
type user struct {
	*testing.T
	home, root, socket string
	env                []string
}

func newUser(t *testing.T) *user {
	t.Helper()
	t.Parallel()
	home, remove, err := shortTempDir()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(remove)
	u := &user{t, home, home + "/project", home + "/pw/planwatchd.sock", append(isolated(home), "PATH="+os.Getenv("PATH"))}
	u.must(makeHome(home))
	u.must(os.Mkdir(u.root, 0o700))
	return u
}

func (u *user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) path(name string) string { return filepath.Join(u.root, name) }

func (u *user) write(name, content string) {
	u.Helper()
	u.must(os.MkdirAll(filepath.Dir(u.path(name)), 0o700))
	u.must(os.WriteFile(u.path(name), []byte(content), 0o600))
}

func (u *user) read(name string) string {
	data, _ := os.ReadFile(u.path(name))
	return string(data)
}

func (u *user) configure(yaml string) { u.write("../pw/config.yaml", yaml) }

func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.Command("planwatchd", args...)
	cmd.Dir, cmd.Env = u.root, u.env
	return cmd
}

// feed runs a command with some input, expects an exit code, and returns what it printed on each stream.
func (u *user) feed(input io.Reader, want int, args ...string) (stdout, stderr string) {
	u.Helper()
	var out, errs bytes.Buffer
	cmd := u.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, &out, &errs
	if got := exitCode(cmd.Run()); got != want {
		u.Errorf("%v exited %d, want %d\n%s%s", args, got, want, &out, &errs)
	}
	return out.String(), errs.String()
}

func (u *user) exits(want int, args ...string) string {
	u.Helper()
	stdout, _ := u.feed(nil, want, args...)
	return stdout
}

func (u *user) await(what string, done func() bool) {
	u.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.Fatalf("waited in vain for %s", what)
		}
	}
}

func (u *user) contains(got string, wants ...string) {
	u.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			u.Errorf("no %q in:\n%s", want, got)
		}
	}
}

type server struct {
	*exec.Cmd
	stop func()
}

// serve starts the daemon. stop expects it to shut down cleanly.
func (u *user) serve() server {
	u.Helper()
	var log bytes.Buffer
	cmd := u.command("serve", u.root)
	cmd.Stderr = &log
	u.must(cmd.Start())
	stop := func() {
		if cmd.ProcessState != nil {
			return
		}
		_ = cmd.Process.Signal(syscall.SIGCONT)
		_ = cmd.Process.Signal(syscall.SIGTERM)
		if err := cmd.Wait(); err != nil {
			u.Errorf("the daemon ended with %v", err)
		}
		u.Logf("the daemon's log:\n%s", &log)
	}
	u.Cleanup(stop)
	u.await("the daemon", func() bool {
		_, err := api.NewClient(u.socket).Version(u.Context())
		return err == nil
	})
	return server{cmd, stop}
}

// events subscribes, and returns a function that waits for the next event of a type.
func (u *user) events() func(app.EventType) app.Event {
	u.Helper()
	ctx, cancel := context.WithTimeout(u.Context(), 2*patience)
	u.Cleanup(cancel)
	stream, err := api.NewClient(u.socket).Events(ctx)
	u.must(err)
	return func(kind app.EventType) app.Event {
		u.Helper()
		for {
			e, err := stream.Next()
			u.must(err)
			if e.Type == kind {
				return e
			}
		}
	}
}

func (u *user) dial() net.Conn {
	u.Helper()
	conn, err := net.Dial("unix", u.socket)
	u.must(err)
	u.Cleanup(func() { conn.Close() })
	return conn
}

func (u *user) post(operation, body string) (status int, answer string) {
	u.Helper()
	client := http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return u.dial(), nil }}}
	response, err := client.Post("http://planwatchd/v1/"+operation, "application/json", strings.NewReader(body))
	u.must(err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	u.must(err)
	return response.StatusCode, string(data)
}

func (u *user) request(fields string) string { return fmt.Sprintf(`{"root": %q%s}`, u.root, fields) }

const planFile = ".and-or-plan.md"

// flat returns a plan of these actions.
func flat(title string, actions ...string) string {
	return "# AND/OR Plan: " + title + "\nStatus: in_progress\n- AND: goal [PENDING]\n  - ACTION: " + strings.Join(actions, " [PENDING]\n  - ACTION: ") + " [PENDING]\n"
}

func stepList(id string, steps int, line string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "---\nplan-id: %s\ncreated: today\nstatus: in-progress\ncheckpoint: none\ntotal-steps: %d\n---\n", id, steps)
	for n := 1; n <= steps; n++ {
		fmt.Fprintf(&b, line, n)
	}
	return b.String()
}
