package setup

import (
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/agent"
	"planwatchd/internal/base/fault"
)

func TestHooksAreTrustedOnlyAsCodexRecordedThem(t *testing.T) {
	const hooks = `{"hooks": {
		"PostToolUse": [{"matcher": "a|b", "hooks": [{"type": "command", "command": "planwatchd hook codex post-tool",
			"timeout": 7, "statusMessage": "<é>", "additionalContextLimit": 99}]}],
		"Stop": [{"hooks": [{"type": "command", "command": "x"}, {"type": "command", "command": "planwatchd hook codex stop"}]}]}}`
	// Codex 0.177.3 gave these hashes.
	const config = `
[hooks.state."FILE:post_tool_use:0:0"]
trusted_hash = "sha256:41de8a88658e5cfbf94f2b1074cba85b1772704d65c6c7942db3dfad7557893f"
[hooks.state."FILE:stop:0:1"]
trusted_hash = "sha256:9eb69374b9963950aff2f7cc0dfafba8494ab277b4486ee61e5bd8b1e247743c"
`
	tests := []struct {
		name, hooks, config string
		untrusted           []string
	}{
		{"as recorded", hooks, config, nil},
		{"no record", hooks, "", []string{"stop", "post-tool"}},
		{"changed since", strings.Replace(hooks, "a|b", "a", 1), config, []string{"post-tool"}},
		{"moved since", strings.Replace(hooks, `"Stop": [`, `"Stop": [{}, `, 1), config, []string{"stop"}},
		{"turned off", hooks, config + "enabled = false\n", []string{"stop"}},
	}
	for _, tt := range tests {
		h := newHome(t)
		h.write(".codex/hooks.json", tt.hooks)
		h.write(".codex/config.toml", strings.ReplaceAll(tt.config, "FILE", h.path(".codex/hooks.json")))
		if got := h.inspect(agent.Codex).Untrusted; !slices.Equal(got, tt.untrusted) {
			t.Errorf("%s: got %v, want %v", tt.name, got, tt.untrusted)
		}
	}
}

func TestUnreadableTrustIsAnError(t *testing.T) {
	h := newHome(t)
	h.write(".codex/config.toml", "[hooks")
	if _, err := Inspect(agent.Codex, h.Options); !fault.Is(err, fault.BadConfig) {
		t.Errorf("got %v", err)
	}
}
