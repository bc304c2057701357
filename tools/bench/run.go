package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"planwatchd/tools/internal/rig"
)

// trivialCommand is the command that every contender runs with `sh -c`.
// The byte that it adds proves that it ran.
const trivialCommand = "echo >> ran"

func (b bench) measureRun(ctx context.Context) ([]row, error) {
	const (
		few  = 200
		many = 2000
	)
	task, err := b.installTask(ctx)
	if err != nil {
		return nil, err
	}
	taskfile := "version: '3'\ntasks:\n  default:\n    cmds:\n" +
		strings.Repeat("      - sh -c '"+trivialCommand+"'\n", few)
	runTask := func(dir string) *exec.Cmd { return b.Command(ctx, dir, task) }
	times, err := interleave(9,
		b.planTrial(ctx, few, "Run"),
		b.loopTrial(ctx, few),
		b.commandsTrial(few, "Taskfile.yml", taskfile, runTask),
		b.planTrial(ctx, few, "Run", "Verify"),
		b.loopTrial(ctx, 2*few),
		b.planTrial(ctx, many, "Run"))
	if err != nil {
		return nil, err
	}
	const work = "`run` of 200 trivial commands"
	const note = "In the `run` rows each command is `sh -c '%s'`. " +
		"Only planwatchd records the outcomes, and it does so durably."
	ours := median(times[0])
	return []row{
		comparisonRow(work, ours, median(times[1]), "bash loop of `sh -c`").atMost(2),
		comparisonRow(work, ours, median(times[2]), "go-task "+taskVersion).atMost(1).withNote(note, trivialCommand),
		comparisonRow("The same with a `Verify:` on each", median(times[3]), median(times[4]), "bash loop of both").atMost(2),
		comparisonRow("One action in a plan of 2,000", median(times[5])/many, ours/few, "in a plan of 200").atMost(1.5),
	}, nil
}

// planTrial times a run of a plan in which each action has a trivial command under each of the keys.
func (b bench) planTrial(ctx context.Context, actions int, keys ...string) trial[span] {
	var plan strings.Builder
	plan.WriteString(planHeader("Run") + "- AND: Run [PENDING]\n")
	for i := range actions {
		fmt.Fprintf(&plan, "  - ACTION: Step %d [PENDING]\n", i+1)
		for _, key := range keys {
			fmt.Fprintf(&plan, "    - %s: `%s`\n", key, trivialCommand)
		}
	}
	runPlan := func(dir string) *exec.Cmd { return b.Planwatchd(ctx, dir, "run", "--yes") }
	return b.commandsTrial(actions*len(keys), rig.PlanFile, plan.String(), runPlan)
}

func (b bench) loopTrial(ctx context.Context, commands int) trial[span] {
	loop := fmt.Sprintf("for ((i = 0; i < %d; i++)); do sh -c '%s'; done", commands, trivialCommand)
	runLoop := func(dir string) *exec.Cmd { return b.Command(ctx, dir, "bash", "loop.sh") }
	return b.commandsTrial(commands, "loop.sh", loop, runLoop)
}

// commandsTrial times a program that runs n trivial commands, in a new folder that holds one file.
func (b bench) commandsTrial(n int, file, content string, program func(dir string) *exec.Cmd) trial[span] {
	return func() (span, error) {
		dir, err := os.MkdirTemp(b.Dir, "run")
		if err == nil {
			err = rig.WriteFile(filepath.Join(dir, file), content)
		}
		if err != nil {
			return 0, err
		}
		cmd := program(dir)
		took, err := timed(cmd)
		if ran, readErr := os.ReadFile(filepath.Join(dir, "ran")); err == nil && len(ran) != n {
			err = errors.Join(fmt.Errorf("%v ran %d commands of %d", cmd, len(ran), n), readErr)
		}
		return took, err
	}
}
