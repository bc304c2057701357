package agent

import "time"

// Profile is everything that differs between agents. An empty field means
// that the agent has no such thing.
type Profile struct {
	Name Name
	// AlwaysNamesSession is true if every command that the agent runs has the
	// session's id in its environment. A command without one is then not the
	// agent's, even if the agent is among its ancestors.
	AlwaysNamesSession bool
	// AlsoRunsHooksOf names another agent, whose hooks this one runs as well as its own.
	AlsoRunsHooksOf Name

	Variables Variables
	// Hooks are the ones that setup installs, in the order that it writes them.
	Hooks   []HookEntry
	Payload Payload
	// Answers has the JSON that the agent reads from each hook but SessionEnd,
	// installed or not. In it, %s stands for our message as a JSON string.
	// An answer must never grant a permission.
	Answers  map[Hook]string
	Settings Settings
}

// Variables names the environment variables that an agent sets for the programs it starts.
type Variables struct {
	SessionID string
	// PID holds the id of the agent's own process.
	PID string
	// ServerProjectDir tells an MCP server which folder the agent was started in.
	// Hooks do not use it, since it does not follow the agent into a worktree.
	ServerProjectDir string
	// HookProjectDir tells a hook the folder, when its payload names none.
	HookProjectDir string
	// NetworkDisabled is set inside a sandbox that refuses connections.
	NetworkDisabled string
}

// HookEntry is how a hook is listed in an agent's settings.
type HookEntry struct {
	Hook Hook
	// Key is the agent's own name for the hook.
	Key string
	// Matcher limits the hook to some of the agent's tools.
	Matcher string
}

// Payload names the fields of a hook's input that are peculiar to an agent.
// Package hook reads the usual ones: session_id, cwd, source, reason and tool_input.
type Payload struct {
	// SessionField holds the session's id, and outranks session_id.
	SessionField string
	// RootsField lists the open folders. The first stands in for a missing cwd.
	RootsField string
	// StatusField says how a turn ended. Any value but FinishedStatus means that it was cut short.
	StatusField    string
	FinishedStatus string
	// SignatureField is a string that only this agent sends.
	SignatureField string
}

// Settings says where an agent keeps the user's settings, and in what shape.
type Settings struct {
	// Dir holds the settings files. It is relative to the home folder.
	Dir string
	// DirVariable names an environment variable that replaces Dir.
	DirVariable string
	// SkillDir is relative to the home folder. Without it, skills go in "skills" beside the settings.
	SkillDir string

	HookFile string
	// TimeoutUnit is what the number in a handler's timeout counts.
	TimeoutUnit time.Duration
	// FlatHandlers is true if a hook lists handlers, and not groups of them.
	FlatHandlers bool
	// NamedHandlers is true if each handler has a name.
	NamedHandlers bool
	// VersionedHookFile is true if HookFile states the version of its format.
	VersionedHookFile bool

	// MCPFile lists the MCP servers. It is empty if the agent keeps them in a file
	// that we must not edit; we then print its own `mcp add` command, with MCPFlags.
	MCPFile  string
	MCPFlags []string
	// TypedServers is true if each server states its transport.
	TypedServers bool

	// InstallNote is shown to the user after an install.
	InstallNote string
}

// Files names the files in Dir that we edit.
func (s Settings) Files() []string {
	if s.MCPFile == "" || s.MCPFile == s.HookFile {
		return []string{s.HookFile}
	}
	return []string{s.HookFile, s.MCPFile}
}

// contextAnswer is the answer with which most agents let a hook add to the model's context.
func contextAnswer(hookEventName string) string {
	return `{"hookSpecificOutput":{"hookEventName":"` + hookEventName + `","additionalContext":%s}}`
}
