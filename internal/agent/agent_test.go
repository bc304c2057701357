package agent

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
)

type environment map[string]string

func (e environment) get(name string) string { return e[name] }

func TestFromEnvironment(t *testing.T) {
	tests := []struct {
		name string
		env  environment
		want []Host
	}{
		{"no agent", nil, nil},
		{"a process but no session", environment{"CLAUDE_PID": "7"}, nil},
		{"a session and its process", environment{"CLAUDE_CODE_SESSION_ID": "a", "CLAUDE_PID": "7"}, []Host{{Claude, "a", 7}}},
		{"a process id that is no number", environment{"CLAUDE_CODE_SESSION_ID": "a", "CLAUDE_PID": "x"}, []Host{{Claude, "a", 0}}},
		{"a process id out of range", environment{"CLAUDE_CODE_SESSION_ID": "a", "CLAUDE_PID": "99999999999999999999"}, []Host{{Claude, "a", 0}}},
		{"another agent's process", environment{"CODEX_THREAD_ID": "b", "CLAUDE_PID": "7"}, []Host{{Codex, "b", 0}}},
		{"a subagent", environment{"CODEX_SESSION_ID": "parent", "CODEX_THREAD_ID": "child"}, []Host{{Codex, "parent", 0}}},
		{"one agent inside another", environment{"CLAUDE_CODE_SESSION_ID": "a", "CODEX_THREAD_ID": "b"}, []Host{{Claude, "a", 0}, {Codex, "b", 0}}},
		{"gemini alone", environment{"GEMINI_SESSION_ID": "c"}, []Host{{Gemini, "c", 0}}},
	}
	for _, tt := range tests {
		if got := FromEnvironment(tt.env.get); !slices.Equal(got, tt.want) {
			t.Errorf("%s: got %+v, want %+v", tt.name, got, tt.want)
		}
	}
}

func TestServersAndHooksHaveTheirOwnProjectDir(t *testing.T) {
	env := environment{"CLAUDE_PROJECT_DIR": "/server", "CURSOR_PROJECT_DIR": "/hook"}
	if server, hook := ServerProjectDir(env.get), HookProjectDir(env.get); server != "/server" || hook != "/hook" {
		t.Errorf("a server gets %q, and a hook %q", server, hook)
	}
}

func TestEveryProfileIsComplete(t *testing.T) {
	for i, p := range Profiles() {
		t.Run(string(p.Name), func(t *testing.T) {
			_, knowsOther := Find(p.AlsoRunsHooksOf)
			hasPlugin := p.Settings.PluginFile != ""
			for rule, holds := range map[string]bool{
				"a name of its own":                        p.Name != "" && slices.Index(Names(), p.Name) == i,
				"a settings folder":                        p.Settings.Dir != "",
				"a hook file or a plugin, not both":        (p.Settings.HookFile != "") != hasPlugin,
				"a unit for timeouts":                      hasPlugin || p.Settings.TimeoutUnit > 0,
				"an MCP file or MCP flags, not both":       p.Settings.MCPFiles == nil || p.Settings.MCPFlags == nil,
				"a variable, to always name its session":   !p.AlwaysNamesSession || p.Variables.SessionID != "",
				"a status field with its finished value":   (p.Payload.StatusField == "") == (p.Payload.FinishedStatus == ""),
				"a signature, to run a known agent's hook": p.AlsoRunsHooksOf == "" || knowsOther && p.Payload.SignatureField != "",
			} {
				if !holds {
					t.Errorf("it needs %s", rule)
				}
			}

			installed := map[Hook]bool{}
			for _, entry := range p.Hooks {
				if entry.Key == "" || installed[entry.Hook] || !slices.Contains(Hooks(), entry.Hook) {
					t.Errorf("%+v has no key, is repeated or is unknown", entry)
				}
				installed[entry.Hook] = true
			}
			if !hasPlugin && (!installed[SessionStart] || !installed[Stop] || !installed[SessionEnd]) {
				t.Errorf("it installs only %v", installed)
			}

			for _, hook := range Hooks() {
				answer := fmt.Sprintf(p.Answers[hook], `"message"`)
				if hook != PreCompact && hook != SessionEnd && !json.Valid([]byte(answer)) {
					t.Errorf("the answer to %s is %s", hook, answer)
				}
			}
		})
	}
}
