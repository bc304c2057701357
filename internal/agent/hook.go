package agent

import "time"

// Hook is a moment at which an agent calls us, as `planwatchd hook` names it.
type Hook string

// The hooks.
const (
	SessionStart  Hook = "session-start"
	SubagentStart Hook = "subagent-start"
	Prompt        Hook = "prompt"
	PostTool      Hook = "post-tool"
	Stop          Hook = "stop"
	PreCompact    Hook = "pre-compact"
	SessionEnd    Hook = "session-end"
)

// Hooks lists them all.
func Hooks() []Hook {
	return []Hook{SessionStart, SubagentStart, Prompt, PostTool, Stop, PreCompact, SessionEnd}
}

// Timeout is how long we ask an agent to wait for the hook.
func (h Hook) Timeout() time.Duration {
	if h == SessionEnd {
		return 3 * time.Second // the most that every agent allows for the end of a session
	}
	return 10 * time.Second
}
