package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"planwatchd/tools/internal/rig"
)

const checkedSteps = 30

// measureChecks counts the runs of checks in a plan whose steps each have their own, and pass at the first attempt.
func (b bench) measureChecks(ctx context.Context) (rows []row, err error) {
	const (
		n     = checkedSteps
		plain = n * (n + 7) / 2 // n+1 in the trial, one before each later step, and k+1 after step k
	)
	for i, c := range []struct {
		work, script string
		limit        count
	}{
		{"Runs of checks for 30 steps, with `--check`", "", plain},
		{"The same, with a new test in each step", "echo test > tests/$PLANWATCHD_STEP", plain + n*(n+5)/2},
	} {
		runs, err := b.traceChecks(ctx, fmt.Sprint("checks", i), c.script)
		if err != nil {
			return nil, err
		}
		repeats := len(runs) - len(slices.Compact(slices.Sorted(slices.Values(runs))))
		rows = append(rows, limitRow(c.work, count(len(runs)), c.limit),
			limitRow("Of those, repeats on the same files", count(repeats), 0))
	}
	return rows, nil
}

// traceChecks runs the plan, and returns a line for each run of a check, with a sum of the files that it ran on.
func (b bench) traceChecks(ctx context.Context, name, script string) ([]string, error) {
	trace := filepath.Join(b.Dir, name+".trace")
	traced := func(check string) string {
		return fmt.Sprintf("echo %s $(ls src tests | cksum) >> '%s'", check, trace)
	}
	var text strings.Builder
	text.WriteString(planHeader(name) + "- AND: Goal [PENDING]\n")
	for step := 1; step <= checkedSteps; step++ {
		id := fmt.Sprint("1.", step)
		fmt.Fprintf(&text, "  - ACTION: Write %[1]s [PENDING]\n    - Verify: `%s; test -f src/%[1]s`\n", id, traced(id))
	}
	agent := "cat > /dev/null; echo work > src/$PLANWATCHD_STEP\n" + script + "\necho 'RESULT: done'"
	root, err := b.Project(name, text.String())
	err = errors.Join(err, b.Configure(fmt.Sprintf("agents: {stand-in: {command: [sh, -c, %q]}}\n", agent)),
		rig.WriteFile(filepath.Join(root, "src/old"), ""), rig.WriteFile(filepath.Join(root, "tests/old"), ""))
	if err != nil {
		return nil, err
	}
	cmd := b.Planwatchd(ctx, root, "run", "--yes", "--agent", "stand-in", "--check", traced("plan"))
	if _, err := timed(cmd, fmt.Sprint(checkedSteps, " verified")); err != nil {
		return nil, err
	}
	lines, err := os.ReadFile(trace)
	return slices.Collect(strings.Lines(string(lines))), err
}
