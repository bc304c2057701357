package setup

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/agent"
	"planwatchd/internal/base/fault"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// home is a user's home folder, with paths relative to it.
type home struct {
	t *testing.T
	Options
	env map[string]string
}

func newHome(t *testing.T) *home {
	h := &home{t: t, env: map[string]string{}}
	h.Options = Options{Home: t.TempDir(), Executable: "/opt/planwatchd", Getenv: func(name string) string { return h.env[name] }}
	return h
}

func (h *home) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *home) path(name string) string { return filepath.Join(h.Home, name) }

func (h *home) write(name, content string) {
	h.t.Helper()
	h.must(os.MkdirAll(filepath.Dir(h.path(name)), 0o755))
	h.must(os.WriteFile(h.path(name), []byte(content), 0o640))
}

func (h *home) read(name string) string {
	h.t.Helper()
	data, err := os.ReadFile(h.path(name))
	h.must(err)
	return string(data)
}

func (h *home) install(a agent.Name) Result {
	h.t.Helper()
	r, err := Install(h.t.Context(), a, h.Options)
	h.must(err)
	return r
}

func (h *home) remove(a agent.Name) Result {
	h.t.Helper()
	r, err := Remove(h.t.Context(), a, h.Options)
	h.must(err)
	return r
}

// snapshot maps every path to its mode and content.
func (h *home) snapshot() map[string]string {
	h.t.Helper()
	tree := map[string]string{}
	h.must(filepath.Walk(h.Home, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			data, _ := os.ReadFile(path) // a folder has none
			tree[path] = fmt.Sprintf("%v %s", info.Mode(), data)
		}
		return err
	}))
	return tree
}

func (h *home) wantSnapshot(want map[string]string) {
	h.t.Helper()
	if got := h.snapshot(); !maps.Equal(got, want) {
		h.t.Errorf("got  %q\nwant %q", got, want)
	}
}

func (h *home) wantText(got, want string) {
	h.t.Helper()
	if got != want {
		h.t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func (h *home) wantNote(r Result, part string) {
	h.t.Helper()
	if !strings.Contains(strings.Join(r.Notes, "\n"), part) {
		h.t.Errorf("no note with %q in %q", part, r.Notes)
	}
}

// roundTrip checks that a second install changes nothing, and that a removal
// leaves no trace, even after the binary has moved.
func (h *home) roundTrip(a agent.Name) {
	h.t.Helper()
	before := h.snapshot()
	h.install(a)
	installed := h.snapshot()
	if again := h.install(a); len(again.Changes) > 0 {
		h.t.Errorf("the second install changed %+v", again.Changes)
	}
	h.wantSnapshot(installed)

	h.Executable = "/it's moved/pw"
	h.install(a)
	if hooks, err := Inspect(a, h.Options); err != nil || !hooks.Installed || hooks.Executable != h.Executable {
		h.t.Errorf("after the move: %+v, %v", hooks, err)
	}
	h.Executable = "/moved/again/planwatchd"
	h.remove(a)
	h.wantSnapshot(before)
}

func TestFirstInstall(t *testing.T) {
	for _, a := range agent.Names() {
		t.Run(string(a), func(t *testing.T) {
			h := newHome(t)
			h.env["PLANWATCHD_HOME"] = "/my state"
			r := h.install(a)
			var got strings.Builder
			for _, c := range r.Changes {
				fmt.Fprintf(&got, "== %s\n%s\n", c.Path, strings.TrimSpace(c.Diff))
			}
			fmt.Fprintf(&got, "== notes\n%s", strings.Join(append(r.Notes, ""), "\n"))
			golden := filepath.Join("testdata", string(a)+".txt")
			if *update {
				h.must(os.WriteFile(golden, []byte(strings.ReplaceAll(got.String(), h.Home, "~")), 0o644))
			}
			want, err := os.ReadFile(golden)
			h.must(err)
			h.wantText(strings.ReplaceAll(got.String(), h.Home, "~"), string(want))
		})
	}
}

func TestRoundTripInAnEmptyHome(t *testing.T) {
	for _, a := range agent.Names() {
		newHome(t).roundTrip(a)
	}
}

func FuzzRoundTrip(f *testing.F) {
	for _, settings := range []string{
		"", " \n", "{}", "{ }\n", "{\n}\n", "\ufeff", "\ufeff{\r\n\t\"a\": 1\r\n}\r\n",
		`{"a":1}`, `{ "a" : [1 , 2] , "version": 1 }`, "{\n    \"a\": 1,\n}", "{\"a\": 1 // why  \n}",
		"// top\n{ // open\n  /* only comments */\n} // end\n",
		`{"hooks": {}, "mcpServers": { }}`, `{"hooks": {"Stop": [], "stop": [ ], "AfterAgent": [/**/]}}`,
		`{"hooks": {"Stop": [{"hooks": []}, 7, {"hooks": [{"command": "other hook claude stop"}]}]}}`,
		`{"hooks": {"a": 1}, "hooks": {"stop": [{"command": "x"},]}}`,
		`{"mcpServers": {"planwatchd": {"command": "wrapper"}}}`, "{\"caf\xe9\": \"\\u00e9<\"}",
	} {
		for i := range agent.Names() {
			f.Add(settings, uint8(i))
		}
	}
	f.Fuzz(func(t *testing.T, settings string, which uint8) {
		a, h := agent.Names()[int(which)%len(agent.Names())], newHome(t)
		p, _ := agent.Find(a)
		for _, name := range p.Settings.Files() {
			h.write(filepath.Join(p.Settings.Dir, name), settings)
		}
		before := h.snapshot()
		if _, err := Install(t.Context(), a, h.Options); err == nil {
			h.remove(a)
			h.wantSnapshot(before)
			h.roundTrip(a)
		}
		h.wantSnapshot(before)
	})
}

func TestInstallFollowsTheFilesStyle(t *testing.T) {
	h := newHome(t)
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	h.write(".cursor/mcp.json", crlf(`{
	"mcpServers": {
		"other": {"command": "x"} // mine
	},
	"z": 1
}`))
	h.install(agent.Cursor)
	h.wantText(h.read(".cursor/mcp.json"), crlf(`{
	"mcpServers": {
		"other": {"command": "x"}, // mine
		"planwatchd": {
			"type": "stdio",
			"command": "/bin/sh",
			"args": ["-c", "[ -x \"$0\" ] && exec \"$0\" \"$@\"; exec planwatchd \"$@\"", "/opt/planwatchd", "mcp"]
		}
	},
	"z": 1
}`))
}

func TestRemoveKeepsWhatIsNotOurs(t *testing.T) {
	const ours = `{"command": "planwatchd hook claude stop"}`
	tests := []struct{ handlers, want string }{
		{"\n " + ours + ",\n 1\n", "\n 1\n"},
		{"1, " + ours + ", 2, " + ours, "1, 2"},
		{"1, " + ours + ",", "1,"},
		{"1, // mine\n " + ours, "1 // mine\n "},
		{ours + " /* mine */", " /* mine */"},
		{`{"command": "\"/a b/planwatchd-dev\" hook claude stop"},1`, "1"},
		{`{"command": "planwatchd hook claude stop || true"}`, `{"command": "planwatchd hook claude stop || true"}`},
		{`{"command": "a; /b/planwatchd hook claude stop"}`, `{"command": "a; /b/planwatchd hook claude stop"}`},
	}
	for _, tt := range tests {
		const settings = `{"hooks": {"Stop": [{"hooks": [%s]}]}}`
		h := newHome(t)
		h.write(".claude/settings.json", fmt.Sprintf(settings, tt.handlers))
		h.remove(agent.Claude)
		h.wantText(h.read(".claude/settings.json"), fmt.Sprintf(settings, tt.want))
	}
}

func TestRemoveKeepsLaterSettings(t *testing.T) {
	h := newHome(t)
	h.install(agent.Claude)
	h.write(".claude/settings.json", strings.Replace(h.read(".claude/settings.json"), "{\n", "{\n  \"model\": \"x\",\n", 1))
	h.remove(agent.Claude)
	h.wantText(h.read(".claude/settings.json"), "{\n  \"model\": \"x\"\n}\n")
}

func TestReinstallUpdatesInPlace(t *testing.T) {
	h := newHome(t)
	h.install(agent.Gemini)
	tuned := strings.ReplaceAll(h.read(".gemini/settings.json"), "10000", "42")
	h.write(".gemini/settings.json", tuned)

	h.env["XDG_STATE_HOME"] = "/state"
	h.install(agent.Gemini)
	clear(h.env)
	h.Executable = "/new/planwatchd"
	h.install(agent.Gemini)
	h.wantText(h.read(".gemini/settings.json"), strings.ReplaceAll(tuned, "/opt/", "/new/"))
}

func TestBadFileIsRefusedBeforeAnyWrite(t *testing.T) {
	for content, want := range map[string]string{
		"{\n\"a\": 1\n\"b\": 2}": "mcp.json: line 3, column 1",
		"\n[]":                   "line 2: the whole file must be an object",
		"{\n\"mcpServers\": []}": `line 2: "mcpServers" must be an object`,
		"{}\x00":                 "not UTF-8",
	} {
		h := newHome(t)
		h.write(".cursor/mcp.json", content)
		before := h.snapshot()
		_, err := Install(t.Context(), agent.Cursor, h.Options)
		if !fault.Is(err, fault.BadConfig) || !strings.Contains(err.Error(), want) || fault.From(err).Hint.String() == "" {
			t.Errorf("%q: got %#v, want %q", content, err, want)
		}
		h.wantSnapshot(before)
	}
}

func TestRefusals(t *testing.T) {
	h := newHome(t)
	h.write(".codex/"+receiptName, `{"version": 2}`)
	h.must(os.Mkdir(h.path(".claude"), 0o755))
	h.must(os.Symlink("nowhere", h.path(".claude/settings.json")))
	before := h.snapshot()
	for a, want := range map[agent.Name]fault.Code{"vim": fault.Usage, agent.Codex: fault.BadState, agent.Claude: fault.BadConfig} {
		if _, err := Install(t.Context(), a, h.Options); !fault.Is(err, want) {
			t.Errorf("%s: got %v, want %s", a, err, want)
		}
	}
	h.Executable = "/tmp/go-build1/b001/exe/planwatchd"
	if _, err := Install(t.Context(), agent.Gemini, h.Options); !fault.Is(err, fault.Unsupported) {
		t.Errorf("go run: got %v", err)
	}
	h.wantSnapshot(before)
}

func TestSymlinkedSettings(t *testing.T) {
	h := newHome(t)
	h.write("dotfiles/claude.json", "{}\n")
	h.must(os.Mkdir(h.path(".claude"), 0o755))
	h.must(os.Symlink("../dotfiles/claude.json", h.path(".claude/settings.json")))
	h.roundTrip(agent.Claude)
	h.install(agent.Claude)
	if !strings.Contains(h.read("dotfiles/claude.json"), "hook claude stop") {
		t.Error("the link's target has no hooks")
	}
}

func TestMovedSettingsFolders(t *testing.T) {
	for _, c := range []struct {
		name     agent.Name
		variable string
		files    []string
	}{
		{agent.Claude, "CLAUDE_CONFIG_DIR", []string{"settings.json", "skills/planwatchd/SKILL.md"}},
		{agent.Codex, "CODEX_HOME", []string{"hooks.json"}},
		{agent.Gemini, "GEMINI_CLI_HOME", []string{".gemini/settings.json", ".gemini/skills/planwatchd/SKILL.md"}},
		{agent.Copilot, "COPILOT_HOME", []string{"hooks/planwatchd.json", "mcp-config.json"}},
		{agent.OpenCode, "XDG_CONFIG_HOME", []string{"opencode/plugins/planwatchd.js", "opencode/opencode.json"}},
	} {
		t.Run(c.variable, func(t *testing.T) {
			h := newHome(t)
			h.env[c.variable] = h.path("a/moved")
			h.roundTrip(c.name)
			h.install(c.name)
			for _, name := range c.files {
				h.read("a/moved/" + name)
			}
			if hooks := h.inspect(c.name); !hooks.Installed {
				t.Errorf("in the moved folder: got %+v", hooks)
			}
			delete(h.env, c.variable)
			if hooks := h.inspect(c.name); hooks.Present {
				t.Errorf("in the usual folder: got %+v", hooks)
			}
		})
	}
}

func TestSkillIsUpgradedUnlessEdited(t *testing.T) {
	const name = ".claude/skills/planwatchd/SKILL.md"
	h := newHome(t)
	h.write(name, "older")
	h.write(".claude/"+receiptName, `{"version": 1, "skill_sum": "`+sum("older")+`"}`)
	h.install(agent.Claude)
	h.wantText(h.read(name), skill)

	h.write(name, "mine")
	h.wantNote(h.install(agent.Claude), "has been edited")
	h.wantNote(h.remove(agent.Claude), "has been edited")
	h.wantText(h.read(name), "mine")
}

func TestInspect(t *testing.T) {
	h := newHome(t)
	if got, err := Inspect(agent.Codex, h.Options); err != nil || got.Present || got.Installed || len(got.Missing) != 6 {
		t.Errorf("no agent: got %+v, %v", got, err)
	}
	h.write(".codex/hooks.json", `{"hooks": {"Stop": [{"hooks": [{"command": "/old/planwatchd hook codex stop"}]}]}}`)
	got, err := Inspect(agent.Codex, h.Options)
	if err != nil || !got.Present || got.Installed || got.Executable != "/old/planwatchd" ||
		!slices.Equal(got.Missing, []string{"session-start", "session-end", "prompt", "post-tool", "subagent-start"}) {
		t.Errorf("one hook: got %+v, %v", got, err)
	}
}

func TestDisabledHooksAreNoted(t *testing.T) {
	h := newHome(t)
	h.write(".claude/settings.json", `{"disableAllHooks": true}`)
	h.wantNote(h.install(agent.Claude), "disableAllHooks")
}

func TestShellRunsTheHookCommand(t *testing.T) {
	const program = `a b/it's "$HOME" \ *;/planwatchd`
	h := newHome(t)
	h.write(program, "#!/bin/sh\necho \"$@\"\n")
	h.Executable = h.path(program)
	h.must(os.Chmod(h.Executable, 0o755))
	h.install(agent.Cursor)

	var settings struct {
		Hooks map[string][]struct{ Command string }
	}
	h.must(json.Unmarshal([]byte(h.read(".cursor/hooks.json")), &settings))
	out, err := exec.CommandContext(t.Context(), "sh", "-c", settings.Hooks["stop"][0].Command).Output()
	h.must(err)
	h.wantText(string(out), "hook cursor stop\n")
}
