package run

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/evidence"
	"planwatchd/internal/rules/landing"
)

// Work is what the work log knows of one action's changes.
type Work struct {
	// Attempted says that an agent has worked on it since it last landed, and Unlanded that this changed files.
	Attempted, Unlanded bool
	// IsLost says that the copy went before that agent's last attempt was saved.
	IsLost bool
	// Held is what that agent's last attempt changed that may not land.
	Held []landing.Held
	// Landed says that an agent's work for it is in the checkout, and TakenOut that the last such work no longer is.
	Landed, TakenOut bool
	// Uncommitted says that some of its changes to the checkout are in no commit of the run's branch.
	Uncommitted bool
}

// WithLanded returns a copy of p that says which actions have Landed.
func WithLanded(p *plan.Plan, work map[plan.NodeKey]Work) *plan.Plan {
	p = p.Clone()
	for n := range p.Actions {
		n.Landed = work[n.Key].Landed
	}
	return p
}

// removedPrefix and a key make the id of an action that is no longer in its plan.
const removedPrefix = "removed-"

// Removed returns a stand-in for each action that was deleted from p while it had work that had not landed.
func Removed(p *plan.Plan, work map[plan.NodeKey]Work) (actions []*plan.Node) {
	for _, key := range slices.Sorted(maps.Keys(work)) {
		if work[key].Unlanded && p.Node(key) == nil {
			n := &plan.Node{Key: key, ID: fmt.Sprint(removedPrefix, key), Kind: plan.Action}
			n.Text = "a deleted step"
			actions = append(actions, n)
		}
	}
	return actions
}

// wasAgents reports whether the work log has all the work that rolling back an action must undo.
// It has none of a success that someone else has worked for.
func (c *chooser) wasAgents(n *plan.Node) bool {
	w := c.Work[n.Key]
	wasCutOff := w.TakenOut && n.RollbackState == plan.RollbackRunning
	step := c.Attempts.Of(n)
	wasUndoneAhead := w.TakenOut && step != nil && step.Undone && step.Submission != 0 // `retry` clears the latter
	return w.Landed || wasCutOff || wasUndoneAhead || w.Attempted && n.State != plan.Success
}

// rollBackAgentStep runs the step's Rollback command, and then takes out what has landed.
func (c *chooser) rollBackAgentStep(n *plan.Node) Directive {
	command, isCommand := c.command(n, approval.Rollback)
	landed := c.Work[n.Key].Landed
	d := Directive{Kind: TakeOut, Node: n, start: engine.BeginRollback(n), takesOut: true}
	switch {
	case n.Rollback.Declared() && !isCommand && landed:
		return Directive{Kind: TakeOut, Node: n, leavesRollback: true}
	case n.Rollback.Declared() && !isCommand:
		wait := end(ProseRollback, n)
		wait.Ending.FilesAreBack = true
		return wait
	case !isCommand: // taking out can safely be repeated
	case n.RollbackState == plan.RollbackRunning || c.rolledBack[n.Key]:
		return end(RollbackInterrupted, n)
	default:
		d.Kind = RollBack
		d.Command = command
		d.InCopy = c.Work[n.Key].Attempted && !landed
	}
	return d
}

// dueCommit returns the directive for the first action whose changes the run's branch lacks.
func (c *chooser) dueCommit() (Directive, bool) {
	if c.record.Branch == "" {
		return Directive{}, false
	}
	for d := range DueCommits(c.position.Plan, c.Work, c.recorded) {
		c.holdsOpen = true
		return d, true
	}
	return Directive{}, false
}

// DueCommits yields a Commit for each finished or rolled-back action whose changes the plan's branch lacks.
func DueCommits(p *plan.Plan, work map[plan.NodeKey]Work, recorded evidence.Facts) iter.Seq[Directive] {
	return func(yield func(Directive) bool) {
		for n := range p.Actions {
			d := Directive{Kind: Commit, Node: n}
			switch {
			case !work[n.Key].Uncommitted:
				continue
			case n.RollbackState == plan.RollbackDone:
			case n.State != plan.Success:
				continue
			case recorded[n.Index] == evidence.Seen:
				d.Evidence = plan.Verified
			default:
				d.Evidence = plan.Claimed
			}
			if !yield(d) {
				return
			}
		}
	}
}
