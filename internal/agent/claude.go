package agent

import "time"

// Claude is Claude Code.
const Claude Name = "claude"

func claude() Profile {
	return Profile{
		Name:               Claude,
		AlwaysNamesSession: true,
		Variables: Variables{
			SessionID:        "CLAUDE_CODE_SESSION_ID",
			PID:              "CLAUDE_PID",
			ServerProjectDir: "CLAUDE_PROJECT_DIR",
		},
		Hooks: []HookEntry{
			{Hook: SessionStart, Key: "SessionStart"},
			{Hook: Stop, Key: "Stop"},
			{Hook: SessionEnd, Key: "SessionEnd"},
			{Hook: Prompt, Key: "UserPromptSubmit"},
			{Hook: PostTool, Key: "PostToolUse", Matcher: "Edit|Write|MultiEdit|Bash", FormerMatcher: "Edit|Write|MultiEdit"},
			{Hook: SubagentStart, Key: "SubagentStart"},
		},
		Answers: map[Hook]string{
			SessionStart:  contextAnswer("SessionStart"),
			Prompt:        contextAnswer("UserPromptSubmit"),
			PostTool:      contextAnswer("PostToolUse"),
			SubagentStart: contextAnswer("SubagentStart"),
			Stop:          contextAnswer("Stop"), // this continues the turn too, and unlike a block is not shown as an error
		},
		Settings: Settings{
			Dir:         ".claude",
			DirVariable: "CLAUDE_CONFIG_DIR",
			HookFile:    "settings.json",
			TimeoutUnit: time.Second,
			MCPFlags:    []string{"--scope", "user"},
		},
	}
}
