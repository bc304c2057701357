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
	}
}
