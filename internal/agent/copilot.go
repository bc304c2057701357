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
	}
}
