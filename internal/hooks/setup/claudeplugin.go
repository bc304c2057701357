package setup

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"planwatchd/internal/agent"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
)

// PluginFlag is given to the hooks and the MCP server that Claude Code's plugin starts.
// They stay silent where `setup` has installed the same.
const PluginFlag = "--plugin"

const marketplaceFile = ".claude-plugin/marketplace.json"

// ClaudePlugin returns the files of a marketplace that holds Claude Code's plugin, by their paths.
// The plugin has what Install gives that agent, and calls the planwatchd on the PATH.
func ClaudePlugin(version string) (map[string][]byte, error) {
	profile, _ := agent.Find(agent.Claude)
	j := &job{agent: profile.Name, hooks: profile.Hooks, settings: profile.Settings, isPlugin: true}
	hooks, err := parseDocument("hooks.json", nil)
	if err == nil {
		err = j.addHooks(hooks.root())
	}
	if err != nil {
		return nil, err
	}
	type object = map[string]any
	const description = "Keeps a project's Markdown plan true, and tells each session where the last one stopped"
	author := object{"name": "The planwatchd authors"}
	files := map[string][]byte{
		"planwatchd/hooks/hooks.json":           []byte(hooks.String()),
		"planwatchd/skills/planwatchd/SKILL.md": []byte(skill),
	}
	for path, content := range map[string]object{
		marketplaceFile: {
			"name": programName, "description": description, "owner": author,
			"plugins": []object{{"name": programName, "description": description, "source": "./planwatchd"}},
		},
		"planwatchd/.claude-plugin/plugin.json": {
			"name": programName, "description": description, "author": author, "license": "MIT", "version": version,
		},
		"planwatchd/.mcp.json": {
			"mcpServers": object{serverName: object{"command": programName, "args": []string{"mcp", PluginFlag}}},
		},
	} {
		data, err := json.MarshalIndent(content, "", "  ")
		if err != nil {
			return nil, err
		}
		files[path] = append(data, '\n')
	}
	return files, nil
}

// CheckPluginFolder refuses a folder in which ClaudePlugin's files could replace someone else's.
func CheckPluginFolder(dir string) error {
	entries, _ := os.ReadDir(dir)                               // writing reports what is wrong with it
	data, _ := os.ReadFile(filepath.Join(dir, marketplaceFile)) // likewise
	var marketplace struct{ Name string }
	if len(entries) == 0 || json.Unmarshal(data, &marketplace) == nil && marketplace.Name == programName {
		return nil
	}
	return fault.New(fault.Conflict, "%s holds other files", text.Escape(dir)).WithHint("name a new or empty folder")
}

// HasHook reports whether an agent's own settings call planwatchd for a hook.
func HasHook(name agent.Name, hook agent.Hook, o Options) bool {
	hooks, err := Inspect(name, o)
	return err == nil && !slices.Contains(hooks.Missing, string(hook))
}

// HasClaudeServer reports whether the user has added our MCP server to Claude Code for all projects.
func HasClaudeServer(o Options) bool {
	profile, _ := agent.Find(agent.Claude)
	dir := cmp.Or(o.Getenv(profile.Settings.DirVariable), o.Home)
	data, _ := os.ReadFile(filepath.Join(dir, ".claude.json")) // without it, nothing has been added
	var added struct{ MCPServers map[string]json.RawMessage }
	return json.Unmarshal(data, &added) == nil && added.MCPServers[serverName] != nil
}

// hasEnabledPlugin reports whether settings turn on a plugin of ours, from whichever marketplace.
func hasEnabledPlugin(settings *document) bool {
	var enabled struct{ EnabledPlugins map[string]any }
	_ = json.Unmarshal([]byte(settings.source), &enabled) // the agent would not read them either
	for name, isOn := range enabled.EnabledPlugins {
		if isOn == true && strings.HasPrefix(name, programName+"@") {
			return true
		}
	}
	return false
}
