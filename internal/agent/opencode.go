package agent

// OpenCode is opencode. It has no hooks, so a plugin of ours calls them.
const OpenCode Name = "opencode"

func opencode() Profile {
	const message = `{"message":%s}`
	return Profile{
		Name:         OpenCode,
		Variables:    Variables{SessionID: "PLANWATCHD_OPENCODE_SESSION", PID: "OPENCODE_PID"},
		MultiSession: true,
		Payload:      Payload{StatusField: "status", FinishedStatus: "completed"},
		Answers: map[Hook]string{
			SessionStart:  message,
			SubagentStart: message,
			Prompt:        message,
			PostTool:      message,
			Stop:          message,
		},
		Settings: Settings{
			Dir:            ".config/opencode",
			ParentVariable: "XDG_CONFIG_HOME",
			SkillDir:       ".agents/skills",
			PluginFile:     "plugins/planwatchd.js",
			MCPFiles:       []string{"opencode.json", "opencode.jsonc"},
			Server: ServerShape{
				ListKey:       "mcp",
				EnvKey:        "environment",
				Type:          "local",
				CommandIsList: true,
				Schema:        "https://opencode.ai/config.json",
			},
		},
		Headless: Headless{
			Command:     "opencode",
			Args:        []string{"run", "--format", "json", "--print-logs", "--log-level", "ERROR"}, // only its log has retries
			Events:      OpenCodeEvents,
			BypassFlags: []string{"--auto"},
			ReportsCost: true,
			KeyVariables: []string{
				"OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY",
				"OPENROUTER_API_KEY",
			},
			Sandbox:         OurSandbox,
			NarrowLimits:    "It may edit files in the copy, fetch web pages, use its MCP servers, and run the checks.",
			Records:         []string{"$XDG_DATA_HOME/opencode", "$XDG_STATE_HOME/opencode"},
			ProjectSettings: []string{"opencode.json", "opencode.jsonc", ".opencode/plugin", ".opencode/plugins"},
			Login:           "run `opencode auth login`, or correct the API key of its provider",
			Allow:           "put [--auto] in agents.opencode.args in the config, to allow all that is not denied",
			ParentVariables: []string{"OPENCODE"},
		},
	}
}
