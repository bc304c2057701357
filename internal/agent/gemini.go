package agent

import "time"

// Gemini is Gemini CLI.
const Gemini Name = "gemini"

func gemini() Profile {
	return Profile{
		Name:                          Gemini,
		DeafAfterClear:                true,
		AnnouncesEveryCompactionCheck: true,
		Variables:                     Variables{SessionID: "GEMINI_SESSION_ID"},
		Hooks: []HookEntry{
			{Hook: SessionStart, Key: "SessionStart"},
			{Hook: Stop, Key: "AfterAgent"},
			{Hook: SessionEnd, Key: "SessionEnd"},
			{Hook: Prompt, Key: "BeforeAgent"},
			{Hook: PostTool, Key: "AfterTool", Matcher: "write_file|replace|run_shell_command"},
			{Hook: PreCompact, Key: "PreCompress", Matcher: "manual"}, // "auto" comes before every request
			{Hook: SubagentStart, Key: "BeforeTool", Matcher: "invoke_agent"},
		},
		LocalSubagents: []string{"generalist", "codebase_investigator"},
		Answers: map[Hook]string{ // Gemini accepts Claude Code's names for the hooks here
			SessionStart:  contextAnswer("SessionStart"),
			Prompt:        contextAnswer("UserPromptSubmit"),
			PostTool:      contextAnswer("PostToolUse"),
			SubagentStart: `{"hookSpecificOutput":{"hookEventName":"BeforeTool","tool_input":%s}}`,
			Stop: `{"decision":"deny","reason":%s,` + // the user sees this after "Agent execution blocked:"
				`"systemMessage":"the plan is unfinished, so planwatchd asks the agent to go on. Nothing has failed."}`,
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
