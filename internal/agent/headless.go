package agent

// Headless says how to start an agent for one turn without a person, with the prompt on standard input.
// It is empty for an agent that has no preset. No flag here may bypass the agent's permissions or sandbox.
type Headless struct {
	// Command is the program, and Args make it print Events.
	Command string
	Args    []string
	Events  Dialect

	// ModeFlags are the spellings of the flag that takes EditMode or ReadOnlyMode.
	ModeFlags              []string
	EditMode, ReadOnlyMode string
	// ReadOnlyArgs take away what the user's own settings may allow in ReadOnlyMode.
	ReadOnlyArgs []string
	// WorkArgs withhold, in any turn that is not read-only, the tools that would take the work out of the run's reach.
	WorkArgs []string
	// BypassFlags lift the agent's limits. They take no value, and only the user's config may give one.
	BypassFlags []string
	// AllowFlag takes AllowRule, in which %s stands for a command. Without it, commands need no rule.
	AllowFlag, AllowRule string
	// PolicyFlag takes the path of a TOML file. Policy is its text, which denies the tools that would lift the limits.
	PolicyFlag, Policy string
	// BudgetFlag takes dollars. Only an agent that has it reports money.
	BudgetFlag string

	// Limits tell a person what the agent cannot do in EditMode.
	Limits []string
	// ProjectSettings are the project's own files from which it loads hooks, MCP servers or permissions.
	ProjectSettings []string
	Trust           FolderTrust
	// Login says how to sign in, and Allow how to let a denied call through.
	Login, Allow string
	// ParentVariables tie a program to the session that started it, as those in Variables do.
	ParentVariables []string
}

// FolderTrust says how to tell that the user trusts a folder, and how to have the agent trust another for one turn.
type FolderTrust struct {
	// Files are the places of the agent's record, in JSON or TOML. The first whose variable is set counts.
	Files []string
	// Keys lead to one of Values there, if the folder %s is trusted.
	Keys, Values []string
	// Flag takes Value, in which %s is the quoted folder or, with RulesFiles, the list of allow rules in those.
	Flag, Value string
	RulesFiles  []string
	// Variables are set for the turn.
	Variables []string
}

// Dialect names a vocabulary of JSON events, for which package headless has a reader.
type Dialect string

// The dialects.
const (
	ClaudeEvents Dialect = "claude"
	CodexEvents  Dialect = "codex"
	GeminiEvents Dialect = "gemini"
)
