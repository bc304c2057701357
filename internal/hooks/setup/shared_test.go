package setup

import (
	"strings"
	"testing"

	"planwatchd/internal/agent"
	"planwatchd/internal/base/safefile"
)

func TestTheLastAgentTakesTheSharedSkill(t *testing.T) {
	sharers := []agent.Name{agent.Codex, agent.Copilot, agent.OpenCode}
	for first := range sharers {
		h := newHome(t)
		before := h.snapshot()
		for _, a := range sharers {
			h.install(a)
		}
		for i := range sharers {
			h.wantText(h.read(".agents/skills/planwatchd/SKILL.md"), skill)
			h.remove(sharers[(first+i)%len(sharers)])
		}
		h.wantSnapshot(before)
	}
}

func TestAnotherAgentsOlderSkillIsNotTakenForAnEdit(t *testing.T) {
	h := newHome(t)
	h.unpack("after/")
	h.install(agent.Copilot)
	h.wantText(h.read(".agents/skills/planwatchd/SKILL.md"), skill)
}

func TestOpenCodeKeepsItsCommentedConfig(t *testing.T) {
	h := newHome(t)
	h.env["XDG_CONFIG_HOME"] = h.path("xdg")
	h.write("xdg/opencode/opencode.jsonc", "{\n  // mine\n  \"mcp\": {\"theirs\": {\"command\": [\"x\"]}},\n}\n")
	h.roundTrip(agent.OpenCode)
	h.install(agent.OpenCode)
	if safefile.Exists(h.path("xdg/opencode/opencode.json")) || !strings.Contains(h.read("xdg/opencode/opencode.jsonc"), `"mcp"]`) {
		t.Error("the server is not in the file that was there")
	}
	h.write("xdg/opencode/opencode.json", "{}")
	if again := h.install(agent.OpenCode); len(again.Changes) > 0 {
		t.Errorf("the server was listed twice: %+v", again.Changes)
	}
}

func TestPluginIsUpgradedUnlessEdited(t *testing.T) {
	const name = ".config/opencode/plugins/planwatchd.js"
	const older = pluginProgram + `"/opt/planwatchd"`
	h := newHome(t)
	h.write(name, older)
	h.write(".config/opencode/"+receiptName, `{"version": 1, "plugin_sum": "`+sum(older)+`"}`)
	if hooks := h.inspect(agent.OpenCode); len(hooks.Outdated) == 0 {
		t.Errorf("got %+v", hooks)
	}
	h.install(agent.OpenCode)
	h.wantText(h.read(name), pluginFor(h.Executable))

	h.write(name, "mine")
	h.wantNote(h.install(agent.OpenCode), "has been edited")
	h.wantNote(h.remove(agent.OpenCode), "has been edited")
	h.wantText(h.read(name), "mine")
}
