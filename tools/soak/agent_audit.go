package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"planwatchd/internal/app/plans"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/migrate"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
	"planwatchd/tools/internal/rig"
)

func isCutOffAttempt(r view.Run) bool {
	return r.State == run.Waiting && strings.HasPrefix(r.Message, "an attempt at")
}

// calls is what the witness says of the stand-in.
type calls struct {
	// attempts counts each action's calls, since the last `retry` that found it open.
	attempts map[string]int
	finished map[string]int // each action's calls that did all their work
	// begunLately and finishedLately count the calls since the last `retry`.
	begunLately, finishedLately int
}

// replay reads the witness, and fails at a call that nobody asked for or whose number is wrong.
func (t *agentTrial) replay(witnessed transcript) (calls, error) {
	c := calls{attempts: map[string]int{}, finished: map[string]int{}}
	unfinished := map[string]bool{}
	hasClashed := map[string]bool{}
	var latest string
	for i := 0; i <= len(witnessed); i++ {
		if open, isRetry := t.asked[i]; isRetry {
			clear(unfinished)
			clear(hasClashed)
			c.begunLately = 0
			c.finishedLately = 0
			for _, id := range open {
				delete(c.attempts, id)
			}
		}
		if i == len(witnessed) {
			break
		}
		words := strings.Fields(string(witnessed[i]))
		id := words[1]
		if role(words[0]) == damaged {
			delete(unfinished, id)
			c.finished[id]++
			c.finishedLately++
			continue
		}
		if t.isParallel && !hasClashed[id] && words[2] == strconv.Itoa(c.attempts[id]) {
			hasClashed[id] = true // its first shortfall after a merge uses no attempt
		} else {
			c.attempts[id]++
		}
		c.begunLately++
		overAt, isOver := t.overAt[id]
		switch {
		case unfinished[id]:
			return c, fmt.Errorf("%q repeats an attempt that was cut off, unasked", witnessed[i])
		case isOver && i >= overAt, !t.isParallel && id != latest && c.finished[id] > 0:
			return c, fmt.Errorf("%q goes back to an action that was over", witnessed[i])
		case words[2] != strconv.Itoa(c.attempts[id]) || c.attempts[id] > attempts:
			return c, fmt.Errorf("%q is call %d of at most %d", witnessed[i], c.attempts[id], attempts)
		}
		unfinished[id] = true
		latest = id
	}
	return c, nil
}

// audit checks the plan, the ledger and the files against the witness. No run may be working on the plan.
func (t *agentTrial) audit(ctx context.Context) (observation, error) {
	if err := t.auditReadable(ctx); err != nil {
		return observation{}, err
	}
	seen, err := t.observe(ctx)
	if err != nil {
		return seen, err
	}
	made, err := t.replay(seen.witnessed)
	if err != nil {
		return seen, err
	}
	if t.read(notesFile) != t.notes {
		return seen, fmt.Errorf("a person's %s reads %q", notesFile, t.read(notesFile))
	}
	if n := t.count(t.ownFolder(), original); n != ownFiles {
		return seen, fmt.Errorf("a person's %s has %d files of %d", t.ownFolder(), n, ownFiles)
	}
	if left := t.temporaries(); len(left) > 0 {
		return seen, fmt.Errorf("a landing has left %s", left[0])
	}
	awaitsFinalChecks := seen.plan.Nodes[0].Status == plan.Success && seen.plan.Status != plan.StatusCompleted
	for _, n := range seen.plan.Nodes {
		if n.Type != plan.Action {
			continue
		}
		if _, isOver := t.overAt[n.ID]; !isOver && !n.Status.Open() {
			t.overAt[n.ID] = len(seen.witnessed)
		}
		if err := t.auditWork(ctx, n, made.finished[n.ID], awaitsFinalChecks); err != nil {
			return seen, err
		}
	}
	if seen.plan.Status == plan.StatusCompleted || len(seen.witnessed) == 0 { // the ledger forgets what is archived
		return seen, nil
	}
	return seen, t.auditEffort(seen, made)
}

// auditEffort checks that the ledger has lost no attempt and no spend.
func (t *agentTrial) auditEffort(seen observation, made calls) error {
	stored, err := store.Open(t.box.Paths.State, migrate.Root).Root(t.root).Ledger()
	if err != nil {
		return err
	}
	record := stored.Plans[rig.PlanFile]
	if record == nil || record.Attempts == nil {
		return fmt.Errorf("the ledger has lost the effort on %s", rig.PlanFile)
	}
	counted := map[string]attempt.Step{}
	for _, step := range record.Attempts.Steps {
		counted[seen.plan.Nodes[step.Action-1].ID] = step // the soak edits no node, so a key is a place
	}
	free := 0
	unread := t.interrupted // a kill may come before a cost is read
	if t.isParallel {
		free = 1
		unread = t.interrupted * jobs
	}
	for id, called := range made.attempts {
		isPruned := func(n view.Node) bool { return n.ID == id && n.Status == plan.Pruned }
		if slices.ContainsFunc(seen.plan.Nodes, isPruned) {
			unread++ // as may the end of a race
		}
		// An attempt is counted before it starts, so a kill may leave one too many.
		if count := counted[id].Attempts; count < called-free || count > called+1 {
			return fmt.Errorf("%s has had %d calls, and the ledger counts %d", id, called, count)
		}
	}
	if t.agent != "claude" {
		return nil
	}
	spend := record.Attempts.Spend.USD
	least := max(t.spend, float64(made.finishedLately-unread))
	if spend < least || spend > float64(made.begunLately) {
		return fmt.Errorf("the spend is $%v, and must be from $%v to $%d", spend, least, made.begunLately)
	}
	t.spend = spend
	return nil
}

// auditWork checks that the checkout has the work that the plan says is done, and none that has not passed its check,
// and that the action's patch has each finished call's line. A success must be verified, except while the plan awaits
// the final checks that make it so.
func (t *agentTrial) auditWork(ctx context.Context, n view.Node, finished int, awaitsFinalChecks bool) error {
	landed, err := t.hasLanded(n.ID)
	if err != nil {
		return err
	}
	isProved := n.Evidence == plan.Verified
	switch {
	case n.RollbackState != "" && !slices.Contains(t.doomed, n.ID) && t.needs[n.ID] != never:
		return fmt.Errorf("%s is rolled back for no cause", n.ID)
	case (n.RollbackState == plan.RollbackDone || n.Status == plan.Pruned) && landed:
		return fmt.Errorf("%s is called undone, and its work is in the checkout", n.ID)
	case n.Status == plan.Success && n.RollbackState == "" && (!landed || !isProved && !awaitsFinalChecks):
		return fmt.Errorf("%s is a success, %s, and landed is %t", n.ID, n.Evidence, landed)
	case n.Status == plan.Failed && (t.needs[n.ID] != never || finished < attempts):
		return fmt.Errorf("%s has failed after %d calls", n.ID, finished)
	case n.ID == "1.3" && n.Status == plan.Success && !isProved:
		t.tally.recoveries["final checks cut off, so left for the next run"]++
	case n.Status != plan.Success && landed:
		t.tally.recoveries["landed and not yet marked, so left for the next run"]++
	}
	if finished == 0 {
		return nil
	}
	diff, err := rig.Query[plans.Diff](ctx, t.box, t.root, "diff", n.ID)
	_, section, _ := strings.Cut(diff.Text, "+++ b/work/"+n.ID+"\n")
	section, _, _ = strings.Cut(section, "diff --git")
	if err == nil && strings.Count(section, "\n+") < finished {
		err = fmt.Errorf("the patch of %s lacks some of %d calls:\n%s", n.ID, finished, diff.Text)
	}
	return err
}

func (t *agentTrial) auditEnd(seen observation) error {
	if mustFail := t.needs["1.3"] == never; mustFail == seen.archived {
		return fmt.Errorf("the plan is %s", seen.plan.Status)
	}
	// An attempt that a kill has cut off waits for a person, and a step beside it may fail the plan meanwhile.
	isCutOff := func(n view.Node) bool { return t.needs[n.ID] == never && n.Status == plan.InProgress }
	isCutShort := t.isParallel && t.interrupted > 0 && !seen.archived && slices.ContainsFunc(seen.plan.Nodes, isCutOff)
	for _, n := range seen.plan.Nodes {
		if slices.Contains(t.doomed, n.ID) && n.RollbackState != plan.RollbackDone && !isCutShort {
			return fmt.Errorf("%s was never taken out", n.ID)
		}
	}
	how := map[bool]string{true: ", side by side"}[t.isParallel]
	t.tally.plans[string(seen.plan.Status)+how+", with the agent "+t.agent]++
	return nil
}
