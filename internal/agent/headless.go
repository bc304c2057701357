package agent

// Headless says how to start an agent for one turn without a person, with the prompt on standard input.
// It is empty for an agent that has no preset. No flag here may bypass the agent's permissions or sandbox.
// Package headless adds those that differ from turn to turn.
type Headless struct {
	// Command is the program, and Args make it print Events.
	Command string
	Args    []string
	Events  Dialect

	// ModeFlags are the spellings of the flag, if any, that takes EditMode or ReadOnlyMode.
	ModeFlags              []string
	EditMode, ReadOnlyMode string
	// ReadOnlyArgs take away what the user's own settings may allow in ReadOnlyMode.
	ReadOnlyArgs []string
	// WorkArgs withhold, in any turn that is not read-only, the tools that would take the work out of the run's reach.
	WorkArgs []string
	// BypassFlags lift the agent's limits. They take no value, and only the user's config may give one.
	BypassFlags []string
	// ReportsCost says that its events give dollars, and BudgetFlag, if it has one, takes them.
	ReportsCost bool
	BudgetFlag  string
	// KeyVariables may each hold an API key, whose use is billed.
	KeyVariables []string
	// Mention matches an at sign that would attach a file to a prompt. Its one group is what comes before the sign.
	Mention string

	// Sandbox is what lets it run any command, and NarrowLimits tells a person what it can do without one.
	Sandbox      Sandbox
	NarrowLimits string
	// Records are the paths that it must write in OurSandbox. They are relative to its settings, or begin with a
	// variable of XDG. One without an extension is a folder. None may hold its settings, which can start programs.
	Records []string
	// WritesSettingsDir says that it does not start unless it can write beside its settings. In OurSandbox it gets
	// a throwaway folder of links to them.
	WritesSettingsDir bool
	// ProjectSettings are the project's own files from which it loads hooks, MCP servers or permissions.
	ProjectSettings []string
	Trust           FolderTrust
	// Login says how to sign in, and Allow how to let a denied call through.
	Login, Allow string
	// ParentVariables tie a program to the session that started it, as those in Variables do.
	ParentVariables []string
}

// FolderTrust says how to tell that the user trusts a folder.
type FolderTrust struct {
	// Files are the places of the agent's record, in JSON or TOML. The first whose variable is set counts.
	Files []string
	// Keys lead to one of Values there, if the folder %s is trusted. A list leads on by its members.
	Keys, Values []string
	// RulesFiles are the project's files whose allow rules count only in a trusted folder.
	RulesFiles []string
}

// Sandbox is what holds the writes of an agent's commands.
type Sandbox uint8

// The sandboxes.
const (
	NoSandbox  Sandbox = iota
	BuiltIn            // its own, which it is never without
	Bubblewrap         // its own, which on Linux needs bubblewrap and socat
	OurSandbox         // around the whole program
)

// Dialect names a vocabulary of JSON events, for which package headless has a reader.
type Dialect string

// The dialects.
const (
	ClaudeEvents   Dialect = "claude"
	CodexEvents    Dialect = "codex"
	GeminiEvents   Dialect = "gemini"
	CopilotEvents  Dialect = "copilot"
	OpenCodeEvents Dialect = "opencode"
)
