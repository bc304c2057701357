package setup

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"planwatchd/internal/agent"
)

// unpack writes one folder of the fixture that release fc1dafe made.
func (h *home) unpack(folder string) {
	archive, err := txtar.ParseFile("testdata/fc1dafe.txtar")
	h.must(err)
	for _, f := range archive.Files {
		if name, found := strings.CutPrefix(f.Name, folder); found {
			h.write(name, strings.ReplaceAll(string(f.Data), "$HOME", h.Home))
		}
	}
}

func (h *home) inspect(a agent.Name) Hooks {
	h.t.Helper()
	hooks, err := Inspect(a, h.Options)
	h.must(err)
	return hooks
}

// program installs a script that prints its own name and its arguments.
func (h *home) program(name string) string {
	h.write(name, "#!/bin/sh\necho "+name+" \"$@\"\n")
	h.must(os.Chmod(h.path(name), 0o755))
	return h.path(name)
}

func TestAnOlderInstallationIsUpgradedAndRemoved(t *testing.T) {
	for _, upgrade := range []bool{true, false} {
		h := newHome(t)
		h.unpack("before/")
		original := h.snapshot()
		h.unpack("after/")
		for _, a := range []agent.Name{agent.Claude, agent.Codex, agent.Gemini, agent.Cursor} {
			if hooks := h.inspect(a); !hooks.Installed || !slices.Contains(hooks.Outdated, "stop") {
				t.Errorf("%s, as it was: %+v", a, hooks)
			}
			if upgrade {
				h.wantCompleteUpgrade(a)
			}
			h.remove(a)
		}
		h.wantSnapshot(original)
	}
}

func (h *home) wantCompleteUpgrade(a agent.Name) {
	h.t.Helper()
	h.install(a)
	if hooks := h.inspect(a); len(hooks.Outdated)+len(hooks.Missing) > 0 {
		h.t.Errorf("%s, upgraded: %+v", a, hooks)
	}
	j, err := newJob(a, h.Options)
	h.must(err)
	h.wantText(h.read(strings.TrimPrefix(j.skillPath(), h.Home)), skill)
	if n := strings.Count(h.read(j.settings.Dir+"/"+j.settings.HookFile), " hook "+string(a)); n != len(j.hooks) {
		h.t.Errorf("%s has %d handlers for %d hooks", a, n, len(j.hooks))
	}
}

func TestOnlyOurOwnMatcherIsUpgraded(t *testing.T) {
	const ours = `{"command": "planwatchd hook claude post-tool"}`
	tests := map[string][]string{
		`{"matcher": "Edit|Write|MultiEdit", "hooks": [` + ours + `]}`:     {"Edit|Write|MultiEdit|Bash"},
		`{"matcher": "Edit", "hooks": [` + ours + `]}`:                     {"Edit"},
		`{"matcher": "Edit|Write|MultiEdit", "hooks": [{}, ` + ours + `]}`: {"Edit|Write|MultiEdit", "Edit|Write|MultiEdit|Bash"},
	}
	for group, want := range tests {
		h := newHome(t)
		h.write(".claude/settings.json", `{"hooks": {"PostToolUse": [`+group+`]}}`)
		h.install(agent.Claude)
		_, doc, err := readSettings(h.path(".claude/settings.json"))
		h.must(err)
		var got []string
		for _, group := range doc.root().member("hooks").member("PostToolUse").children() {
			got = append(got, group.member("matcher").text())
		}
		if !slices.Equal(got, want) || strings.Count(doc.source, "hook claude post-tool") != 1 {
			t.Errorf("%s became %s", group, doc.source)
		}
	}
}

func TestCommandsOutliveTheBinary(t *testing.T) {
	h := newHome(t)
	h.Executable = h.program("1.0/planwatchd")
	shim := h.program("shims/planwatchd")
	h.install(agent.Gemini)
	var settings struct {
		Hooks      map[string][]struct{ Hooks []struct{ Command string } }
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	h.must(json.Unmarshal([]byte(h.read(".gemini/settings.json")), &settings))
	run := func(program string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Env = []string{"PATH=" + h.path("shims")}
		out, err := cmd.CombinedOutput()
		h.must(err)
		return string(out)
	}
	hook := settings.Hooks["AfterAgent"][0].Hooks[0].Command
	server := settings.MCPServers[serverName]

	for _, folder := range []string{"1.0", "shims"} {
		h.wantText(run("sh", "-c", hook), folder+"/planwatchd hook gemini stop\n")
		h.wantText(run(server.Command, server.Args...), folder+"/planwatchd mcp\n")
		h.must(os.RemoveAll(h.path("1.0")))
	}
	h.write("shims/planwatchd", "#!/bin/sh\necho no such version >&2\nexit 126\n")
	h.wantText(run("sh", "-c", hook), "")
	h.must(os.Remove(shim))
	h.wantText(run("sh", "-c", hook), "")
}

func TestSetupAfterAnUpgradeKeepsWhatCodexTrusts(t *testing.T) {
	h := newHome(t)
	h.install(agent.Codex)
	trusted := h.read(".codex/hooks.json")
	h.env["PATH"] = h.path("shims")
	shim := h.program("shims/planwatchd")
	h.Executable = h.program("1.1/planwatchd")
	h.install(agent.Codex)
	h.wantText(h.read(".codex/hooks.json"), trusted)
	h.wantText(h.inspect(agent.Codex).Fallback, shim)
}
