package headless

import (
	"maps"
	"slices"
	"testing"

	"planwatchd/internal/agent"
)

func TestOnlyWhatTheUserTrustsIsTrusted(t *testing.T) {
	for _, c := range []struct {
		agent        agent.Name
		record, want string
	}{
		{agent.Claude, `{"projects": {"/a.b": {"hasTrustDialogAccepted": true}}}`, "/a.b"},
		{agent.Claude, `{"projects": {"/a.b/root": {"hasTrustDialogAccepted": false}}}`, ""},
		{agent.Claude, `{"projects": {"/a.b-other": {"hasTrustDialogAccepted": true}}}`, ""},
		{agent.Claude, `{"projects": [`, ""},
		{agent.Codex, "[projects.'/a.b/root']\ntrust_level = 'trusted'", "/a.b/root"},
		{agent.Codex, "projects.'/a.b/root'.trust_level = 'untrusted'\nprojects.'/a.b'.trust_level = 'trusted'", ""},
		{agent.Codex, "", ""},
		{agent.Gemini, `{"/a.b": "TRUST_FOLDER"}`, "/a.b"},
		{agent.Gemini, `{"/a.b": "TRUST_FOLDER", "/a.b/root": "DO_NOT_TRUST"}`, ""},
		{agent.Copilot, "// a note\n" + `{"trustedFolders": ["/a.b"]}`, "/a.b"},
		{agent.Copilot, `{"trustedFolders": ["/a"]}`, ""},
	} {
		if got := FromPreset(c.agent, nil, nil).Trusted([]byte(c.record), "/a.b/root", "/a.b"); got != c.want {
			t.Errorf("%s with %s trusts %q, want %q", c.agent, c.record, got, c.want)
		}
	}
}

func TestTrustIsPassedOn(t *testing.T) {
	rules := []string{`{"permissions": {"allow": ["A"]}, "hooks": {}}`, "", `{"permissions": {"allow": ["B"]}}`}
	for _, c := range []struct {
		agent      agent.Name
		args, want []string
	}{
		{agent.Claude, nil, []string{"--settings", `{"permissions":{"allow":["A","B"]}}`}},
		{agent.Claude, []string{"--settings=mine.json"}, nil},
		{agent.Codex, nil, []string{"--profile", "turn", `projects={"/copy"={trust_level="trusted"}}` + "\n"}},
		{agent.Codex, []string{"--profile=mine"}, []string{"-c", `projects={"/copy"={trust_level="trusted"}}`}},
		{agent.Copilot, nil, []string{"--trust-folder"}},
		{agent.Gemini, nil, []string{"GEMINI_CLI_TRUST_WORKSPACE=true"}},
	} {
		p := FromPreset(c.agent, nil, c.args)
		words := func(trust Trust) []string {
			l := p.Launch(Request{Trust: trust, Scratch: "/turn"})
			return slices.Concat(l.Line, l.Variables, slices.Collect(maps.Values(l.Files)))
		}
		added := func(trust Trust) []string {
			return slices.DeleteFunc(words(trust), func(word string) bool { return slices.Contains(words(Trust{}), word) })
		}
		if got := added(Trust{Folder: "/copy", Rules: rules}); !slices.Equal(got, c.want) {
			t.Errorf("%s gets %q, want %q", c.agent, got, c.want)
		}
		if got := added(Trust{Rules: rules}); len(got) > 0 {
			t.Errorf("%s gets %q without trust", c.agent, got)
		}
	}
}
