// Package hook answers the hooks of coding agents. It reads the payload, calls
// ops and words the result. The agent's profile says how to wrap the answer.
package hook

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"slices"
	"time"

	"planwatchd/internal/agent"
	"planwatchd/internal/agent/setup"
	"planwatchd/internal/config"
	"planwatchd/internal/ledger"
	"planwatchd/internal/ops"
	"planwatchd/internal/proc"
	"planwatchd/internal/workspace"
)

// workTimeout leaves room inside the shortest timeout that people give hooks.
const workTimeout = 3 * time.Second

// Run answers one call, given the words after `hook`. It cannot fail: whatever
// goes wrong, a panic included, it prints nothing, since an agent may take an
// error for a reason to block its user.
func Run(args []string, stdin io.Reader, stdout io.Writer, getenv func(string) string) {
	defer func() { _ = recover() }()
	profile, hook, ok := parseArgs(args)
	if !ok || turnedOff(getenv) {
		return
	}
	input, ok := readPayload(stdin)
	paths, err := config.Locate(getenv)
	if !ok || err != nil {
		return
	}
	cfg, err := config.Load(paths.Config)
	if err != nil { // the unreadable file may turn these off, so do neither
		cfg.Normalize = false
		cfg.Archive = false
	}
	c := call{payload: input, profile: profile, hook: hook, ops: ops.New(cfg, paths), getenv: getenv}
	ctx, cancel := context.WithTimeout(context.Background(), workTimeout)
	defer cancel()
	if message := c.handle(ctx); message != nil {
		_, _ = stdout.Write(fit(message, profile.Answers[hook], maxOutput(hook)))
	}
}

// parseArgs takes the first agent and the first hook among args, and ignores the rest.
func parseArgs(args []string) (profile agent.Profile, hook agent.Hook, ok bool) {
	for _, arg := range args {
		if profile.Name == "" {
			profile, _ = agent.Find(agent.Name(arg))
		}
		if hook == "" && slices.Contains(agent.Hooks(), agent.Hook(arg)) {
			hook = agent.Hook(arg)
		}
	}
	return profile, hook, profile.Name != "" && hook != ""
}

func turnedOff(getenv func(string) string) bool {
	off := getenv("PLANWATCHD_OFF")
	return off != "" && off != "0"
}

// call is one run of a hook.
type call struct {
	payload
	profile agent.Profile
	hook    agent.Hook
	ops     *ops.Ops
	getenv  func(string) string
}

// handle does the hook's work, and returns what to tell the agent, or nil.
func (c *call) handle(ctx context.Context) message {
	if c.isDuplicate() || c.hook == agent.PostTool && !workspace.IsMarkdown(c.filePath) {
		return nil
	}
	root, err := c.root()
	if err != nil {
		return nil
	}
	switch c.hook {
	case agent.SessionStart:
		continued := c.source == "clear" || c.source == "compact"
		briefing, _ := c.ops.StartSession(ctx, root, c.session(), continued)
		return briefingMessage(briefing)
	case agent.Prompt:
		return promptMessage(c.ops.BeginTurn(root, ledger.Session{ID: c.sessionID}))
	case agent.PostTool:
		edited, _ := c.ops.AfterEdit(ctx, ops.Target{Root: root, Plan: c.editedFile()}, c.session())
		return editMessage(edited)
	case agent.Stop:
		finished := !c.cutShort
		unfinished, _ := c.ops.EndTurn(ctx, root, c.session(), finished)
		return gateMessage(unfinished)
	default:
		if c.reason != "clear" { // after a clear the session goes on under a new id, and keeps its plans
			_ = c.ops.EndSession(ctx, root, c.session())
		}
		return nil
	}
}

// isDuplicate reports whether another agent is running this agent's hook as well as its own.
func (c *call) isDuplicate() bool {
	sender, _ := agent.Find(c.signedBy)
	if sender.AlsoRunsHooksOf != c.profile.Name {
		return false
	}
	hooks, _ := setup.Inspect(sender.Name, setup.Options{Home: c.ops.Paths.Home, Getenv: c.getenv})
	return hooks.Installed
}

// root is the project that the call is about: for an edit, the one that holds the file.
func (c *call) root() (string, error) {
	if c.hook == agent.PostTool {
		if root, found, err := c.ops.FindRoot(filepath.Dir(c.editedFile())); found || err != nil {
			return root, err
		}
	}
	root, _, err := c.ops.FindRoot(c.folder())
	return root, err
}

// folder is where the agent is working. The payload comes first, because
// unlike the environment it follows the agent into a worktree.
func (c *call) folder() string {
	switch {
	case c.cwd != "":
		return c.cwd
	case len(c.roots) > 0:
		return c.roots[0]
	}
	return cmp.Or(agent.HookProjectDir(c.getenv), ".")
}

func (c *call) editedFile() string {
	if filepath.IsAbs(c.filePath) {
		return c.filePath
	}
	path, _ := filepath.Abs(filepath.Join(c.folder(), c.filePath))
	return path
}

// session names the agent's session and its process. Unless the environment
// names the process, it is the nearest ancestor that is not a shell.
func (c *call) session() ledger.Session {
	session := ledger.Session{ID: c.sessionID, Agent: c.profile.Name}
	if pid, named := c.profile.PID(c.getenv); named {
		session.Process = proc.Identify(pid)
		return session
	}
	for ancestor := range proc.Ancestors {
		if !isShell(ancestor.Name) {
			session.Process = ancestor.ID
			break
		}
	}
	return session
}

// isShell reports whether a program is one of those that agents start their hooks through.
func isShell(program string) bool {
	shells := []string{"sh", "dash", "bash", "zsh", "ksh", "fish", "ash", "busybox", "env", "timeout"}
	return slices.Contains(shells, program)
}
