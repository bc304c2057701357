package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"planwatchd/internal/rules/run"
	"planwatchd/tools/internal/rig"
)

//go:embed standin.sh
var standIn string

const (
	attempts = 3
	jobs     = 3 // the default
	// never is the number of calls that an action needs if none can pass its check.
	never = 99
)

// An agentTrial is a trial whose actions are prose, and are handed to a stand-in.
type agentTrial struct {
	*trial
	// isParallel says that its parts go on side by side, and that its alternatives race.
	isParallel bool
	needs      map[string]int // how many calls' work each action's check wants
	// doomed has the actions that pass, in an alternative that then fails.
	doomed   []string
	receipts []string // the actions whose receipt the person has deleted
	renames  int      // of the person's folder

	// overAt has, for each action, how many entries the witness had when it was first seen with an outcome.
	overAt map[string]int
	// asked has the actions that were open at each `retry`, by how many entries the witness had by then.
	// The rest is since the last one.
	asked       map[int][]string
	interrupted int     // runs that were killed
	spend       float64 // as last seen
}

// installStandIns defines the agent "standin", and puts a "claude" where the trials' PATH begins.
func (s *soak) installStandIns() error {
	var err error
	for _, name := range []string{"standin", "claude"} {
		path := filepath.Join(s.bin(), name)
		err = errors.Join(err, rig.WriteFile(path, standIn), os.Chmod(path, 0o700))
	}
	const settings = "attempts: %d\nagents: {standin: {command: [%q]}}\n"
	return errors.Join(err, s.box.Configure(fmt.Sprintf(settings, attempts, filepath.Join(s.bin(), "standin"))))
}

func (s *soak) bin() string { return filepath.Join(s.box.Dir, "bin") }

func (s *soak) newAgentTrial(ctx context.Context, number int) (t *agentTrial, err error) {
	t = &agentTrial{isParallel: number%2 == 0, needs: map[string]int{}, overAt: map[string]int{}}
	t.asked = map[int][]string{}
	t.trial = &trial{
		soak:    s,
		random:  rand.New(rand.NewPCG(s.seed, uint64(number))),
		witness: filepath.Join(s.box.Dir, "witness"),
	}
	t.root, err = s.box.Project(fmt.Sprint(number), t.generate(number))
	t.aims = []aim{
		{"while copying", t.isCopying, 3 * time.Millisecond},
		{"while landing or taking out", t.isLanding, 40 * time.Millisecond},
	}
	return t, errors.Join(err, rig.WriteFile(t.witness, ""), t.writeFiles(ctx))
}

// generate writes a plan of actions and of ORs whose first alternative fails, perhaps after a step of it has landed.
// Some end in an action that fails. In a race, the first alternative may pass instead.
func (t *agentTrial) generate(number int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "# AND/OR Plan: Soak %d\nStatus: in_progress\n\n- AND: All\n", number)
	parallel := func(indent string) {
		if t.isParallel {
			text.WriteString(indent + "- Parallel: yes\n")
		}
	}
	parallel("  ")
	action := func(indent, id, score string, needs int) {
		t.needs[id] = needs
		fmt.Fprintf(&text, "%s- ACTION: Work on %s%s\n", indent, id, score)
		fmt.Fprintf(&text, "%s  - Verify: `test $(grep -c . work/%s) -ge %d`\n", indent, id, needs)
		for attempt := range min(needs, attempts) {
			t.expected.effects = append(t.expected.effects, entry(fmt.Sprint(command, " ", id, " ", attempt+1)))
		}
	}
	const parts = 3
	for part := 1; part <= parts; part++ {
		id := fmt.Sprint("1.", part)
		switch shape := t.random.IntN(4); {
		case part == parts && t.random.IntN(3) == 0:
			action("  ", id, "", never)
		case shape < 2:
			action("  ", id, "", 1+t.random.IntN(attempts))
		case shape == 2:
			fmt.Fprintf(&text, "  - OR: Choice %d\n    - AND: Two steps (score: 0.9)\n", part)
			t.doomed = append(t.doomed, id+".1.1")
			action("      ", id+".1.1", "", 1)
			action("      ", id+".1.2", "", never)
			action("    ", id+".2", " (score: 0.5)", 1)
		default:
			fmt.Fprintf(&text, "  - OR: Choice %d\n", part)
			parallel("    ")
			first := never
			if t.isParallel && t.random.IntN(2) == 0 {
				first = 1 + t.random.IntN(attempts)
			}
			action("    ", id+".1", " (score: 0.9)", first)
			action("    ", id+".2", " (score: 0.5)", 1+t.random.IntN(attempts))
		}
	}
	return text.String()
}

func (t *agentTrial) run(ctx context.Context) error {
	return t.drive(ctx, t.auditAndResume, "--agent", t.agent)
}

// auditAndResume is that of a trial. It asks for an attempt to be repeated only once a run has refused to.
func (t *agentTrial) auditAndResume(ctx context.Context) (over bool, err error) {
	r, stopped, err := t.stoppedRun(ctx)
	if !stopped {
		return false, err
	}
	if r.State == run.Interrupted {
		t.interrupted++
		// `queue` only reads. Any command that acts on the plan first settles a landing that was cut off.
		if err := t.planwatchd(ctx, "logs"); err != nil {
			return false, err
		}
	}
	seen, err := t.audit(ctx)
	if err != nil {
		return false, err
	}
	switch {
	case planIsOver(seen.plan.Status, seen.archived):
		return true, t.auditEnd(seen)
	case r.State == run.Completed && strings.Contains(r.Message, "without this run"):
		t.tally.recoveries["complete, so left for the daemon to archive"]++
		return false, t.awaitArchived(ctx)
	case r.State == run.Held:
		t.tally.recoveries["held run released"]++
	case r.State == run.Interrupted:
		t.tally.recoveries["interrupted run enqueued again"]++
		err = errors.Join(t.editAsAPerson(ctx), t.renameAsAPerson())
	case isCutOffAttempt(r):
		t.tally.recoveries["attempt cut off, so retried"]++
		err = t.retry(ctx, seen)
	case r.State == run.Waiting && strings.Contains(r.Message, "was interrupted"):
		t.tally.recoveries["taking out cut off, so retried"]++
		err = t.retry(ctx, seen)
	default:
		return false, fmt.Errorf("run %d has no cause to be %s: %s", r.ID, r.State, r.Message)
	}
	if err == nil {
		err = t.planwatchd(ctx, "enqueue", "--agent", t.agent)
	}
	return false, t.ignoreIfPlanEnded(ctx, err)
}

// retry asks for more, which resets the spend and the attempts of the open action.
func (t *agentTrial) retry(ctx context.Context, seen observation) error {
	var open []string
	for _, n := range seen.plan.Nodes {
		if n.Status.Open() {
			open = append(open, n.ID)
		}
	}
	t.asked[len(seen.witnessed)] = open
	t.interrupted = 0
	t.spend = 0
	return t.planwatchd(ctx, "retry")
}
