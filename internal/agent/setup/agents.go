package setup

import (
	"cmp"
	"path/filepath"
	"time"

	"planwatchd/internal/fault"
)

// Agent names a coding agent, as the command line does.
type Agent string

// The agents.
const (
	Claude Agent = "claude"
	Codex  Agent = "codex"
	Gemini Agent = "gemini"
	Cursor Agent = "cursor"
)

// Agents returns every agent that can be set up.
func Agents() []Agent { return []Agent{Claude, Codex, Gemini, Cursor} }

const (
	hookTimeout = 10 * time.Second
	endTimeout  = 3 * time.Second // the most that Codex allows a session's end
)

// event is one moment at which an agent calls us.
type event struct {
	name    string // in `planwatchd hook AGENT NAME`
	key     string // in the agent's settings
	matcher string
	timeout time.Duration
}

// profile is everything that differs between agents.
type profile struct {
	agent    Agent
	dir      string // holds the settings files
	skillDir string

	hookFile    string
	events      []event
	timeoutUnit time.Duration
	flat        bool // events list handlers, not groups of them
	named       bool // handlers have a name
	versioned   bool // the hook file states the version of its format

	// An agent has either mcpFile, which we edit, or mcpScope: the flags for its
	// own `mcp add`, when it keeps servers in a file that is not ours to splice.
	mcpFile  string
	mcpScope []string
	mcpTyped bool // a server states its transport

	note string // for after an install
}

func profileOf(a Agent, o Options) (profile, error) {
	p := profile{agent: a, timeoutUnit: time.Second}
	switch a {
	case Claude:
		p.dir = cmp.Or(o.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(o.Home, ".claude"))
		p.hookFile = "settings.json"
		p.events = append(sessionEvents("SessionStart", "Stop", "SessionEnd"),
			event{name: "prompt", key: "UserPromptSubmit", timeout: hookTimeout},
			event{name: "post-tool", key: "PostToolUse", matcher: "Edit|Write|MultiEdit", timeout: hookTimeout})
		p.mcpScope = []string{"--scope", "user"}
	case Codex:
		p.dir = cmp.Or(o.Getenv("CODEX_HOME"), filepath.Join(o.Home, ".codex"))
		p.skillDir = filepath.Join(o.Home, ".agents", "skills")
		p.hookFile = "hooks.json"
		p.events = sessionEvents("SessionStart", "Stop", "SessionEnd")
		p.note = "Codex skips a new or changed hook until you trust it: open /hooks in Codex and trust the planwatchd entries."
	case Gemini:
		p.dir = filepath.Join(o.Home, ".gemini")
		p.hookFile, p.mcpFile = "settings.json", "settings.json"
		p.events = sessionEvents("SessionStart", "AfterAgent", "SessionEnd")
		p.timeoutUnit, p.named = time.Millisecond, true
		p.note = "Gemini CLI takes a hook that it cannot run for a refusal: run `planwatchd setup gemini --remove` before you delete planwatchd."
	case Cursor:
		p.dir = filepath.Join(o.Home, ".cursor")
		p.hookFile, p.mcpFile = "hooks.json", "mcp.json"
		p.events = sessionEvents("sessionStart", "stop", "sessionEnd")
		p.flat, p.versioned, p.mcpTyped = true, true, true
	default:
		return profile{}, fault.New(fault.Usage, "unknown agent %q", a).WithHint("choose claude, codex, gemini or cursor")
	}
	var err error
	p.dir, err = filepath.Abs(p.dir)
	p.skillDir = cmp.Or(p.skillDir, p.path("skills"))
	return p, err
}

// sessionEvents returns the events that every agent has, under its own keys.
func sessionEvents(start, stop, end string) []event {
	return []event{
		{name: "session-start", key: start, timeout: hookTimeout},
		{name: "stop", key: stop, timeout: hookTimeout},
		{name: "session-end", key: end, timeout: endTimeout},
	}
}

func (p profile) path(name string) string { return filepath.Join(p.dir, name) }

// settingsFiles names the files in dir that we edit.
func (p profile) settingsFiles() []string {
	if p.mcpFile == "" || p.mcpFile == p.hookFile {
		return []string{p.hookFile}
	}
	return []string{p.hookFile, p.mcpFile}
}
