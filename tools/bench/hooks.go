package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"planwatchd/internal/agent"
	"planwatchd/tools/internal/rig"
)

const hookRounds = 100

// hookCommand makes the call that Claude Code would. This process stands for the agent.
func (b bench) hookCommand(ctx context.Context, root string, event agent.Hook, session string) *exec.Cmd {
	return b.hookAbout(ctx, root, rig.PlanFile, event, session)
}

// hookAbout is hookCommand for a session whose last tool wrote the file at path.
func (b bench) hookAbout(ctx context.Context, root, path string, event agent.Hook, session string) *exec.Cmd {
	input, _ := json.Marshal(map[string]any{ // strings always encode
		"session_id": session,
		"cwd":        root,
		"source":     "startup",
		"tool_input": map[string]string{"file_path": filepath.Join(root, path)},
		"tool_name":  "Edit",
	})
	cmd := b.Planwatchd(ctx, root, "hook", "claude", string(event))
	cmd.Stdin = bytes.NewReader(input)
	return cmd
}

// ownedProject makes a project with a typical plan that a session owns.
func (b bench) ownedProject(ctx context.Context, session string) (string, error) {
	root, err := b.Project(session, treePlan(typicalNodes))
	if err == nil {
		_, err = rig.Output(b.hookCommand(ctx, root, agent.PostTool, session))
	}
	return root, err
}

// promptTrial is the prompt hook of a session that owns a typical plan.
func (b bench) promptTrial(ctx context.Context) (trial[span], error) {
	const session = "owner"
	root, err := b.ownedProject(ctx, session)
	return func() (span, error) {
		return timed(b.hookCommand(ctx, root, agent.Prompt, session), "this session's plan", "Try the first")
	}, err
}

func (b bench) measurePrompt(ctx context.Context) ([]row, error) {
	ours, err := b.promptTrial(ctx)
	if err != nil {
		return nil, err
	}
	version, err := pythonVersion(ctx)
	if err != nil {
		return nil, err
	}
	peer, err := b.installPlanningWithFiles(ctx)
	if err != nil {
		return nil, err
	}
	project := filepath.Join(b.Dir, "peer")
	if err := copyPeerTemplates(peer, project); err != nil {
		return nil, err
	}
	script := filepath.Join(peer, "scripts", "inject-plan.py")
	theirs := func() (span, error) {
		cmd := b.Command(ctx, project, systemPython, "-I", script, "--context=userprompt")
		return timed(cmd, "ACTIVE PLAN", "# Task Plan")
	}
	installed, err := b.installedPromptTrial(ctx)
	if err != nil {
		return nil, err
	}
	theirsInShell := func() (span, error) {
		cmd := b.Command(ctx, project, "/bin/sh", "-c", systemPython+` -I "$0" --context=userprompt`, script)
		return timed(cmd, "ACTIVE PLAN", "# Task Plan")
	}
	times, err := interleave(hookRounds, ours, theirs, installed, theirsInShell)
	if err != nil {
		return nil, err
	}
	const work = "`hook claude prompt`, owner of a 20-node plan"
	name := "planning-with-files " + planningVersion + ", " + version
	return []row{
		comparisonRow(work, median(times[0]), median(times[1]), name).atMost(0.1),
		comparisonRow("The same as `setup` installs it, in a shell", median(times[2]), median(times[3]), "in a shell too"),
	}, nil
}

// installedPromptTrial is promptTrial with the command line that `setup` writes, run as an agent would run it.
func (b bench) installedPromptTrial(ctx context.Context) (trial[span], error) {
	const session = "installed"
	root, err := b.ownedProject(ctx, session)
	if err != nil {
		return nil, err
	}
	if _, err := rig.Output(b.Planwatchd(ctx, root, "setup", "claude")); err != nil {
		return nil, err
	}
	line, err := installedPromptCommand(b.Paths.Home)
	return func() (span, error) {
		cmd := b.Command(ctx, root, "/bin/sh", "-c", line)
		cmd.Stdin = b.hookCommand(ctx, root, agent.Prompt, session).Stdin
		return timed(cmd, "this session's plan", "Try the first")
	}, err
}

func installedPromptCommand(home string) (string, error) {
	var settings struct {
		Hooks struct {
			UserPromptSubmit []struct{ Hooks []struct{ Command string } }
		}
	}
	data, err := os.ReadFile(filepath.Join(home, ".claude", "settings.json"))
	if err == nil {
		err = json.Unmarshal(data, &settings)
	}
	if err != nil {
		return "", err
	}
	groups := settings.Hooks.UserPromptSubmit
	if len(groups) == 0 || len(groups[0].Hooks) == 0 {
		return "", errors.New("setup installed no prompt hook")
	}
	return groups[0].Hooks[0].Command, nil
}

// copyPeerTemplates gives project the files that planning-with-files starts a plan with.
func copyPeerTemplates(peer, project string) error {
	for _, name := range []string{"task_plan.md", "findings.md", "progress.md"} {
		template, err := os.ReadFile(filepath.Join(peer, "templates", name))
		if err != nil {
			return err
		}
		if err := rig.WriteFile(filepath.Join(project, name), string(template)); err != nil {
			return err
		}
	}
	return nil
}

func (b bench) measureSessionStart(ctx context.Context) ([]row, error) {
	prompt, err := b.promptTrial(ctx)
	if err != nil {
		return nil, err
	}
	root, err := b.makeRepository(ctx)
	if err != nil {
		return nil, err
	}
	// Each is a new session, which has to be recorded, and finds the plan stale.
	start := func(env ...string) (span, error) {
		cmd := b.hookCommand(ctx, root, agent.SessionStart, rand.Text())
		cmd.Env = append(cmd.Env, env...)
		return timed(cmd, "recovery report", "Commit 5", "pkg0/0.go")
	}
	calls, err := b.recordGit(start)
	if err != nil {
		return nil, err
	}
	times, err := interleave(hookRounds,
		func() (span, error) { return start() },
		func() (span, error) { return b.replayGit(ctx, root, calls) },
		prompt)
	if err != nil {
		return nil, err
	}
	gitTime := median(times[1])
	promptTime := median(times[2])
	const (
		work = "`hook claude session-start`, full report"
		note = "The session-start hook makes %d git calls, which take %v one after another. The prompt hook takes %v."
	)
	r := comparisonRow(work, median(times[0]), gitTime+promptTime, "its git calls and the prompt hook")
	return []row{r.atMost(1.5).withNote(note, len(calls), gitTime, promptTime)}, nil
}
