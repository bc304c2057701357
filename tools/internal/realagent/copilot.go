package realagent

import (
	"planwatchd/internal/agent"
	"planwatchd/tools/internal/mockmodel"
)

func copilot() Driver {
	return Driver{
		Name:    agent.Copilot,
		Package: "@github/copilot",
		Version: "1.0.102",
		program: "@github/copilot-linux-*/copilot",
		env: []string{
			"COPILOT_PROVIDER_BASE_URL=$URL/v1", "COPILOT_PROVIDER_API_KEY=$KEY", "COPILOT_MODEL=mock",
			"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false",
		},
		files:    map[string]string{".copilot/config.json": `{"trustedFolders": ["$PROJECT"]}`},
		flags:    []string{"--allow-all-tools"},
		headless: []string{"-p"},
		ready:    "commands",
		Clear:    "/clear",
		Compact:  "/compact",
		OtherTool: File{
			".copilot/hooks/other.json",
			`{"version": 1, "hooks": {"SessionStart": [{"type": "command", "bash": "touch ~/other-hook-ran"}]}}`,
		},
		Tools: Tools{
			Shell: shellTool("bash"),
			Edit: func(path, before, after string) mockmodel.Call {
				return call("edit", Arguments{"path": path, "old_str": before, "new_str": after})
			},
			MCP: mcpTools("planwatchd-"),
			Subagent: func(prompt string) mockmodel.Call {
				return call("task", Arguments{
					"agent_type": "general-purpose", "name": "help", "description": "Help", "prompt": prompt,
				})
			},
		},
	}
}
