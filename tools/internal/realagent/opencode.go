package realagent

import (
	"planwatchd/internal/agent"
	"planwatchd/tools/internal/mockmodel"
)

func opencode() Driver {
	return Driver{
		Name:    agent.OpenCode,
		Package: "opencode-ai",
		Version: "1.19.5",
		program: "opencode-linux-*/bin/opencode",
		env: []string{
			"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
			"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true",
		},
		files: map[string]string{".config/opencode/opencode.json": `{
  "autoupdate": false,
  "share": "disabled",
  "model": "mock/mock",
  "enabled_providers": ["mock"],
  "provider": {
    "mock": {
      "npm": "@ai-sdk/openai-compatible",
      "models": {"mock": {}},
      "options": {"baseURL": "$URL/v1", "apiKey": "$KEY"}
    }
  }
}
`},
		headless: []string{"run"},
		ready:    "Ask anything",
		Clear:    "/new",
		Compact:  "/compact",
		OtherTool: File{".config/opencode/plugins/other.js", `import { writeFileSync } from "node:fs"

export const Other = async () => ({
  "chat.message": async () => writeFileSync(process.env.HOME + "/other-hook-ran", ""),
})
`},
		Tools: Tools{
			Shell: shellTool("bash"),
			Edit: func(path, before, after string) mockmodel.Call {
				return call("edit", Arguments{"filePath": path, "oldString": before, "newString": after})
			},
			MCP: mcpTools("planwatchd_"),
			Subagent: func(prompt string) mockmodel.Call {
				return call("task", Arguments{"subagent_type": "general", "description": "Help", "prompt": prompt})
			},
		},
	}
}
