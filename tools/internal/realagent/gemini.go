package realagent

import (
	"planwatchd/internal/agent"
	"planwatchd/tools/internal/mockmodel"
)

const geminiSettings = `"security": {"auth": {"selectedType": "gemini-api-key"}},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false}`

func gemini() Driver {
	return Driver{
		Name:    agent.Gemini,
		Package: "@google/gemini-cli",
		Version: "0.72.0",
		program: ".bin/gemini",
		env:     []string{"GOOGLE_GEMINI_BASE_URL=$URL", "GEMINI_API_KEY=$KEY"},
		files: map[string]string{
			".gemini/settings.json":       "{\n  " + geminiSettings + "\n}\n",
			".gemini/trustedFolders.json": `{"$PROJECT": "TRUST_FOLDER"}`,
		},
		flags:     []string{"-m", "gemini-2.5-pro", "--approval-mode", "yolo"}, // a named model needs no router
		headless:  []string{"-p"},
		ready:     "Type your message",
		Clear:     "/clear",
		Compact:   "/compress",
		OtherTool: File{".gemini/settings.json", "{\n  " + otherToolsHooks + ",\n  " + geminiSettings + "\n}\n"},
		Tools: Tools{
			Shell: shellTool("run_shell_command"),
			Edit: func(path, before, after string) mockmodel.Call {
				return call("replace", Arguments{
					"file_path": path, "old_string": before, "new_string": after, "instruction": "Update the plan.",
				})
			},
			MCP: mcpTools("mcp_planwatchd_"),
			Subagent: func(prompt string) mockmodel.Call {
				return call("invoke_agent", Arguments{"agent_name": "generalist", "prompt": prompt})
			},
		},
	}
}
