package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func withCheck(check string) string {
	return flat("T", "Write it") + "    - Verify: `" + check + "`\n"
}

func TestOnlyFinishAndVerifyRunACheckForAServer(t *testing.T) {
	u := newUser(t)
	u.serve()
	session := u.mcp()
	tool := func(name, arguments string) string {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
		u.must(err)
		return result.Content[0].(*mcp.TextContent).Text
	}
	socket := func(fields string) string {
		status, answer := u.post("mark", u.request(`, "id": "1.1", "outcome": "done"`+fields))
		return fmt.Sprint(status, answer)
	}
	start := func(approve bool) {
		u.write(planFile, withCheck(`echo ran >> log; test -n "$PASS" -o -e pass`))
		if approve {
			u.exits(0, "approve", "--yes")
		}
	}

	start(false)
	u.contains(tool("finish", `{"id": "1.1"}`), `"unchecked":"not_approved"`, `"evidence":"claimed"`)
	start(false)
	u.contains(socket(`, "verify": true`), `"unchecked":"not_approved"`)
	start(true)
	u.contains(socket(""), `"unchecked":"not_asked"`, `"archived"`)
	start(true)
	u.contains(tool("mark", `{"id": "1.1", "outcome": "done", "verify": true}`), "runs nothing")
	u.contains(tool("mark", `{"id": "1.1", "outcome": "done"}`), `"unchecked":"not_asked"`)
	if u.read("log") != "" {
		t.Fatal("a check ran")
	}

	start(true)
	u.contains(tool("finish", `{"id": "1.1"}`), `"code":"check_failed"`)
	u.contains(socket(`, "verify": true`), "409", `"code":"check_failed"`)
	u.contains(u.read(planFile), "Write it [PENDING]")
	u.contains(socket(`, "verify": true, "env": ["PASS=1"]`), `"evidence":"verified"`, `"archived"`)
	start(true)
	u.write("pass", "")
	u.contains(tool("finish", `{"id": "1.1"}`), `"evidence":"verified"`, `"archived"`)
	if status, _ := u.post("finish", u.request(`, "id": "1.1"`)); status != 404 {
		t.Errorf("the socket answers finish with %d", status)
	}
}

func TestAWaitingRunChecksTheLastClaimBeforeThePlanCompletes(t *testing.T) {
	u := newUser(t)
	u.serve()
	u.write(planFile, withCheck("test -e pass"))
	u.exits(0, "enqueue", "--yes")
	u.exits(3, "wait")
	_, answer := u.post("mark", u.request(`, "id": "1.1", "outcome": "done"`))
	u.contains(answer, `"status":"in_progress"`, `"need":"running"`)
	u.contains(u.exits(3, "wait"), "its check fails")
	u.write("pass", "")
	u.post("mark", u.request(`, "id": "1.1", "outcome": "done"`))
	u.contains(u.exits(0, "wait"), "archived")
}

func TestACheckEndsWithItsCaller(t *testing.T) {
	u := newUser(t)
	u.write(planFile, withCheck("sleep 600 & echo $! > pid; wait"))
	u.exits(0, "approve", "--yes")
	for _, script := range []string{"exec planwatchd mark 1.1 done", "planwatchd mark 1.1 done; :"} {
		if !strings.HasPrefix(script, "exec") && signal.Ignored(syscall.SIGHUP) {
			t.Skip("under nohup, mark outlives its shell")
		}
		u.write("pid", "")
		caller := exec.Command("sh", "-c", script)
		caller.Dir, caller.Env = u.root, u.env
		u.must(caller.Start())
		u.await("the check", func() bool { return strings.HasSuffix(u.read("pid"), "\n") })
		u.must(caller.Process.Kill())
		_ = caller.Wait()
		u.await("the check to end", func() bool { return !alive(strings.TrimSpace(u.read("pid"))) })
		u.contains(u.read(planFile), "Write it [PENDING]")
	}
}

func TestAMarkDoesNotOutweighACommandThatTheRunSeesFail(t *testing.T) {
	u := newUser(t)
	u.serve()
	u.write(planFile, flat("T", "`touch begun; until [ -e go ]; do sleep .02; done; exit 7`")+"    - Verify: `true`\n")
	u.exits(0, "enqueue", "--yes")
	u.await("the command", func() bool {
		_, err := os.Stat(u.path("begun"))
		return err == nil
	})
	u.contains(u.exits(0, "mark", "1.1", "done", "--json"), "still has a command under way")
	u.write("go", "")
	u.contains(u.exits(1, "wait"), "exit status 7")
	u.contains(u.read(planFile), "Status: failed")
}

func TestAHeldRunStillOwesItsCheck(t *testing.T) {
	u := newUser(t)
	daemon := u.serve()
	u.write(planFile, withCheck("false"))
	u.exits(0, "enqueue", "--yes")
	u.exits(3, "wait")
	daemon.stop()
	u.serve()
	_, answer := u.post("mark", u.request(`, "id": "1.1", "outcome": "done"`))
	u.contains(answer, "run 1 has yet to check", `"need":"running"`, `"status":"in_progress"`)
	u.contains(u.exits(1, "archive", "--json"), "run 1 has yet to check")
	u.contains(u.exits(3, "wait"), "held")
	u.exits(0, "enqueue")
	u.contains(u.exits(3, "wait"), "its check fails")
	u.contains(u.exits(0, "timeline"), "check failed")
}

func TestASessionWhosePlanIsArchivedIsRefusedOnceAtAnothers(t *testing.T) {
	u := newUser(t)
	shell := u.env
	as := func(session string) {
		u.env = slices.Concat(shell, []string{"CLAUDE_CODE_SESSION_ID=" + session, fmt.Sprint("CLAUDE_PID=", os.Getpid())})
	}
	as("theirs")
	u.write(planFile, flat("Theirs", "One", "Two"))
	u.exits(0, "mark", "1.1", "started")
	as("mine")
	u.exits(0, "new", "Template", "--plan", "plans/mine.and-or.md")
	u.write("plans/mine.and-or.md", flat("Mine", "Only"))
	u.contains(u.exits(0, "next"), "Only")
	u.contains(u.exits(0, "mark", "1.1", "done"), "archived")
	u.contains(u.exits(1, "mark", "1.1", "done", "--json"), "is another session's")
	u.contains(u.read(planFile), "One [IN_PROGRESS]")
	u.contains(u.exits(0, "mark", "1.1", "done"), "Marked 1.1 One")
}

// randomWork returns a plan in which every command, and every piece of prose once it is done, leaves one line in a log.
func randomWork(random *rand.Rand) (text string, actions int) {
	var b strings.Builder
	action := func(indent, score string, fails bool) {
		actions++
		command := fmt.Sprintf("echo a%d >> ../log; sleep 0.0%d; %t", actions, random.IntN(6), !fails)
		switch random.IntN(3) {
		case 0:
			fmt.Fprintf(&b, "%s- ACTION: `%s`%s\n", indent, command, score)
		case 1:
			fmt.Fprintf(&b, "%s- ACTION: Job %d%s\n%s  - Run: `%s`\n", indent, actions, score, indent, command)
		default:
			fmt.Fprintf(&b, "%s- ACTION: By hand, a%d, and it is %t%s\n", indent, actions, !fails, score)
		}
		if random.IntN(2) == 0 {
			fmt.Fprintf(&b, "%s  - Verify: `grep -qx a%d ../log`\n", indent, actions)
		}
		if fails {
			fmt.Fprintf(&b, "%s  - Rollback: `echo undo%d >> ../log; sleep 0.03`\n", indent, actions)
		}
	}
	b.WriteString("Status: in_progress\n- AND: Work\n")
	for range 6 {
		if random.IntN(3) > 0 {
			action("  ", "", false)
			continue
		}
		b.WriteString("  - OR: Either\n")
		action("    ", " (score: 0.9)", true)
		action("    ", " (score: 0.5)", false)
	}
	return b.String(), actions
}

func TestNoCommandRunsTwiceWhenAnAgentFollowsEveryHintBesideARun(t *testing.T) {
	command := regexp.MustCompile(`(?m)^(?:Next:|  Run:) .*?(echo (?:a|undo)\d+ >> \.\./log; sleep [\d.]+(?:; true|; false)?)`)
	prose := regexp.MustCompile(`(?m)^Next: \S+ By hand, (a\d+), and it is (true|false)`)
	mark := regexp.MustCompile("`planwatchd mark (\\S+) (done|rolled-back)`")
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			u := newUser(t)
			u.serve()
			random := rand.New(rand.NewPCG(seed, 12))
			text, actions := randomWork(random)
			u.write(planFile, text)
			u.exits(0, "enqueue", "--yes")
			ask := func(args ...string) string {
				out, _ := u.command(args...).Output()
				return string(out)
			}
			said := ask("next")
			u.await("the plan to complete", func() bool {
				work := ""
				if m := command.FindStringSubmatch(said); m != nil {
					work = m[1]
				} else if m := prose.FindStringSubmatch(said); m != nil {
					work = "echo " + m[1] + " >> ../log; " + m[2]
				}
				hint := mark.FindStringSubmatch(said)
				if work == "" || hint == nil {
					said = ask("next")
					return u.read(planFile) == ""
				}
				if hint[2] == "done" && random.IntN(2) == 0 {
					u.exits(0, "mark", hint[1], "started")
				}
				shell := exec.Command("sh", "-c", work)
				shell.Dir = u.root
				if shell.Run() != nil {
					hint[2] = "failed"
				}
				said = u.exits(0, "mark", hint[1], hint[2])
				return false
			})
			u.exits(0, "wait")
			counts := map[string]int{}
			for line := range strings.FieldsSeq(u.read("../log")) {
				counts[line]++
			}
			if want := actions + strings.Count(text, "Rollback:"); len(counts) != want {
				t.Errorf("%d commands ran, want %d: %v", len(counts), want, counts)
			}
			for line, count := range counts {
				if count > 1 {
					t.Errorf("%s ran %d times in\n%s", line, count, text)
				}
			}
		})
	}
}
