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
		Headless: Headless{
			Command:         "claude",
			Args:            []string{"-p", "--output-format", "stream-json", "--verbose"},
			Events:          ClaudeEvents,
			ModeFlags:       []string{"--permission-mode"},
			EditMode:        "acceptEdits",
			ReadOnlyMode:    "dontAsk",
			ReadOnlyArgs:    []string{"--tools=Read,Glob,Grep", "--strict-mcp-config"},
			WorkArgs:        []string{"--disallowedTools=EnterWorktree"}, // checks and restores do not follow it there
			BypassFlags:     []string{"--dangerously-skip-permissions"},
			ReportsCost:     true,
			BudgetFlag:      "--max-budget-usd",
			KeyVariables:    []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"},
			Mention:         `(^|[\s\pZ\x{FEFF}。、？！])@`,
			Sandbox:         Bubblewrap,
			NarrowLimits:    "It may edit, move and delete files in the copy, and run the checks and commands that only read.",
			ProjectSettings: []string{".claude/settings.json", ".claude/settings.local.json", ".mcp.json"},
			Trust: FolderTrust{
				Files:      []string{"$CLAUDE_CONFIG_DIR/.claude.json", "$HOME/.claude.json"},
				Keys:       []string{"projects", "%s", "hasTrustDialogAccepted"},
				Values:     []string{"true"},
				RulesFiles: []string{".claude/settings.json", ".claude/settings.local.json"},
			},
			Login: "run `claude` and sign in with /login, or correct ANTHROPIC_API_KEY, which overrides a login",
			Allow: `add a rule to agents.claude.args in the config, such as [--allowedTools, "Bash(npm install *)"]`,
			ParentVariables: []string{
				"CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT",
				"CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN",
			},
		},
	}
}
