package realagent

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"planwatchd/internal/agent"
	"planwatchd/internal/base/text"
)

// tapScript keeps each hook's input, and then becomes the real binary, so the processes are as without it.
const tapScript = `#!/bin/sh
tap=%s
if [ "$1" = hook ]; then
	input=$tap/$(date +%%s%%N).$3
	cat >"$input.part"
	mv "$input.part" "$input.json"
	[ ! -e "$tap/muted" ] || exit 0
	exec <"$input.json"
fi
exec "$tap/planwatchd" "$@"
`

// HookCall is one call of `planwatchd hook`.
type HookCall struct {
	Hook    agent.Hook      `json:"hook"`
	Payload json.RawMessage `json:"payload"`
}

// Session returns the id by which the agent named its session.
func (c HookCall) Session() string {
	var payload struct {
		ID string `json:"session_id"`
	}
	_ = json.Unmarshal(c.Payload, &payload) // then it names none
	return payload.ID
}

// tap lies in the temporary folder, which a hook can write from inside a sandbox.
func (m *Machine) tap(name string) string { return filepath.Join(m.Dir, "tmp/tap", name) }

// TapHooks records the calls of hooks from now on. It comes after Setup, which must see the real binary.
func (m *Machine) TapHooks() error {
	return errors.Join(
		os.Mkdir(m.tap(""), 0o700),
		os.Rename(m.bin("planwatchd"), m.tap("planwatchd")),
		os.WriteFile(m.bin("planwatchd"), fmt.Appendf(nil, tapScript, text.ShellWord(m.tap(""))), 0o700),
	)
}

// MuteHooks makes the tapped hooks do nothing.
func (m *Machine) MuteHooks() error { return os.WriteFile(m.tap("muted"), nil, 0o600) }

// HookCalls returns the calls since TapHooks, oldest first.
func (m *Machine) HookCalls() (calls []HookCall, err error) {
	paths, err := filepath.Glob(m.tap("*.json"))
	for _, path := range paths {
		payload, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		calls = append(calls, HookCall{agent.Hook(strings.Split(filepath.Base(path), ".")[1]), payload})
	}
	return calls, err
}
