// Package hooks answers the hooks of coding agents. It reads the payload, calls
// package sessions and words the result. The agent's profile says how to wrap the answer.
package hooks

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"planwatchd/internal/agent"
	"planwatchd/internal/app"
	"planwatchd/internal/app/sessions"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/config"
	"planwatchd/internal/hooks/setup"
	"planwatchd/internal/rules/ledger"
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
	c := call{payload: input, profile: profile, hook: hook, deps: app.New(cfg, paths), getenv: getenv}
	if app.RefuseInCopy(c.folder()) != nil || slices.Contains(args, setup.PluginFlag) && c.isAlsoSetUp() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), workTimeout)
	defer cancel()
	if hook == agent.SubagentStart && len(profile.LocalSubagents) > 0 {
		_, _ = stdout.Write(c.extendDelegation(ctx))
	} else if message := c.handle(ctx); message != nil {
		_, _ = stdout.Write(fit(message, c.answer(), maxOutput(hook)))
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
	deps    *app.Deps
	getenv  func(string) string
}

// handle does the hook's work, and returns what to tell the agent, or nil.
func (c *call) handle(ctx context.Context) message {
	if c.isDuplicate() {
		return nil
	}
	chat := sessions.Open(c.deps, c.session(), append([]string{c.folder()}, c.roots...))
	switch c.hook {
	case agent.SessionStart:
		if c.beginning() == sessions.Cleared && c.profile.IgnoresStartOutputAfterClear {
			chat.StartSilently(sessions.Cleared)
			return nil
		}
		return briefingMessage(chat.Start(ctx, c.beginning()))
	case agent.SubagentStart:
		return subagentMessage(chat.Start(ctx, sessions.Delegated))
	case agent.Prompt:
		return promptedMessage(chat.BeginTurn(ctx))
	case agent.PostTool:
		return feedbackMessage(chat.AfterTool(ctx, c.toolUse()))
	case agent.Stop:
		if c.agentID == "" { // the parent's turn goes on after a subagent's
			return gateMessage(chat.EndTurn(ctx, !c.cutShort))
		}
	case agent.PreCompact:
		if c.trigger != "auto" || !c.profile.AnnouncesEveryCompactionCheck {
			chat.LoseContext()
		}
	case agent.SessionEnd:
		chat.End(ctx, c.reason == "clear")
	}
	return nil
}

func (c *call) beginning() sessions.Beginning {
	switch c.source {
	case "clear":
		return sessions.Cleared
	case "compact":
		return sessions.Compacted
	}
	return sessions.Started
}

// answer returns the template of the hook's answer. An agent that runs another's hooks has its own way to go on.
func (c *call) answer() string {
	if sender, found := agent.Find(c.signedBy); found && c.hook == agent.Stop {
		return sender.Answers[c.hook]
	}
	return c.profile.Answers[c.hook]
}

func (c *call) setupOptions() setup.Options {
	return setup.Options{Home: c.deps.Paths.Home, Getenv: c.getenv}
}

// isAlsoSetUp reports, for a plugin's call, whether the agent's own settings have this hook too.
func (c *call) isAlsoSetUp() bool { return setup.HasHook(c.profile.Name, c.hook, c.setupOptions()) }

// isDuplicate reports whether another agent is running this agent's hook as well as its own.
func (c *call) isDuplicate() bool {
	sender, _ := agent.Find(c.signedBy)
	if sender.AlsoRunsHooksOf != c.profile.Name {
		return false
	}
	hooks, _ := setup.Inspect(sender.Name, c.setupOptions())
	return hooks.Installed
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
