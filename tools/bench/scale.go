package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"planwatchd/internal/agent"
	"planwatchd/internal/project/planfiles"
	"planwatchd/tools/internal/rig"
)

const (
	manyPlans    = 2000
	manyArchives = 5000
	hookBudget   = span(3 * time.Second)
	ownPlan      = "plans/own.md"
	// crowdSession owns that plan.
	crowdSession = "crowd"
)

// stepPlan returns a crash-proof plan of ten steps, which is either completed or just begun.
func stepPlan(id string, completed bool, moreKeys string) string {
	state := "status: in-progress\ncheckpoint: none"
	box := " "
	if completed {
		state = "status: completed\ncheckpoint: step-10"
		box = "x"
	}
	var b strings.Builder
	fmt.Fprintf(&b, "---\nplan-id: %s\ncreated: 2026-06-19T10:00:00Z\n%s\n%stotal-steps: 10\n---\n\n", id, state, moreKeys)
	for n := 1; n <= 10; n++ {
		fmt.Fprintf(&b, "[%s] Step %d: Write module %d\n    Files: src/%d.go\n", box, n, n, n)
	}
	return b.String()
}

func addStepPlans(dir, prefix string, n int, completed bool) error {
	for i := range n {
		id := fmt.Sprint(prefix, i)
		if err := rig.WriteFile(filepath.Join(dir, id+".md"), stepPlan(id, completed, "")); err != nil {
			return err
		}
	}
	return nil
}

// crowdedProject makes a git project with one plan at ownPlan.
func (b bench) crowdedProject(ctx context.Context, moreKeys string) (string, error) {
	root := filepath.Join(b.Dir, "crowded")
	if err := rig.WriteFile(filepath.Join(root, ownPlan), stepPlan("own", false, moreKeys)); err != nil {
		return "", err
	}
	_, err := rig.Output(b.Command(ctx, root, "git", "init", "-q"))
	return root, err
}

func (b bench) measureManyPlans(ctx context.Context) ([]row, error) {
	const work = "2,000 open plans: "
	root, err := b.crowdedProject(ctx, "")
	if err == nil {
		err = addStepPlans(filepath.Join(root, "plans"), "open", manyPlans, false)
	}
	if err != nil {
		return nil, err
	}
	unseen, err := b.slowestHook(ctx, work+"the slowest hook, at first sight", root)
	if err != nil {
		return nil, err
	}
	// Unlike a hook, this records every plan, as the daemon would.
	if _, err := rig.Output(b.Planwatchd(ctx, root, "recover", "--dry-run", "--plan", ownPlan)); err != nil {
		return nil, err
	}
	seen, err := b.slowestHook(ctx, work+"the slowest hook, with all of them recorded", root)
	if err != nil {
		return nil, err
	}
	prompt, err := b.crowdedPrompt(ctx, work, root)
	return []row{unseen, seen, prompt}, err
}

func (b bench) measureManyArchives(ctx context.Context) ([]row, error) {
	const work = "5,000 archives, one a dependency: "
	root, err := b.crowdedProject(ctx, fmt.Sprintf("depends-on: [done%d]\n", manyArchives-1))
	if err != nil {
		return nil, err
	}
	branch := filepath.Join(root, "plans", "branch")
	if err := addStepPlans(branch, "open", 20, false); err != nil {
		return nil, err
	}
	if _, err := rig.Output(b.hookCommand(ctx, root, agent.SessionStart, crowdSession)); err != nil {
		return nil, err
	}
	// The archives are newer than the plans that vanish, so any of them could be one of those.
	if err := addStepPlans(filepath.Join(root, planfiles.HistoryDir), "done", manyArchives, true); err != nil {
		return nil, err
	}
	if err := os.RemoveAll(branch); err != nil {
		return nil, err
	}
	slowest, err := b.slowestHook(ctx, work+"the slowest hook, after 20 plans vanish", root)
	if err != nil {
		return nil, err
	}
	prompt, err := b.crowdedPrompt(ctx, work, root)
	return []row{slowest, prompt}, err
}

// slowestHook runs each hook of a session once, and reports the one that took longest.
func (b bench) slowestHook(ctx context.Context, work, root string) (row, error) {
	var longest span
	var slowest agent.Hook
	for _, step := range []struct {
		hook  agent.Hook
		proof string
	}{
		{agent.SessionStart, "recovery report"}, {agent.PostTool, ""}, {agent.Prompt, "this session's plan"},
		{agent.SubagentStart, "recovery report"}, {agent.Stop, ""}, {agent.PreCompact, ""},
		{agent.Prompt, "recovery report"}, {agent.SessionEnd, ""},
	} {
		took, err := timed(b.hookAbout(ctx, root, ownPlan, step.hook, crowdSession), step.proof)
		if err != nil {
			return row{}, err
		}
		if took > longest {
			longest = took
			slowest = step.hook
		}
	}
	return limitRow(fmt.Sprintf("%s (`%s`, one run)", work, slowest), longest, hookBudget), nil
}

// crowdedPrompt compares the prompt hook of the owner of ownPlan with the usual one.
func (b bench) crowdedPrompt(ctx context.Context, work, root string) (row, error) {
	usual, err := b.promptTrial(ctx)
	if err != nil {
		return row{}, err
	}
	if _, err := rig.Output(b.hookAbout(ctx, root, ownPlan, agent.PostTool, crowdSession)); err != nil {
		return row{}, err
	}
	crowded := func() (span, error) {
		return timed(b.hookCommand(ctx, root, agent.Prompt, crowdSession), "this session's plan", "Write module 1")
	}
	times, err := interleave(hookRounds, crowded, usual)
	if err != nil {
		return row{}, err
	}
	return comparisonRow(work+"the prompt hook", median(times[0]), median(times[1]), "with one plan").atMost(2), nil
}
