package setup

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"planwatchd/internal/agent"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
)

// trust is Codex's record of the hooks that the user has reviewed. We never write it: only the user may trust a
// hook.
type trust struct {
	hookFiles []string // the spellings of the hook file's path
	Hooks     struct {
		// State is keyed by FILE:EVENT:GROUP:HANDLER.
		State map[string]struct {
			Hash    string `toml:"trusted_hash"`
			Enabled *bool  `toml:"enabled"`
		} `toml:"state"`
	} `toml:"hooks"`
}

func (j *job) readTrust() (trust, error) {
	var t trust
	if j.settings.TrustFile == "" {
		return t, nil
	}
	f, err := readFile(j.path(j.settings.TrustFile))
	if err != nil {
		return t, err
	}
	if err := toml.Unmarshal(f.data, &t); err != nil {
		return t, fault.New(fault.BadConfig, "cannot tell from %s which hooks are trusted: %s",
			f.path, text.Line(err.Error(), 200)).WithHint("correct the TOML there")
	}
	t.hookFiles = []string{j.path(j.settings.HookFile)}
	if dir, err := filepath.EvalSymlinks(j.dir); err == nil {
		t.hookFiles = append(t.hookFiles, filepath.Join(dir, j.settings.HookFile))
	}
	return t, nil
}

// allows reports whether the handler is on record, in its present place and form, and not turned off.
func (t trust) allows(h handler, entry agent.HookEntry) bool {
	event := snakeCase(entry.Key)
	for _, file := range t.hookFiles {
		if state, found := t.Hooks.State[fmt.Sprintf("%s:%s:%d:%d", file, event, h.groupIndex, h.index)]; found {
			return state.Hash == trustHash(h, event) && (state.Enabled == nil || *state.Enabled)
		}
	}
	return false
}

// trustHash is the hash that Codex takes of a hook: of compact JSON with sorted keys and its defaults filled in.
func trustHash(h handler, event string) string {
	type command struct {
		ContextLimit  json.Number `json:"additionalContextLimit,omitempty"`
		Async         bool        `json:"async"`
		Command       string      `json:"command"`
		StatusMessage string      `json:"statusMessage,omitempty"`
		Timeout       json.Number `json:"timeout"`
		Type          string      `json:"type"`
	}
	type identity struct {
		Event   string    `json:"event_name"`
		Hooks   []command `json:"hooks"`
		Matcher string    `json:"matcher,omitempty"`
	}
	const defaultTimeout = "600"
	setting := func(name string) string { return h.member(name).text() }
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(identity{ // a timeout that is no number leaves it empty, which matches no record
		Event:   event,
		Matcher: h.group.member("matcher").text(),
		Hooks: []command{{
			ContextLimit:  json.Number(setting("additionalContextLimit")),
			Async:         setting("async") == "true",
			Command:       setting("command"),
			StatusMessage: setting("statusMessage"),
			Timeout:       json.Number(cmp.Or(setting("timeout"), defaultTimeout)),
			Type:          setting("type"),
		}},
	})
	return "sha256:" + sum(strings.TrimSuffix(encoded.String(), "\n"))
}

// snakeCase turns PostToolUse into post_tool_use.
func snakeCase(name string) string {
	var snake strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return snake.String()
}
