// Package agent answers the hooks of coding agents. One core decides what to
// say, and a small table holds how each agent wants it said.
package agent

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"time"

	"planwatchd/internal/agent/setup"
	"planwatchd/internal/config"
	"planwatchd/internal/ops"
	"planwatchd/internal/proc"
	"planwatchd/internal/store"
	"planwatchd/internal/workspace"
)

// Event is a moment in a session, by our name for it.
type Event string

// The events.
const (
	SessionStart Event = "session-start"
	Prompt       Event = "prompt"
	PostTool     Event = "post-tool"
	Stop         Event = "stop"
	SessionEnd   Event = "session-end"
)

// Events lists them all.
func Events() []Event { return []Event{SessionStart, Prompt, PostTool, Stop, SessionEnd} }

const (
	// maxInput is well above a Write of the largest plan, with its response.
	maxInput = 32 << 20
	// inputTimeout ends a hook whose agent never sends anything.
	inputTimeout = 2 * time.Second
	// workTimeout leaves room inside the shortest timeout that people give hooks.
	workTimeout = 3 * time.Second
)

// input is the fields that we use, of every agent.
type input struct {
	SessionID      string   `json:"session_id"`
	ConversationID string   `json:"conversation_id"`
	Cwd            string   `json:"cwd"`
	WorkspaceRoots []string `json:"workspace_roots"`
	Source         string   `json:"source"`
	Reason         string   `json:"reason"`
	Status         string   `json:"status"`
	CursorVersion  string   `json:"cursor_version"`
	ToolInput      struct {
		FilePath string `json:"file_path"`
	} `json:"tool_input"`
}

// Hook answers one call, given the words after `hook`. It cannot fail: whatever
// goes wrong, a panic included, it prints nothing, since an agent may take an
// error for a reason to block its user.
func Hook(args []string, stdin io.Reader, stdout io.Writer, getenv func(string) string) {
	defer func() { _ = recover() }()
	var call call
	for _, arg := range args {
		if slices.Contains(setup.Agents(), setup.Agent(arg)) && call.agent == "" {
			call.agent = setup.Agent(arg)
		} else if slices.Contains(Events(), Event(arg)) && call.event == "" {
			call.event = Event(arg)
		}
	}
	if off := getenv("PLANWATCHD_OFF"); call.agent == "" || call.event == "" || off != "" && off != "0" {
		return
	}
	in, ok := readInput(stdin)
	paths, err := config.Locate(getenv)
	if !ok || err != nil {
		return
	}
	cfg, err := config.Load(paths.Config)
	if err != nil { // the file may be saying no
		cfg.Normalize, cfg.Archive = false, false
	}
	call.input, call.ops, call.getenv = in, ops.New(cfg, paths), getenv
	ctx, cancel := context.WithTimeout(context.Background(), workTimeout)
	defer cancel()
	if message := call.answer(ctx); message != nil {
		_, _ = stdout.Write(fit(message, func(text string) []byte { return wrap(call.agent, call.event, text) }))
	}
}

func readInput(stdin io.Reader) (input, bool) {
	decoded := make(chan *input, 1)
	go func() { // the process exits without it if the input never comes
		var in *input
		if json.NewDecoder(io.LimitReader(stdin, maxInput)).Decode(&in) != nil {
			in = nil
			_, _ = io.Copy(io.Discard, stdin) // spare the agent a broken pipe
		}
		decoded <- in
	}()
	select {
	case in := <-decoded:
		if in == nil {
			return input{}, false
		}
		return *in, true
	case <-time.After(inputTimeout):
		return input{}, false
	}
}

type call struct {
	input
	agent  setup.Agent
	event  Event
	ops    *ops.Ops
	getenv func(string) string
}

// answer does the event's work, and returns what to tell the agent, or nil.
func (c *call) answer(ctx context.Context) message {
	if c.isEcho() || c.event == PostTool && !workspace.IsMarkdown(c.ToolInput.FilePath) {
		return nil
	}
	root, err := c.root()
	if err != nil {
		return nil
	}
	switch c.event {
	case SessionStart:
		continued := c.Source == "clear" || c.Source == "compact"
		briefing, _ := c.ops.StartSession(ctx, root, c.session(), continued)
		return briefingMessage(briefing)
	case Prompt:
		return promptMessage(c.ops.BeginTurn(root, store.Session{ID: c.sessionID()}))
	case PostTool:
		edited, _ := c.ops.AfterEdit(ctx, ops.Target{Root: root, Plan: c.editedFile()}, c.session())
		return editMessage(edited)
	case Stop:
		finished := c.Status == "" || c.Status == "completed" // Cursor also reports aborted turns
		unfinished, _ := c.ops.EndTurn(ctx, root, c.session(), finished)
		return gateMessage(unfinished)
	default:
		if c.Reason != "clear" { // the session goes on under a new id, and takes its plans along
			_ = c.ops.EndSession(ctx, root, c.session())
		}
		return nil
	}
}

// isEcho reports whether Cursor is running Claude Code's hook as well as its own.
func (c *call) isEcho() bool {
	if c.agent != setup.Claude || c.CursorVersion == "" {
		return false
	}
	hooks, _ := setup.Inspect(setup.Cursor, setup.Options{Home: c.ops.Paths.Home, Getenv: c.getenv})
	return hooks.Installed
}

// shells stand between an agent and its hook.
var shells = []string{"sh", "dash", "bash", "zsh", "ksh", "fish", "ash", "busybox", "env", "timeout"}

// session names the agent's session and its process, which is the nearest
// ancestor that is no shell unless the agent says.
func (c *call) session() store.Session {
	s := store.Session{ID: c.sessionID(), Agent: string(c.agent)}
	if pid, err := strconv.Atoi(c.getenv("CLAUDE_PID")); err == nil && c.agent == setup.Claude {
		s.Process = proc.Identify(pid)
		return s
	}
	for p := range proc.Ancestors {
		if !slices.Contains(shells, p.Name) {
			s.Process = p.ID
			break
		}
	}
	return s
}
