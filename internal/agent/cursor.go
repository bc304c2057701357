package agent

import "time"

// Cursor is the Cursor editor.
const Cursor Name = "cursor"

func cursor() Profile {
	return Profile{
		Name:            Cursor,
		MultiSession:    true,
		AlsoRunsHooksOf: Claude,
		Variables:       Variables{HookProjectDir: "CURSOR_PROJECT_DIR"},
		Hooks: []HookEntry{
			{Hook: SessionStart, Key: "sessionStart"},
			{Hook: Stop, Key: "stop"},
			{Hook: SessionEnd, Key: "sessionEnd"},
			{Hook: PostTool, Key: "postToolUse"},
		},
		Payload: Payload{
			SessionField:   "conversation_id",
			RootsField:     "workspace_roots",
			StatusField:    "status",
			FinishedStatus: "completed",
			SignatureField: "cursor_version",
			EditTools:      []string{"Write"},
		},
		Answers: map[Hook]string{
			SessionStart:  `{"additional_context":%s}`,
			Prompt:        `{"additional_context":%s}`,
			PostTool:      `{"additional_context":%s}`,
			SubagentStart: `{"additional_context":%s}`,
			Stop:          `{"followup_message":%s}`,
		},
		Settings: Settings{
			Dir:               ".cursor",
			HookFile:          "hooks.json",
			TimeoutUnit:       time.Second,
			FlatHandlers:      true,
			VersionedHookFile: true,
			UntypedHandlers:   true,
			MCPFiles:          []string{"mcp.json"},
			Server:            ServerShape{Type: "stdio"},
		},
	}
}
