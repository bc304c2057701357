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

// trivial is the command that every contender runs with `sh -c`. The byte that it adds proves that it ran.
const trivial = "echo >> ran"

func (b bench) run(ctx context.Context) ([]row, error) {
	const few, many = 200, 2000
	task, err := b.task(ctx)
	if err != nil {
		return nil, err
	}
	loop := fmt.Sprintf("for ((i = 0; i < %d; i++)); do sh -c '%s'; done", few, trivial)
	taskfile := "version: '3'\ntasks:\n  default:\n    cmds:\n" + strings.Repeat("      - sh -c '"+trivial+"'\n", few)
	times, err := interleave(9,
		b.planTrial(ctx, few),
		b.commandsTrial(few, "loop.sh", loop, func(dir string) *exec.Cmd { return b.Command(ctx, dir, "bash", "loop.sh") }),
		b.commandsTrial(few, "Taskfile.yml", taskfile, func(dir string) *exec.Cmd { return b.Command(ctx, dir, task) }))
	if err != nil {
		return nil, err
	}
	long, err := b.planTrial(ctx, many)()
	if err != nil {
		return nil, err
	}
	const work = "`run` of 200 trivial commands"
	ours := median(times[0])
	return []row{
		versus(work, ours, median(times[1]), "bash loop of `sh -c`").atMost(3),
		versus(work, ours, median(times[2]), "go-task "+taskVersion).atMost(1).
			noting("In the `run` rows each command is `sh -c '%s'`. Only planwatchd records the outcomes, and it does so durably.", trivial),
		versus("`run` of 2,000, for each action (one run)", long/many, ours/few, "of 200"),
	}, nil
}

func (b bench) planTrial(ctx context.Context, actions int) trial[span] {
	var plan strings.Builder
	plan.WriteString(planHeader("Run") + "- AND: Run [PENDING]\n")
	for i := range actions {
		fmt.Fprintf(&plan, "  - ACTION: Step %d [PENDING]\n    - Run: `%s`\n", i+1, trivial)
	}
	return b.commandsTrial(actions, rig.PlanFile, plan.String(), func(dir string) *exec.Cmd { return b.Planwatchd(ctx, dir, "run", "--yes") })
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
