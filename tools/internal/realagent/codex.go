package realagent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"planwatchd/internal/agent"
	"planwatchd/tools/internal/mockmodel"
)

const codexConfigFile = ".codex/config.toml"

const codexConfig = `model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features.daemon_updates = false

[model_providers.mock]
name = "mock"
base_url = "$URL/v1"
env_key = "MOCK_KEY"
wire_api = "responses"

[projects."$PROJECT"]
trust_level = "trusted"
`

func codex() Driver {
	return Driver{
		Name:       agent.Codex,
		Package:    "@openai/codex",
		Version:    "0.177.3",
		program:    ".bin/codex",
		env:        []string{"MOCK_KEY=$KEY"},
		files:      map[string]string{codexConfigFile: codexConfig},
		headless:   []string{"exec"},
		afterSetup: trustCodexHooks,
		ready:      "for shortcuts",
		Clear:      "/clear",
		Compact:    "/compact",
		OtherTool:  File{".codex/hooks.json", "{\n  " + otherToolsHooks + "\n}\n"},
		Tools: Tools{
			Shell: func(command string) mockmodel.Call {
				return codexCall("exec_command", `{"yield_time_ms": 30000, "cmd": `+mockmodel.Quote(command)+"}")
			},
			Edit: func(path, before, after string) mockmodel.Call {
				patch := "*** Begin Patch\n*** Update File: " + path + "\n@@\n" +
					prefixLines("-", before) + prefixLines("+", after) + "*** End Patch"
				return codexCall("apply_patch", mockmodel.Quote(patch))
			},
			MCP: func(tool string, arguments Arguments) mockmodel.Call {
				return codexCall("mcp__planwatchd__"+tool, string(arguments.json()))
			},
			Subagent: func(prompt string) mockmodel.Call {
				spawn := call("spawn_agent", Arguments{"task_name": "help", "fork_turns": "none", "message": prompt})
				spawn.Namespace = "collaboration"
				return spawn
			},
		},
	}
}

// codexCall calls a tool from JavaScript, as Codex's default model does.
func codexCall(tool, argument string) mockmodel.Call {
	return mockmodel.Call{Name: "exec", Namespace: "functions", Code: "text(await tools." + tool + "(" + argument + "))"}
}

func prefixLines(prefix, lines string) string {
	return prefix + strings.ReplaceAll(lines, "\n", "\n"+prefix) + "\n"
}

type codexHook struct{ Key, CurrentHash, TrustStatus string }

// trustCodexHooks records what Codex's /hooks screen does when the user trusts every hook.
func trustCodexHooks(m *Machine) error {
	hooks, err := listCodexHooks(m)
	if err != nil {
		return fmt.Errorf("asking Codex for its hooks: %w", err)
	}
	config, err := os.OpenFile(filepath.Join(m.Home, codexConfigFile), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	for _, hook := range hooks {
		if hook.TrustStatus == "untrusted" {
			_, failed := fmt.Fprintf(config, "\n[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.CurrentHash)
			err = errors.Join(err, failed)
		}
	}
	return errors.Join(err, config.Close())
}

func listCodexHooks(m *Machine) ([]codexHook, error) {
	server := m.Command(m.program(), "app-server")
	requests, inErr := server.StdinPipe()
	replies, outErr := server.StdoutPipe()
	if err := errors.Join(inErr, outErr, server.Start()); err != nil {
		return nil, err
	}
	defer func() {
		_ = requests.Close() // which ends it
		_, _ = io.Copy(io.Discard, replies)
		_ = server.Wait()
	}()
	fmt.Fprintln(requests, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"rig","version":"0"}}}`)
	decoder := json.NewDecoder(replies)
	for {
		var reply struct {
			ID     int
			Result struct{ Data []struct{ Hooks []codexHook } }
		}
		switch err := decoder.Decode(&reply); {
		case err != nil:
			return nil, err
		case reply.ID == 1:
			fmt.Fprintf(requests, `{"id":2,"method":"hooks/list","params":{"cwds":[%s]}}`+"\n", mockmodel.Quote(m.Project))
		case reply.ID == 2 && len(reply.Result.Data) == 0:
			return nil, errors.New("it listed none")
		case reply.ID == 2:
			return reply.Result.Data[0].Hooks, nil
		}
	}
}
