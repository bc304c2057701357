package agent

import "time"

// Gemini is Gemini CLI.
const Gemini Name = "gemini"

func gemini() Profile {
	return Profile{
		Name:                          Gemini,
		IgnoresStartOutputAfterClear:  true,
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
			Dir:            ".gemini",
			ParentVariable: "GEMINI_CLI_HOME",
			HookFile:       "settings.json",
			TimeoutUnit:    time.Millisecond,
			NamedHandlers:  true,
			MCPFiles:       []string{"settings.json"},
		},
		Headless: Headless{
			Command:           "gemini",
			Args:              []string{"--output-format", "stream-json", "--skip-trust"},
			Events:            GeminiEvents,
			ModeFlags:         []string{"--approval-mode"},
			EditMode:          "auto_edit",
			ReadOnlyMode:      "default",
			BypassFlags:       []string{"--yolo", "-y"},
			KeyVariables:      []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
			Mention:           `()@`,
			Sandbox:           OurSandbox,
			NarrowLimits:      "It may edit files in the copy, fetch web pages, and run the checks, with further arguments too.",
			Records:           []string{"tmp", "history", "oauth_creds.json"},
			WritesSettingsDir: true,
			ProjectSettings:   []string{".gemini/settings.json", ".gemini/policies", ".gemini/.env", ".env"},
			Trust: FolderTrust{
				Files:  []string{"$GEMINI_CLI_HOME/.gemini/trustedFolders.json", "$HOME/.gemini/trustedFolders.json"},
				Keys:   []string{"%s"},
				Values: []string{"TRUST_FOLDER", "TRUST_PARENT"},
			},
			Login:           "run `gemini` and sign in with /auth, or correct GEMINI_API_KEY",
			Allow:           "allow the call with a rule in ~/.gemini/policies",
			ParentVariables: []string{"GEMINI_CLI"},
		},
	}
}
