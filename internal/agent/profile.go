package agent

// Profile is everything that differs between agents. An empty field means
// that the agent has no such thing.
type Profile struct {
	Name Name
	// AlwaysNamesSession is true if every command that the agent runs has the
	// session's id in its environment. A command without one is then not the
	// agent's, even if the agent is among its ancestors.
	AlwaysNamesSession bool
	// MultiSession is true if one process may serve several sessions at once.
	MultiSession bool
	// IgnoresStartOutputAfterClear is true if the agent ignores the output of the SessionStart hook after a clear.
	IgnoresStartOutputAfterClear bool
	// AnnouncesEveryCompactionCheck is true if an automatic PreCompact does not mean that anything is compacted.
	AnnouncesEveryCompactionCheck bool
	// LocalSubagents is set if subagents have no hook. SubagentStart then comes before the tool that starts
	// one, and answers with that tool's input, our message added to its prompt. Only the subagents
	// named here get it, since any other may run on someone else's server.
	LocalSubagents []string
	// AlsoRunsHooksOf names another agent, whose hooks this one runs as well as its own.
	AlsoRunsHooksOf Name

	Variables Variables
	// Hooks are the ones that setup installs, in the order that it writes them.
	Hooks   []HookEntry
	Payload Payload
	// Answers has the JSON output of each hook that can give the agent a message, installed or not. In it, %s
	// stands for our message as a JSON string. An answer must never grant a permission.
	Answers  map[Hook]string
	Settings Settings
	Headless Headless
}

// Variables names the environment variables that an agent sets for the programs it starts.
type Variables struct {
	SessionID string
	// ThreadID stands in for SessionID in releases that lack it. In a subagent it is the subagent's own.
	ThreadID string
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
	// FormerMatcher is what an earlier version installed. Setup replaces it, and keeps any other as the user's choice.
	FormerMatcher string
}

// Payload names the fields of a hook's input that are peculiar to an agent.
// Package hook reads the usual ones: session_id, cwd, source, reason, trigger, agent_id, tool_name and tool_input.
type Payload struct {
	// SessionField holds the session's id, and outranks session_id.
	SessionField string
	// ParentField holds the session's id in a subagent that has one of its own, and outranks both.
	ParentField string
	// RootsField lists the open folders. The first stands in for a missing cwd.
	RootsField string
	// StatusField says how a turn ended. Any value but FinishedStatus means that it was cut short.
	StatusField    string
	FinishedStatus string
	// SignatureField is a string that only this agent sends.
	SignatureField string
	// EditTools are the tools that write the file which they name. It is empty if the hook is called for no other.
	EditTools []string
}

// contextAnswer is the answer with which most agents let a hook add to the model's context.
func contextAnswer(hookEventName string) string {
	return `{"hookSpecificOutput":{"hookEventName":"` + hookEventName + `","additionalContext":%s}}`
}
