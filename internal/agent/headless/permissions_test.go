package headless

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"planwatchd/internal/agent"
)

func wide(name agent.Name, args ...string) Program {
	p := FromPreset(name, nil, args)
	p.Wide = true
	return p
}

func launchText(p Program, r Request) string {
	r.Scratch = "/scratch"
	r.SettingsDir = "/own"
	r.Writable = []string{"/cache"}
	r.Checks = []string{"make test"}
	return fmt.Sprint(p.Launch(r))
}

// widening has, for each preset, the words that allow any command.
var widening = map[agent.Name]string{
	agent.Claude: "--allowedTools=Bash ", agent.Gemini: "allowRedirection", agent.Copilot: "--allow-tool=shell ",
	agent.OpenCode: `"external_directory":"allow"`,
}

func TestOnlyAWideProgramMayRunAnyCommand(t *testing.T) {
	for name, words := range widening {
		narrow := launchText(FromPreset(name, nil, nil), Request{})
		mayCheck := len(FromPreset(name, nil, nil).Unrunnable([]string{"make test"})) == 0
		if strings.Contains(narrow, words) || strings.Contains(narrow, "make test") != mayCheck {
			t.Errorf("narrow %s: %s", name, narrow)
		}
		if got := launchText(wide(name), Request{}); !strings.Contains(got, words) {
			t.Errorf("wide %s: %s", name, got)
		}
	}
	if got := launchText(wide(agent.Claude), Request{}); !strings.Contains(got, `"failIfUnavailable":true`) {
		t.Errorf("claude may go on without its sandbox: %s", got)
	}
	if FromPreset(agent.Claude, nil, []string{"--settings=mine.json"}).Sandbox() != agent.NoSandbox {
		t.Error("claude is given a sandbox by a flag that the user has taken")
	}
}

func TestAReadOnlyTurnGetsNothingOfAWideOne(t *testing.T) {
	for _, name := range Presets() {
		bypass := FromPreset(name, nil, nil).preset().BypassFlags
		got := launchText(wide(name, bypass...), Request{ReadOnly: true, Network: true})
		if want := launchText(FromPreset(name, nil, nil), Request{ReadOnly: true}); got != want ||
			strings.Contains(got, "make test") || strings.Contains(got, "/cache") {
			t.Errorf("%s got %s\nwant %s", name, got, want)
		}
	}
}

func TestTheNetworkIsOpenedOnlyOnRequest(t *testing.T) {
	for _, c := range []struct {
		p     Program
		words string
	}{
		{wide(agent.Claude), `"allowedDomains":["*"]`},
		{FromPreset(agent.Codex, nil, nil), "/own/scratch.config.toml:sandbox_workspace_write.network_access=true"},
		{FromPreset(agent.Codex, nil, []string{"-p", "mine"}), "-c sandbox_workspace_write.network_access=true"},
	} {
		for _, network := range []bool{false, true} {
			if got := launchText(c.p, Request{Network: network}); strings.Contains(got, c.words) != network {
				t.Errorf("with %t: %s", network, got)
			}
		}
	}
}

func TestAPromptAttachesNothing(t *testing.T) {
	const prompt = "@a near @/etc/b, by me@example.com"
	for name, want := range map[agent.Name]string{
		agent.Claude: `\@a near \@/etc/b, by me@example.com`, agent.Gemini: `\@a near \@/etc/b, by me\@example.com`,
		agent.Codex: prompt,
	} {
		p := FromPreset(name, nil, nil)
		if got := p.AsText(prompt); !strings.HasSuffix(got, want) || p.AsText("plain") != "plain" {
			t.Errorf("%s gets %q", name, got)
		}
	}
}

func TestWhatASandboxSaysIsHeard(t *testing.T) {
	codex := func(status, rest string) string {
		return `{"type":"item.completed","item":{"type":"command_execution","command":"c","status":"` + status + `",` + rest + "}}\n"
	}
	claude := func(output string) string {
		return `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"Bash"}]}}
{"type":"user","message":{"content":[{"tool_use_id":"1","is_error":true,"content":"` + output + `"}]}}` + "\n"
	}
	broken := codex("failed", `"exit_code":1,"aggregated_output":"bwrap: No permissions"`)
	for _, c := range []struct {
		p            Program
		events, want string
	}{
		{wide(agent.Codex), broken, "trouble"},
		{wide(agent.Codex), codex("completed", `"exit_code":0`) + broken, ""}, // the project's own use of bwrap
		{wide(agent.Codex), codex("failed", `"exit_code":null`), "denied"},
		{wide(agent.Codex), codex("failed", `"exit_code":1`), ""},
		{wide(agent.Claude), claude("x: Read-only file system"), "denied"},
		{wide(agent.Claude), claude(`Exit code 1\nbwrap: setting up uid map`), "trouble"},
		{wide(agent.Claude), claude("FAIL"), ""},
		{wide(agent.Claude), `{"type":"result","startup_failure_reason":"sandbox_required_unavailable"}`, "trouble"},
	} {
		r := c.p.NewReader(hideSecret)
		r.Stdout([]byte(c.events), noon)
		var got string
		if turn := r.Turn(Exit{TimedOut: true}, noon); turn.Ending == Trouble && strings.Contains(turn.Fix, "bubblewrap") {
			got = "trouble"
		} else if len(turn.Denied) > 0 && strings.Contains(turn.Allow, "`writable`") {
			got = "denied"
		}
		if got != c.want {
			t.Errorf("%s gave %q, want %q", c.events, got, c.want)
		}
	}
}

func TestOpenCodeIsStoppedAtItsBudget(t *testing.T) {
	r := FromPreset(agent.OpenCode, nil, nil).NewReader(hideSecret)
	r.StopAt(1)
	for _, want := range []bool{false, true} {
		r.Stdout([]byte(`{"type":"step_finish","part":{"reason":"tool-calls","cost":0.75}}`+"\n"), noon)
		if r.ShouldStop() != want {
			t.Fatalf("stopping is not %t", want)
		}
	}
	if turn := r.Turn(Exit{TimedOut: true}, noon); turn.Ending != OverBudget || turn.Spend.USD != 1.5 {
		t.Errorf("got %+v", turn)
	}
}

func TestATurnThatRanNothingBearsOutADoubtOfItsSandbox(t *testing.T) {
	const ran = `{"type":"item.completed","item":{"type":"command_execution","status":"completed"}}` + "\n"
	says := func(words string) string {
		return `{"type":"item.completed","item":{"type":"agent_message","text":"` + words + `"}}` + "\n" + `{"type":"turn.completed"}`
	}
	for events, want := range map[string]Ending{
		says("RESULT: failed: no"): Trouble, says("RESULT: done"): Answered, ran + says("RESULT: failed: no"): Answered,
	} {
		r := FromPreset(agent.Codex, nil, nil).NewReader(hideSecret)
		r.DoubtSandbox(errors.New("no namespaces"))
		r.Stdout([]byte(events), noon)
		if turn := r.Turn(Exit{}, noon); turn.Ending != want {
			t.Errorf("%s gave %+v", events, turn)
		}
	}
}
