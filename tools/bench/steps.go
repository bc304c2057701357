package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"planwatchd/tools/internal/rig"
)

// laterSteps is how many steps of each run are timed after its first.
const laterSteps = 5

// stepAgent edits three files, or is blocked at the step after those that are timed.
// The plan then stays open, so that no copy is deleted while others are timed.
var stepAgent = fmt.Sprintf(`cat > /dev/null
[ "$PLANWATCHD_STEP" != 1.%d ] || exec echo 'RESULT: blocked: that will do'
for file in src/part0/package0/file[012].go; do echo "$ROUND-$PLANWATCHD_STEP" >> "$file"; done
echo 'RESULT: done'
`, laterSteps+2)

// stepCosts are the medians for one size of project.
type stepCosts struct {
	first, later, cp, status span
	memory                   size
}

func (b bench) measureSteps(ctx context.Context) ([]row, error) {
	const few, many = 15_000, 100_000
	script := filepath.Join(b.Dir, "agent.sh")
	settings := fmt.Sprintf("agents: {stand-in: {command: [sh, %q]}}\n", script)
	if err := errors.Join(rig.WriteFile(script, stepAgent), b.Configure(settings)); err != nil {
		return nil, err
	}
	small, err := b.timeSteps(ctx, few, 7)
	if err != nil {
		return nil, err
	}
	large, err := b.timeSteps(ctx, many, 3)
	if err != nil {
		return nil, err
	}
	const growth = float64(many) / few
	return []row{
		comparisonRow("An agent's first step, 15,000 files", small.first, small.cp, "`cp -a`").atMost(2),
		comparisonRow("A later step", small.later, small.status, "`git status`").atMost(10),
		comparisonRow("The first step, 100,000 files", large.first, small.first, "15,000 files").atMost(growth),
		comparisonRow("A later step, 100,000 files", large.later, small.later, "15,000 files").atMost(growth),
		comparisonRow("That run's peak memory", large.memory, small.memory, "15,000 files").atMost(growth).
			withNote("At 100,000 files `cp -a` took %v, and `git status` %v.", large.cp, large.status),
	}, nil
}

func (b bench) timeSteps(ctx context.Context, files, rounds int) (stepCosts, error) {
	root := filepath.Join(b.Dir, "projects", fmt.Sprint(files))
	if err := b.makeLargeRepository(ctx, root, files); err != nil {
		return stepCosts{}, err
	}
	var peaks []size
	runPlan := func() ([]span, error) {
		steps, peak, err := b.runSteps(ctx, root, len(peaks))
		peaks = append(peaks, peak)
		return steps, err
	}
	copyTree := func() ([]span, error) {
		to, err := os.MkdirTemp(b.Dir, "cp")
		if err != nil {
			return nil, err
		}
		syscall.Sync()
		took, err := timed(b.Command(ctx, root, "cp", "-a", "src", to))
		return []span{took}, err
	}
	askGit := func() (times []span, err error) {
		syscall.Sync()
		for range laterSteps {
			took, failure := timed(b.Command(ctx, root, "git", "--no-optional-locks", "status", "--porcelain"), "file0.go")
			times = append(times, took)
			err = errors.Join(err, failure)
		}
		return times, err
	}
	times, err := interleave(rounds, runPlan, copyTree, askGit)
	if err != nil {
		return stepCosts{}, err
	}
	return stepCosts{
		first:  median(pluck(times[0], func(steps []span) span { return steps[0] })),
		later:  median(slices.Concat(pluck(times[0], func(steps []span) []span { return steps[1:] })...)),
		cp:     median(slices.Concat(times[1]...)),
		status: median(slices.Concat(times[2]...)),
		memory: median(peaks),
	}, nil
}

// runSteps runs a new plan. A step lasts until the plan says that it is done, and the first begins with the process.
func (b bench) runSteps(ctx context.Context, root string, round int) (steps []span, peak size, err error) {
	text := planHeader(fmt.Sprint("Round ", round)) + fmt.Sprintf("- AND: Round %d [PENDING]\n", round)
	for step := 1; step <= laterSteps+2; step++ {
		text += fmt.Sprintf("  - ACTION: Step %[2]d of round %[1]d [PENDING]\n"+
			"    - Verify: `grep -qx %[1]d-1.%[2]d src/part0/package0/file0.go`\n", round, step)
	}
	path := filepath.Join(root, fmt.Sprint(round, ".and-or.md"))
	cmd := b.Planwatchd(ctx, root, "run", "--yes", "--agent", "stand-in", "--plan", path)
	cmd.Env = append(cmd.Env, fmt.Sprint("ROUND=", round))
	var output rig.Log
	cmd.Stdout = &output
	cmd.Stderr = &output
	if err := errors.Join(rig.WriteFile(path, text), resetPeakMemory()); err != nil {
		return nil, 0, err
	}
	syscall.Sync()
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, 0, err
	}
	for err == nil && len(steps) <= laterSteps {
		err = rig.Await(ctx, "a step to be done", 5*time.Minute, func() (bool, error) {
			err := rig.Sleep(ctx, 3*time.Millisecond)
			data, _ := os.ReadFile(path) // the next look will do
			return strings.Count(string(data), "[SUCCESS]") > len(steps), err
		})
		steps = append(steps, since(began))
		began = time.Now()
	}
	_ = cmd.Wait() // it ends blocked
	if err != nil {
		return nil, 0, fmt.Errorf("%w\n%s", err, output.String())
	}
	return steps, peakMemory(cmd), nil
}

// makeLargeRepository commits files of about 2 KB, 15 in a folder, with 60 ignore rules.
func (b bench) makeLargeRepository(ctx context.Context, root string, files int) error {
	for i := range files {
		path := fmt.Sprintf("%s/src/part%d/package%d/file%d.go", root, i/500, i/15, i)
		if err := rig.WriteFile(path, strings.Repeat(fmt.Sprintln("line", i), 200)); err != nil {
			return err
		}
	}
	// Git reads a file again if it is about as new as the index, hence the sleep.
	_, err := rig.Output(b.Command(ctx, root, "sh", "-ec", `
		for n in $(seq 20); do printf '*.x%s\n/out%s\ncache%s/\n' $n $n $n; done > .gitignore
		git init -q
		git add .
		git -c gc.auto=0 -c user.name=Bench -c user.email=bench@example.invalid commit -q -m First
		sync
		sleep 2
		git status`))
	return err
}
