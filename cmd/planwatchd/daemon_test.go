package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/host/notify"
	"planwatchd/internal/host/notify/notifytest"
)

func TestTwentyDaemonsAtOnceLeaveOne(t *testing.T) {
	u := newUser(t)
	codes := make(chan int, 20)
	var processes []*os.Process
	for range 20 {
		cmd := u.command("serve")
		u.must(cmd.Start())
		processes = append(processes, cmd.Process)
		go func() { codes <- exitCode(cmd.Wait()) }()
	}
	for range 19 {
		if code := <-codes; code != 1 {
			t.Errorf("a losing daemon exited %d", code)
		}
	}
	u.await("the winner", func() bool { return strings.Contains(u.exits(0, "version"), "daemon") })
	for _, p := range processes {
		_ = p.Signal(syscall.SIGTERM)
	}
	if code := <-codes; code != 0 {
		t.Errorf("the winner exited %d", code)
	}
}

func TestAnOlderDaemonIsNamedWithBothVersions(t *testing.T) {
	u := newUser(t)
	listener, err := net.Listen("unix", u.socket)
	u.must(err)
	defer listener.Close()
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"version": "v0.0.1"}`) }))
	}()
	_, stderr := u.feed(nil, 0, "version")
	for _, output := range []string{stderr, u.exits(1, "doctor")} {
		u.contains(output, "the daemon is version v0.0.1, but this is version ", "planwatchd service restart")
	}
}

func TestAnEditRightAfterTheDaemonsWriteIsSeenAndThenAllIsStill(t *testing.T) {
	u := newUser(t)
	u.serve()
	next := u.events()
	u.write(planFile, "* and: r\n  * action: first\n")
	next(app.PlanNormalized)
	u.write(planFile, "* and: r\n  * action: second\n")
	next(app.PlanNormalized) // a swap shows the new text before it has set the file's time
	u.contains(u.read(planFile), "second [PENDING]")
	before, err := os.Stat(u.path(planFile))
	u.must(err)
	u.write("other.md", stepList("P", 1, "[x] Step %d: a\n"))
	next(app.PlanArchived) // several rescans later
	if after, err := os.Stat(u.path(planFile)); err != nil || !after.ModTime().Equal(before.ModTime()) {
		t.Errorf("the plan was written again: %v", err)
	}
}

func TestConsequencesWaitForALiveOwnersStopHook(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, fmt.Sprint("CLAUDE_PID=", os.Getpid()))
	u.write(planFile, flat("T", "a"))
	u.hook("post-tool", `"tool_input": {"file_path": "`+planFile+`"}`)
	u.serve()
	next := u.events()
	u.write(planFile, strings.Replace(flat("T", "a"), "a [PENDING]", "a [SUCCESS]", 1))
	next(app.PlanChanged)
	u.write("other.md", stepList("P", 1, "[x] Step %d: a\n"))
	if e := next(app.PlanArchived); e.Path != u.path("other.md") || !strings.Contains(u.read(planFile), "goal [PENDING]") {
		t.Fatalf("the plan was settled in mid-turn: %+v", e)
	}
	u.hook("stop")
	if u.read(planFile) != "" {
		t.Errorf("the stop hook left:\n%s", u.read(planFile))
	}
}

func TestStalePlansAreFoundAtStart(t *testing.T) {
	u := newUser(t)
	u.write(planFile, flat("Old", "a"))
	u.write("draft.md", strings.Replace(stepList("D", 1, "[ ] Step %d: a\n"), "in-progress", "draft", 1))
	for _, name := range []string{planFile, "draft.md"} {
		u.must(os.Chtimes(u.path(name), time.Time{}, time.Now().Add(-time.Hour)))
	}
	bus := u.desktop()
	u.serve()
	u.await("the summary", func() bool { return len(bus.Notices()) > 0 })
	u.contains(fmt.Sprint(bus.Notices()), "1 stale plan", "project: Old", "planwatchd recover")
}

func TestAHugePlanIsRefusedAndTheOthersAreServed(t *testing.T) {
	u := newUser(t)
	daemon := u.serve()
	next := u.events()
	u.write("huge.tmp", flat("T", "a"))
	u.must(os.Truncate(u.path("huge.tmp"), 64<<20))
	u.must(os.Rename(u.path("huge.tmp"), u.path(planFile)))
	if e := next(app.PlanChanged); *e.Valid || !strings.Contains(e.Diagnostics[0].Message, "4 MiB") {
		t.Errorf("got %+v", e)
	}
	u.contains(u.exits(1, "check"), "limit of 4 MiB")
	u.write("other.md", stepList("P", 1, "[x] Step %d: a\n"))
	next(app.PlanArchived)
	var read int
	if stats, err := os.ReadFile(fmt.Sprintf("/proc/%d/io", daemon.Process.Pid)); err == nil {
		if _, err := fmt.Sscanf(string(stats), "rchar: %d", &read); err != nil || read > 32<<20 {
			t.Errorf("the daemon read %d bytes: %v", read, err)
		}
	}
}

func TestTheSocketRefusesBadRequests(t *testing.T) {
	u := newUser(t)
	u.write(planFile, flat("T", "a"))
	u.write("../outside/"+planFile, flat("Outside", "a"))
	u.must(os.Symlink("../outside", u.path("link")))
	u.serve()
	for _, c := range []struct {
		operation, body string
		status          int
		code            string
	}{
		{"status", `{"root": "` + u.home + `/outside"}`, 403, "unknown_root"},
		{"status", `{"root": "` + u.root + `/../outside"}`, 403, "unknown_root"},
		{"status", `{"root": "project"}`, 400, "usage"},
		{"status", `[`, 400, "usage"},
		{"status", u.request(`, "plan": "../outside/` + planFile + `"`), 403, "outside_root"},
		{"mark", u.request(`, "id": "1.1", "outcome": "done", "plan": "link/` + planFile + `"`), 403, "outside_root"},
		{"check", u.request(`, "plan": "` + u.home + `/outside/` + planFile + `"`), 403, "outside_root"},
		{"mark", u.request(`, "id": "9", "outcome": "done"`), 404, "not_found"},
		{"approve", u.request(""), 404, "not_found"},
		{"status", u.request(`, "plan": "` + strings.Repeat("x", 1<<20) + `"`), 413, "too_large"},
	} {
		if status, answer := u.post(c.operation, c.body); status != c.status || !strings.Contains(answer, `"code":"`+c.code+`"`) {
			t.Errorf("%s %.80s: got %d %s", c.operation, c.body, status, answer)
		}
	}
}

func TestSlowClientsHoldUpNobody(t *testing.T) {
	u := newUser(t)
	daemon := u.serve()
	var slow net.Conn
	for _, sent := range []string{"GET /v1/events HTTP/1.1\r\nHost: x\r\n\r\n", "", "POST /v1/sta", "POST /v1/status HTTP/1.1\r\nHost: x\r\nContent-Length: 99\r\n\r\n{"} {
		slow = u.dial()
		_, err := io.WriteString(slow, sent)
		u.must(err)
	}
	next := u.events()
	for i := range 40 { // enough to fill the stalled subscriber's socket
		u.write(planFile, fmt.Sprintf("- AND: %d\n%s", i, strings.Repeat("  - OR: empty\n", 50)))
		next(app.PlanChanged)
	}
	if status, _ := u.post("status", u.request("")); status != 200 {
		t.Errorf("status %d", status)
	}
	answer, _ := io.ReadAll(slow)
	u.contains(string(answer), "400 Bad Request")
	daemon.stop()
}

func TestOnlySoManyRootsRunAtOnce(t *testing.T) {
	u := newUser(t)
	u.configure(quickConfig + "parallel: 1\n")
	u.serve()
	for _, root := range []string{"a", "b"} {
		u.write(root+"/"+planFile, flat(root, "`echo begin >> ../trace; until [ -e ../go ]; do sleep 0.02; done; echo end >> ../trace`"))
		u.exits(0, "-C", root, "enqueue", "--yes")
	}
	u.await("the first run", func() bool { return u.read("trace") != "" })
	u.contains(u.exits(0, "queue", "--all"), "running", "queued")
	u.write("go", "")
	u.exits(0, "-C", "b", "wait")
	if u.read("trace") != "begin\nend\nbegin\nend\n" {
		t.Errorf("the runs overlapped:\n%s", u.read("trace"))
	}
}

// desktop gives the user a notification server on a private bus.
func (u *user) desktop() *notifytest.Server {
	bus := notifytest.Start(u.T)
	u.env = append(u.env, "DBUS_SESSION_BUS_ADDRESS="+bus.Address)
	u.configure("quiet: 50ms\nsettle: 200ms\n")
	return bus
}

func TestEachFailureIsNotifiedOnce(t *testing.T) {
	u := newUser(t)
	bus := u.desktop()
	count := func(n int) {
		t.Helper()
		u.await(fmt.Sprint("notice ", n), func() bool { return len(bus.Notices()) >= n })
	}
	u.write("../before/"+planFile, flat("Before", "a"))
	u.exits(0, "add", "../before")
	u.exits(1, "-C", "../before", "mark", "1.1", "failed")
	time.Sleep(150 * time.Millisecond) // a failure in the last instant before the watching counts as watched
	daemon := u.serve()

	u.write(planFile, flat("<b>Ship</b>", "`echo no disk; false`"))
	u.exits(1, "run", "--yes")
	count(1)
	u.contains(fmt.Sprint(bus.Notices()), "project: plan failed", "&lt;b&gt;Ship", "1.1", "no disk", "planwatchd retry")

	daemon.stop()
	u.serve()
	u.exits(0, "retry")
	u.exits(1, "mark", "1.1", "failed", "--reason", "again")
	count(2)
	u.write("steps.md", stepList("S", 1, "[ ] Step %d: `false`\n"))
	u.exits(1, "run", "--yes", "--plan", "steps.md")
	count(3)
	u.write("prose.md", stepList("W", 1, "[ ] Step %d: Think\n"))
	u.exits(0, "enqueue", "--yes", "--plan", "prose.md")
	count(4)

	var titles []string
	for _, n := range bus.Notices() {
		titles = append(titles, n.Title)
	}
	want := []string{"project: plan failed", "project: plan failed", "project: run failed", "project: run is waiting"}
	if !slices.Equal(titles, want) || !slices.ContainsFunc(bus.Notices(), func(n notify.Notice) bool { return strings.Contains(n.Body, "again") }) {
		t.Errorf("got %+v", bus.Notices())
	}
}

func TestAHungNotificationServerDelaysNothing(t *testing.T) {
	u := newUser(t)
	u.desktop().Hang()
	u.serve()
	next := u.events()
	for i := range 40 { // more than the queue of notices holds
		u.write(planFile, strings.Replace(flat(fmt.Sprint(i), "a"), "in_progress", "failed", 1))
		next(app.PlanFailed)
	}
	u.write(planFile, flat("After", "`true`"))
	u.exits(0, "enqueue", "--yes")
	u.contains(u.exits(0, "wait"), "archived")
}
