package agent

import (
	"slices"
	"time"
)

// Settings says where an agent keeps the user's settings, and in what shape.
type Settings struct {
	// Dir holds the settings files. It is relative to the home folder.
	Dir string
	// DirVariable names an environment variable that replaces Dir.
	DirVariable string
	// ParentVariable names one that replaces the folder above Dir.
	ParentVariable string
	// SkillDir is relative to the home folder, and agents may share it.
	// Without it, skills go in "skills" beside the settings.
	SkillDir string

	// An agent has a HookFile that lists its hooks, or else loads a PluginFile of ours that calls them.
	HookFile   string
	PluginFile string
	// CommandKey and TimeoutKey name a handler's fields, if they are not "command" and "timeout".
	CommandKey string
	TimeoutKey string
	// TimeoutUnit is what the number in a handler's timeout counts.
	TimeoutUnit time.Duration
	// FlatHandlers is true if a hook lists handlers, and not groups of them.
	FlatHandlers bool
	// UntypedHandlers is true if a handler does not state that it is a command.
	UntypedHandlers bool
	// NamedHandlers is true if each handler has a name.
	NamedHandlers bool
	// VersionedHookFile is true if HookFile states the version of its format.
	VersionedHookFile bool
	// TrustFile records the hooks that the user has trusted. The agent skips the others.
	TrustFile string
	// TrustAdvice says how to trust them.
	TrustAdvice string

	// MCPFiles may each list MCP servers, and the first is the one to create. There are none if the agent
	// keeps its servers in a file that we must not edit; we then print its own `mcp add` command, with MCPFlags.
	MCPFiles []string
	MCPFlags []string
	Server   ServerShape

	// InstallNote is shown to the user after an install.
	InstallNote string
}

// ServerShape is how an MCP server is listed in an agent's settings.
type ServerShape struct {
	// ListKey and EnvKey are the names to use, if not "mcpServers" and "env".
	ListKey string
	EnvKey  string
	// Type is the agent's word for a server that it starts itself, if it wants one.
	Type string
	// CommandIsList is true if "command" holds the arguments too, and there is no "args".
	CommandIsList bool
	// ListsTools is true if a server must name the tools to offer.
	ListsTools bool
	// Schema is the "$schema" that the agent would add to a file without one.
	Schema string
}

// Files names the JSON files in Dir that may hold entries of ours.
func (s Settings) Files() []string {
	if s.HookFile == "" || slices.Contains(s.MCPFiles, s.HookFile) {
		return s.MCPFiles
	}
	return append([]string{s.HookFile}, s.MCPFiles...)
}
