package agent

import "time"

// Copilot is GitHub's Copilot CLI.
const Copilot Name = "copilot"

func copilot() Profile {
	const context = `{"additionalContext":%s}` // it ignores the nested form
	return Profile{
		Name:      Copilot,
		Variables: Variables{SessionID: "COPILOT_AGENT_SESSION_ID"},
		Hooks: []HookEntry{ // under these names its payloads are shaped like Claude Code's
			{Hook: SessionStart, Key: "SessionStart"},
			{Hook: Stop, Key: "Stop"},
			{Hook: SessionEnd, Key: "SessionEnd"},
			{Hook: Prompt, Key: "UserPromptSubmit"},
			{Hook: PostTool, Key: "PostToolUse", Matcher: "Edit|Write|Bash|apply_patch"},
			{Hook: SubagentStart, Key: "SubagentStart"},
			{Hook: PreCompact, Key: "PreCompact"}, // no session starts after it
		},
		Payload: Payload{
			SessionField: "sessionId",
			ParentField:  "parent_agent_id",
			EditTools:    []string{"edit", "create", "Edit", "Write"},
		},
		Answers: map[Hook]string{
			SessionStart:  context,
			SubagentStart: context,
			Prompt:        context,
			PostTool:      context,
			Stop:          `{"decision":"block","reason":%s}`,
		},
		Settings: Settings{
			Dir:               ".copilot",
			DirVariable:       "COPILOT_HOME",
			SkillDir:          ".agents/skills",
			HookFile:          "hooks/planwatchd.json",
			CommandKey:        "bash",
			TimeoutKey:        "timeoutSec",
			TimeoutUnit:       time.Second,
			FlatHandlers:      true,
			VersionedHookFile: true,
			MCPFiles:          []string{"mcp-config.json"},
			Server:            ServerShape{Type: "local", ListsTools: true},
		},
		Headless: Headless{
			Command:           "copilot",
			Args:              []string{"--output-format", "json", "--no-ask-user"},
			Events:            CopilotEvents,
			ReadOnlyArgs:      []string{"--available-tools=view,glob,grep,rg", "--deny-tool=write", "--deny-tool=shell"},
			WorkArgs:          []string{"--allow-tool=write"},
			BypassFlags:       []string{"--allow-all-tools", "--allow-all", "--yolo"},
			KeyVariables:      []string{"COPILOT_PROVIDER_API_KEY"},
			Sandbox:           OurSandbox,
			NarrowLimits:      "It may edit files in the copy and temporary folders, and run commands that only read.",
			Records:           []string{"logs", "session-state"},
			WritesSettingsDir: true,
			ProjectSettings:   []string{".github/hooks", ".github/mcp.json", ".github/copilot/settings.json", ".mcp.json"},
			Trust: FolderTrust{
				Files:  []string{"$COPILOT_HOME/config.json", "$HOME/.copilot/config.json"},
				Keys:   []string{"trustedFolders", "%s"},
				Values: []string{"true"},
			},
			Login: "run `copilot login`, or correct the token or key that Copilot CLI uses",
			Allow: `add a rule to agents.copilot.args in the config, such as ["--allow-tool=shell(npm install:*)"]`,
		},
	}
}
