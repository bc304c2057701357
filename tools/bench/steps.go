package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"planwatchd/tools/internal/rig"
)

// laterSteps is how many steps of each run are timed after its first.
const laterSteps = 3

// stepAgent edits three files, or is blocked at the step after those that are timed.
// The plan then stays open, so that no copy is deleted while others are timed.
var stepAgent = fmt.Sprintf(`cat > /dev/null
[ "$PLANWATCHD_STEP" != 1.%d ] || exec echo 'RESULT: blocked: that will do'
for file in src/part0/package0/file[012].go; do echo "$ROUND-$PLANWATCHD_STEP" >> "$file"; done
echo 'RESULT: done'
`, laterSteps+2)

// stepCosts is what one round has measured in one project.
type stepCosts struct {
	first, later, cp, status span
	memory                   size
}

func medianCosts(rounds []stepCosts) stepCosts {
	return stepCosts{
		first:  median(pluck(rounds, func(c stepCosts) span { return c.first })),
		later:  median(pluck(rounds, func(c stepCosts) span { return c.later })),
		cp:     median(pluck(rounds, func(c stepCosts) span { return c.cp })),
		status: median(pluck(rounds, func(c stepCosts) span { return c.status })),
		memory: median(pluck(rounds, func(c stepCosts) size { return c.memory })),
	}
}

func (b bench) measureSteps(ctx context.Context) ([]row, error) {
	const few, many = 15_000, 100_000
	script := filepath.Join(b.Dir, "agent.sh")
	settings := fmt.Sprintf("agents: {stand-in: {command: [sh, %q]}}\n", script)
	if err := errors.Join(rig.WriteFile(script, stepAgent), b.Configure(settings)); err != nil {
		return nil, err
	}
	// The sizes take turns too, so that a change in the machine's load does not pass for growth.
	var trials []trial[stepCosts]
	for _, files := range []int{few, many} {
		root := filepath.Join(b.Dir, "projects", fmt.Sprint(files))
		if err := b.makeLargeRepository(ctx, root, files); err != nil {
			return nil, err
		}
		trials = append(trials, b.stepsTrial(ctx, root))
	}
	costs, err := interleave(5, trials...)
	if err != nil {
		return nil, err
	}
	small := medianCosts(costs[0])
	large := medianCosts(costs[1])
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

// stepsTrial times cp -a, a run and git status, each with nothing left to write back from the one before.
func (b bench) stepsTrial(ctx context.Context, root string) trial[stepCosts] {
	round := 0
	return func() (c stepCosts, err error) {
		round++
		syscall.Sync()
		c.cp, err = timed(b.Command(ctx, root, "cp", "-a", "src", fmt.Sprint(root, "-cp", round)))
		if err != nil {
			return c, err
		}
		steps, peak, err := b.runSteps(ctx, root, round)
		if err != nil {
			return c, err
		}
		c.first = steps[0]
		c.later = median(steps[1:])
		c.memory = peak
		syscall.Sync()
		times, err := interleave(laterSteps, func() (span, error) {
			return timed(b.Command(ctx, root, "git", "--no-optional-locks", "status", "--porcelain"), "file0.go")
		})
		if err == nil {
			c.status = median(times[0])
		}
		return c, err
	}
}

// runSteps runs a new plan. A step lasts until the plan says that it is done, and the first begins with the process.
func (b bench) runSteps(ctx context.Context, root string, round int) (steps []span, peak size, err error) {
	var text strings.Builder
	fmt.Fprintf(&text, "%s- AND: Round %d [PENDING]\n", planHeader(fmt.Sprint("Round ", round)), round)
	for step := 1; step <= laterSteps+2; step++ {
		fmt.Fprintf(&text, "  - ACTION: Step %[2]d of round %[1]d [PENDING]\n"+
			"    - Verify: `grep -qx %[1]d-1.%[2]d src/part0/package0/file0.go`\n", round, step)
	}
	path := filepath.Join(root, fmt.Sprint(round, ".and-or.md"))
	cmd := b.Planwatchd(ctx, root, "run", "--yes", "--agent", "stand-in", "--plan", path)
	cmd.Env = append(cmd.Env, fmt.Sprint("ROUND=", round))
	var output rig.Log
	cmd.Stdout = &output
	cmd.Stderr = &output
	if err := errors.Join(rig.WriteFile(path, text.String()), resetPeakMemory()); err != nil {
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
