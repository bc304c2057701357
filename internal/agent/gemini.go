package agent

import "time"

// Gemini is Gemini CLI.
const Gemini Name = "gemini"

func gemini() Profile {
	return Profile{
		Name:           Gemini,
		DeafAfterClear: true,
		Variables:      Variables{SessionID: "GEMINI_SESSION_ID"},
		Hooks: []HookEntry{
			{Hook: SessionStart, Key: "SessionStart"},
			{Hook: Stop, Key: "AfterAgent"},
			{Hook: SessionEnd, Key: "SessionEnd"},
			{Hook: Prompt, Key: "BeforeAgent"},
			{Hook: PostTool, Key: "AfterTool", Matcher: "write_file|replace|run_shell_command"},
			{Hook: PreCompact, Key: "PreCompress", Matcher: "manual"}, // "auto" comes before every request
		},
		Answers: map[Hook]string{ // Gemini accepts Claude Code's names for the hooks here
			SessionStart:  contextAnswer("SessionStart"),
			Prompt:        contextAnswer("UserPromptSubmit"),
			PostTool:      contextAnswer("PostToolUse"),
			SubagentStart: contextAnswer("SubagentStart"),
			Stop:          `{"decision":"deny","reason":%s}`,
		},
		Settings: Settings{
			Dir:           ".gemini",
			HookFile:      "settings.json",
			TimeoutUnit:   time.Millisecond,
			NamedHandlers: true,
			MCPFiles:      []string{"settings.json"},
		},
	}
}
