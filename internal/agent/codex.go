package agent

import "time"

// Codex is OpenAI's Codex CLI.
const Codex Name = "codex"

func codex() Profile {
	return Profile{
		Name:         Codex,
		MultiSession: true,
		Variables: Variables{
			SessionID:       "CODEX_SESSION_ID",
			ThreadID:        "CODEX_THREAD_ID",
			NetworkDisabled: "CODEX_SANDBOX_NETWORK_DISABLED",
		},
		Hooks: []HookEntry{
			{Hook: SessionStart, Key: "SessionStart"},
			{Hook: Stop, Key: "Stop"},
			{Hook: SessionEnd, Key: "SessionEnd"}, // Codex allows it 3 seconds at most
			{Hook: Prompt, Key: "UserPromptSubmit"},
			{Hook: PostTool, Key: "PostToolUse", Matcher: "apply_patch|Bash"},
			{Hook: SubagentStart, Key: "SubagentStart"},
		},
		Answers: map[Hook]string{
			SessionStart:  contextAnswer("SessionStart"),
			Prompt:        contextAnswer("UserPromptSubmit"),
			PostTool:      contextAnswer("PostToolUse"),
			SubagentStart: contextAnswer("SubagentStart"),
			Stop:          `{"decision":"block","reason":%s}`,
		},
		Settings: Settings{
			Dir:         ".codex",
			DirVariable: "CODEX_HOME",
			SkillDir:    ".agents/skills",
			HookFile:    "hooks.json",
			TimeoutUnit: time.Second,
			TrustFile:   "config.toml",
			TrustAdvice: "open /hooks in Codex and trust the planwatchd entries",
			InstallNote: "Codex asks before an MCP tool that runs commands, such as `run`, and `codex exec` refuses it. " +
				"To allow those without asking, put `default_tools_approval_mode = \"approve\"` " +
				"under [mcp_servers.planwatchd] in Codex's config.toml. " +
				"The risk: the model can then start any command that you have approved in planwatchd, " +
				"outside Codex's sandbox, and with it any script or test that the model has edited since.",
		},
		Headless: Headless{
			Command:         "codex",
			Args:            []string{"exec", "--json", "--skip-git-repo-check"},
			Events:          CodexEvents,
			ModeFlags:       []string{"--sandbox", "-s"},
			EditMode:        "workspace-write",
			ReadOnlyMode:    "read-only",
			BypassFlags:     []string{"--dangerously-bypass-approvals-and-sandbox", "--yolo", "--approve-for-me"},
			KeyVariables:    []string{"CODEX_API_KEY", "OPENAI_API_KEY"},
			Sandbox:         BuiltIn,
			ProjectSettings: []string{".codex/config.toml", ".codex/hooks.json"},
			Trust: FolderTrust{
				Files:  []string{"$CODEX_HOME/config.toml", "$HOME/.codex/config.toml"},
				Keys:   []string{"projects", "%s", "trust_level"},
				Values: []string{"trusted"},
			},
			Login:           "run `codex login`, or correct the API key that Codex uses",
			Allow:           "choose other permissions with agents.codex.args in the config, such as [--approve-for-me]",
			ParentVariables: []string{"CODEX_SANDBOX"},
		},
	}
}
