package realagent

import (
	"planwatchd/internal/agent"
	"planwatchd/tools/internal/mockmodel"
)

func claude() Driver {
	return Driver{
		Name:    agent.Claude,
		Package: "@anthropic-ai/claude-code",
		Version: "2.1.358",
		program: "@anthropic-ai/claude-code-linux-*/claude",
		env: []string{
			"ANTHROPIC_BASE_URL=$URL", "ANTHROPIC_API_KEY=$KEY", "CLAUDE_CODE_TMPDIR=$TMP",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1",
			"DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1",
		},
		files: map[string]string{".claude.json": `{
  "hasCompletedOnboarding": true,
  "customApiKeyResponses": {"approved": ["` + dummyKey[len(dummyKey)-20:] + `"]},
  "projects": {"$PROJECT": {"hasTrustDialogAccepted": true}}
}`},
		flags:     []string{"--permission-mode", "acceptEdits", "--allowedTools=Bash,mcp__planwatchd"},
		headless:  []string{"-p"},
		ready:     "accept edits on",
		Clear:     "/clear",
		Compact:   "/compact",
		OtherTool: File{".claude/settings.json", "{\n  " + otherToolsHooks + "\n}\n"},
		Tools: Tools{
			Shell: shellTool("Bash"),
			Read:  func(path string) mockmodel.Call { return call("Read", Arguments{"file_path": path}) },
			Edit: func(path, before, after string) mockmodel.Call {
				return call("Edit", Arguments{"file_path": path, "old_string": before, "new_string": after})
			},
			MCP: mcpTools("mcp__planwatchd__"),
			Subagent: func(prompt string) mockmodel.Call {
				return call("Agent", Arguments{"subagent_type": "general-purpose", "description": "Help", "prompt": prompt})
			},
		},
	}
}
