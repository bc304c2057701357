package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/app/runs"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
	"planwatchd/tools/internal/rig"
)

// A trial takes one plan to its end, in a project of its own.
type trial struct {
	*soak
	random   *rand.Rand
	tree     *node
	expected expectation
	root     string
	witness  string
	aims     []aim
	notes    string   // what a person has written in the project
	log      []string // what was done to the plan, for the report of a breach
}

func (s *soak) newTrial(number int) (t *trial, err error) {
	t = &trial{
		soak:    s,
		random:  rand.New(rand.NewPCG(s.seed, uint64(number))),
		witness: filepath.Join(s.box.Dir, "witness"),
	}
	t.tree = generate(t.random)
	t.expected = expect(t.tree)
	t.aims = []aim{{"while rolling back", t.isRollingBack, 25 * time.Millisecond}}
	t.root, err = s.box.Project(fmt.Sprint(number), t.tree.markdown(fmt.Sprint("Soak ", number)))
	return t, errors.Join(err, rig.WriteFile(t.witness, ""), t.writeFiles())
}

func (t *trial) run(ctx context.Context) error { return t.drive(ctx, t.auditAndResume) }

// drive enqueues the plan with some flags, and kills its runs until resume says that it is over.
func (t *trial) drive(ctx context.Context, resume func(context.Context) (over bool, err error), flags ...string) error {
	ctx, cancel := context.WithTimeout(ctx, planTimeout)
	defer cancel()
	if err := t.planwatchd(ctx, append([]string{"enqueue", "--yes"}, flags...)...); err != nil {
		return err
	}
	for over := false; !over; {
		latest, err := t.latestRun(ctx)
		switch {
		case err != nil:
		case !inFlight(latest):
			over, err = resume(ctx)
		case t.wantsKills():
			err = t.killAtRandom(ctx, latest)
		}
		if err != nil {
			return err
		}
	}
	// Otherwise each restart of the daemon would rescan all the earlier plans.
	return errors.Join(t.planwatchd(ctx, "remove"), os.RemoveAll(t.root))
}

func inFlight(r view.Run) bool { return r.State == run.Queued || r.State == run.Running }

func (t *trial) latestRun(ctx context.Context) (view.Run, error) {
	queue, err := rig.Query[runs.Queue](ctx, t.box, t.root, "queue")
	err = errors.Join(err, t.daemon.Check())
	if err != nil {
		return view.Run{}, err
	}
	if len(queue.Runs) == 0 {
		return view.Run{}, errors.New("the queue has lost the run")
	}
	return queue.Runs[len(queue.Runs)-1], nil
}

// planwatchd runs a command in the project. Only these calls have WITNESS, so a
// command that got the daemon's environment instead of its submitter's fails.
func (t *trial) planwatchd(ctx context.Context, args ...string) error {
	t.logf("planwatchd %s", strings.Join(args, " "))
	cmd := t.box.Planwatchd(ctx, t.root, args...)
	cmd.Env = append(cmd.Env, "WITNESS="+t.witness, "PATH="+t.bin()+":"+os.Getenv("PATH"))
	_, err := rig.Output(cmd)
	return err
}

// planPath finds the plan, which must be in its place or in the history, once.
func (t *trial) planPath() (path string, archived bool, err error) {
	inPlace, _ := filepath.Glob(filepath.Join(t.root, rig.PlanFile))
	history, _ := filepath.Glob(filepath.Join(t.root, planfiles.HistoryDir, "*.md"))
	copies := slices.Concat(inPlace, history)
	if len(copies) != 1 {
		return "", false, fmt.Errorf("there are %d copies of the plan: %v", len(copies), copies)
	}
	return copies[0], len(history) == 1, nil
}

// planIsOver reports whether nothing is left to do for a plan.
func planIsOver(status plan.Status, archived bool) bool {
	return archived || status == plan.StatusFailed
}

func (t *trial) logf(format string, args ...any) {
	t.log = append(t.log, fmt.Sprintf(format, args...))
}

// breachReport gathers all that explains a breach, since the files are removed at exit.
func (t *trial) breachReport() string {
	path, _, _ := t.planPath()
	text, _ := os.ReadFile(path)
	witnessed, _ := readWitness(t.witness)
	return fmt.Sprintf("\nSteps:\n%s\n\nWitnessed: %q\nExpected: %q\n\n%s",
		strings.Join(t.log, "\n"), witnessed, t.expected.effects, text)
}
