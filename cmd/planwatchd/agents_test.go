package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"planwatchd/internal/base/safefile"
)

func (u *user) hook(event string, fields ...string) string {
	u.Helper()
	input := fmt.Sprintf(`{"session_id": "s", "cwd": %q%s}`, u.root, strings.Join(append([]string{""}, fields...), ", "))
	stdout, stderr := u.feed(strings.NewReader(input), 0, "hook", "claude", event)
	limit := 2000
	if event == "session-start" {
		limit = 4000
	}
	if stderr != "" || stdout != "" && (!json.Valid([]byte(stdout)) || !utf8.ValidString(stdout) || len(stdout) >= limit) {
		u.Errorf("%s printed %d bytes:\n%s%s", event, len(stdout), stdout, stderr)
	}
	return stdout
}

func TestHooksExitZeroAndSayNothingOnBadInput(t *testing.T) {
	u := newUser(t)
	u.write(planFile, flat("T", "a"))
	for _, event := range []string{"session-start", "prompt", "post-tool", "stop", "session-end"} {
		for _, input := range []string{"", "{", "null", "[]", `{"cwd": 7}`, `{"cwd": "/no/such/folder"}`, "\xff\x00", strings.Repeat("[", 1<<20)} {
			if stdout, stderr := u.feed(strings.NewReader(input), 0, "hook", "claude", event); stdout+stderr != "" {
				t.Errorf("%s on %.20q printed %s%s", event, input, stdout, stderr)
			}
		}
	}
	for _, args := range [][]string{{"hook"}, {"hook", "--nope"}, {"hook", "clippy", "stop"}, {"hook", "claude", "nope", "-x"}, {"-C", ".", "hook", "--nope", "claude", "stop"}} {
		if stdout, stderr := u.feed(strings.NewReader("{}"), 0, args...); stdout+stderr != "" {
			t.Errorf("%v printed %s%s", args, stdout, stderr)
		}
	}
	u.feed(strings.NewReader(`{"prompt": "`+strings.Repeat("x", 40<<20)+`"}`), 0, "hook", "claude", "prompt")

	never, open, err := os.Pipe()
	u.must(err)
	defer open.Close()
	u.feed(never, 0, "hook", "claude", "stop")
}

func TestHooksAnswerTheSameWithTheDaemonUpDownOrFrozen(t *testing.T) {
	u := newUser(t)
	u.write(planFile, flat("T", "a"))
	answers := func() string { return u.hook("session-start") + u.exits(0, "status", "--json") + u.exits(0, "next") }
	down := answers()
	daemon := u.serve()
	up := answers()
	lock, err := safefile.LockDir(t.Context(), u.root) // as if it froze in the middle of a visit
	u.must(err)
	defer lock.Unlock()
	u.must(daemon.Process.Signal(syscall.SIGSTOP))
	if frozen := answers(); !strings.Contains(down, "resuming") || up != down || frozen != down {
		t.Errorf("down: %s\nup: %s\nfrozen: %s", down, up, frozen)
	}
	_, stderr := u.feed(nil, 1, "enqueue", "--yes")
	u.contains(stderr, "does not answer")
}

func TestHookOutputStaysShortAndValid(t *testing.T) {
	u := newUser(t)
	u.configure(quickConfig + "gate: true\n")
	label := strings.Repeat(`漢字 "\ é`, 30) + "\xff\x1b"
	for i := range 20 {
		u.write(fmt.Sprintf("plans/%d-%s.md", i, strings.Repeat("名", 60)), stepList(fmt.Sprint("P", i), 500, "[!] step %d: "+label+"\n  Notes: "+label+"\n"))
	}
	u.contains(u.hook("session-start"), "resuming from", "0/500 steps")
	u.write("plans/mine.md", stepList("M", 500, "[ ] step %d: "+label+"\n"))
	u.contains(u.hook("post-tool", `"tool_input": {"file_path": "plans/mine.md"}`), "and 470 more")
	u.contains(u.hook("prompt"), "Next: 1 ")
	u.contains(u.hook("stop"), "is unfinished")
	u.write(planFile, "- AND: r\n"+strings.Repeat("  - ACTION: a ["+strings.Repeat("漢", 90)+"]\n", 60))
	u.contains(u.hook("post-tool", `"tool_input": {"file_path": "`+planFile+`"}`), "line 2: unknown node status")
}

func TestAHookLeavesNoChildBehind(t *testing.T) {
	needs(t, "git")
	u := newUser(t)
	u.write(planFile, flat("T", "a"))
	u.must(exec.Command("git", "init", "-q", u.root).Run())
	u.write("../bin/git", "#!/bin/sh\nsleep 600 &\necho $! >> ../pids\nwait\n")
	u.must(os.Chmod(u.home+"/bin/git", 0o700))
	u.env = append(u.env, "PATH="+u.home+"/bin:"+os.Getenv("PATH"))
	u.contains(u.hook("session-start"), "resuming", "Git did not answer")
	pids := strings.Fields(u.read("../pids"))
	u.await("the end of the hung git", func() bool { return len(pids) > 0 && !slices.ContainsFunc(pids, alive) })
}

func (u *user) mcp() *mcp.ClientSession {
	u.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(u.Context(), &mcp.CommandTransport{Command: u.command("mcp")}, nil)
	u.must(err)
	u.Cleanup(func() { session.Close() })
	return session
}

func TestMCPToolsAreFewTypedAndApproveNothing(t *testing.T) {
	u := newUser(t)
	session := u.mcp()
	list, err := session.ListTools(t.Context(), nil)
	u.must(err)
	var names, readOnly []string
	for _, tool := range list.Tools {
		names = append(names, tool.Name)
		if tool.Annotations.ReadOnlyHint {
			readOnly = append(readOnly, tool.Name)
		}
	}
	if got := fmt.Sprint(names, readOnly); got != "[cancel check diff enqueue finish history list logs mark next queue recover report retry status timeline] [check diff history list logs next queue report status timeline]" {
		t.Errorf("tools: %s", got)
	}
	schemas, err := json.Marshal(list.Tools)
	u.must(err)
	if len(schemas) > 6000 || strings.Contains(string(schemas), `"env"`) { // 2,000 tokens at three bytes each
		t.Errorf("%d bytes of tools: %s", len(schemas), schemas)
	}
	u.contains(string(schemas), `"required":["id","outcome"]`, `"enum":["started","done",`)

	u.write(planFile, flat("T", "`touch ran`"))
	u.serve()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "enqueue"})
	u.must(err)
	if text := result.Content[0].(*mcp.TextContent).Text; !result.IsError || !strings.Contains(text, "not_approved") {
		t.Errorf("enqueue gave %s", text)
	}
}

func TestOneScenarioGivesEqualResultsThroughCLISocketAndMCP(t *testing.T) {
	u := newUser(t)
	u.configure("quiet: 1h\nsettle: 1h\nnotify: false\n")
	u.serve()
	session := u.mcp()
	surfaces := map[string]func(op string, args []string, fields string) string{
		"cli": func(op string, args []string, _ string) string {
			out, _ := u.command(append([]string{op, "--json"}, args...)...).Output()
			return string(out)
		},
		"socket": func(op string, _ []string, fields string) string {
			_, answer := u.post(op, u.request(fields))
			return answer
		},
		"mcp": func(op string, _ []string, fields string) string {
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: op, Arguments: json.RawMessage(u.request(fields))})
			u.must(err)
			return result.Content[0].(*mcp.TextContent).Text
		},
	}
	results := map[string][]string{}
	archiveDate := regexp.MustCompile(`history/\d{4}-\d\d-\d\d`) // midnight may pass between two surfaces
	for name, call := range surfaces {
		u.must(os.RemoveAll(u.path(".claude")))
		u.write(planFile, "- AND: r\n  - OR: o\n    - ACTION: a (score: 0.9)\n      - Rollback: `undo`\n    - ACTION: b (score: 0.1)\n  - ACTION: c\n")
		for _, line := range []string{
			"check", "list", "next", "mark 1.1.1 failed", "next", "mark 1.1.1 rolled-back", "mark 7 done", "mark 1.1.2 done",
			"mark 1.2 failed", "status", "recover", "retry", "queue", "logs", "retry 7", "retry 1.1.1",
			"mark 1.1.2 rolled-back", "mark 1.1.1 done", "mark 1.2 done", "status",
		} {
			words, fields := strings.Fields(line), ""
			if len(words) > 1 {
				fields = fmt.Sprintf(`, "id": %q`, words[1])
			}
			if len(words) > 2 {
				fields += fmt.Sprintf(`, "outcome": %q`, words[2])
			}
			results[name] = append(results[name], archiveDate.ReplaceAllString(call(words[0], words[1:], fields), "history/DATE"))
		}
	}
	u.contains(strings.Join(results["mcp"], ""), `"need":"cleanup"`, `"code":"not_found"`, `"summary":"✗`, `"archived":"`+u.root)
	if !reflect.DeepEqual(results["cli"], results["socket"]) || !reflect.DeepEqual(results["cli"], results["mcp"]) {
		t.Errorf("the surfaces differ:\n%s\n\n%s\n\n%s", results["cli"], results["socket"], results["mcp"])
	}
}

func fenced(t *testing.T, path, language string) (blocks []string) {
	t.Helper()
	f, err := os.Open("../../" + path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	data, _ := io.ReadAll(f)
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(string(data), -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no %s block", path, language)
	}
	return blocks
}

func TestTheDocumentedPlansAreValidAndCanonical(t *testing.T) {
	u := newUser(t)
	example, err := os.ReadFile("../../examples/slug-library.md")
	u.must(err)
	for _, src := range slices.Concat(fenced(t, "internal/hooks/setup/SKILL.md", "markdown"), fenced(t, "docs/formats.md", "markdown"), fenced(t, "README.md", "markdown"), []string{string(example)}) {
		u.write("example.md", src)
		u.contains(u.exits(0, "check", "example.md")+u.exits(0, "fmt", "--check", "example.md"), "example.md: ok")
	}
}

func TestTheDocumentedCurlExamplesWork(t *testing.T) {
	needs(t, "curl")
	u := newUser(t)
	u.write(planFile, flat("T", "first", "`echo second`"))
	u.serve()
	cmd := exec.Command("sh", "-e", "-c", strings.Join(fenced(t, "docs/api.md", "sh"), ""))
	cmd.Dir, cmd.Env = u.root, u.env
	out, err := cmd.CombinedOutput()
	if err != nil || strings.Contains(string(out), `"error"`) {
		t.Errorf("%v:\n%s", err, out)
	}
	u.contains(string(out), `"version":`, `"nodes":`, `"state":"queued"`, `"output":"▶`)
}
