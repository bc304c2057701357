package run

import (
	"slices"

	"planwatchd/internal/approval"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// Snapshots answers what the runs of a plan have noted for its rollbacks.
type Snapshots interface {
	// CanRestore reports whether the action's Restore paths, if it has any, were saved.
	CanRestore(action *plan.Node) bool
	// RollbackBegun reports whether the action's rollback was started and has no recorded outcome.
	RollbackBegun(action *plan.Node) bool
}

// Situation is what a run finds when it reads its plan between two directives.
type Situation struct {
	Plan *plan.Plan // valid
	// Unedited says that the plan is as the run last wrote it.
	Unedited bool
	// Approved is false once an edit or a revocation has voided the run's approval.
	Approved  bool
	Cancelled bool
	// FailedVerify is the step whose command an earlier run saw succeed, and whose Verify then failed.
	FailedVerify string
	Snapshots    Snapshots
}

// Decision is the answer of Decide. The caller must durably write Changes
// before it carries out Directive: that is why no command runs twice unasked.
type Decision struct {
	// Changes record the last result and, for an Act, mark its action in progress.
	Changes       plan.Changes
	Announcements []engine.Announcement
	Unrecorded    []Unrecorded
	// FailedVerify is the step whose Verify has just failed, or "".
	FailedVerify string
	Directive    Directive
}

// Decide records the last result that m remembers, and says what the run does next.
func Decide(m *Memory, s Situation) Decision {
	var d Decision
	p := s.Plan
	if m.last != nil {
		p = d.recordResult(p, *m.last, s.Unedited)
	}
	c := chooser{Memory: m, Situation: s, position: engine.Next(p)}
	d.Directive = c.choose()
	if d.Directive.Plan == nil {
		d.Directive.Plan = c.position.Plan
	}
	if d.Directive.Kind == End {
		d.Directive.Ending = m.restAt(d.Directive.Ending, c.position.Plan)
	}
	d.Changes = s.Plan.ChangesTo(c.position.Plan).Then(d.Directive.start)
	return d
}

// chooser picks one directive.
type chooser struct {
	*Memory
	Situation
	position engine.Position
}

func end(cause Cause, n *plan.Node) Directive {
	return Directive{Kind: End, Ending: Transition{Cause: cause, Node: n}}
}

func (c chooser) command(n *plan.Node, role approval.Role) (string, bool) {
	return c.record.Grant.Command(n, role)
}

func (c chooser) choose() Directive {
	if directive, found := c.followUp(); found {
		return directive
	}
	pos := c.position
	switch {
	case pos.Need == engine.Completed:
		return end(PlanCompleted, nil)
	case pos.Need == engine.Failed:
		ending := Transition{Cause: PlanFailed, Node: engine.BlockedOn(pos.Plan), Position: pos, Detail: c.record.Plan}
		return Directive{Kind: End, Ending: ending}
	case pos.Need == engine.Abandoned:
		return end(PlanAbandoned, nil)
	case c.Cancelled:
		return end(Cancel, nil)
	case !c.Approved:
		return end(ApprovalVoid, nil)
	case pos.Need == engine.RollBack:
		return c.rollBackNext(pos.Rollbacks)
	case len(pos.Unconfirmed) > 0:
		return end(RollbackUnconfirmed, pos.Unconfirmed[0])
	case pos.Need == engine.Continue:
		return c.resume(pos.Node)
	case pos.Need == engine.Act:
		return c.begin(pos.Node)
	}
	return Directive{Kind: End, Ending: Transition{Cause: PlanNeeds, Node: pos.Node, Position: pos}}
}

// followUp returns what the last result calls for, whatever the plan needs: an
// ending, or the second half of an action.
func (c chooser) followUp() (Directive, bool) {
	last := c.last
	if last == nil {
		return Directive{}, false
	}
	if ending, ends := last.ending(); ends {
		return Directive{Kind: End, Ending: ending}, true
	}
	switch {
	case last.Status != Succeeded:
	case last.VerifyFollows && !c.Approved: // a Verify that was edited or revoked meanwhile does not run
		return end(VerifyNotApproved, last.Node), true
	case last.VerifyFollows:
		n := c.position.Plan.Nodes[last.Node.Index] // the approval holds the plan's shape
		command, _ := c.command(n, approval.Verify)
		return Directive{Kind: Verify, Node: n, Command: command}, true
	}
	return Directive{}, false
}

// begin deals with an action that nobody has started.
func (c chooser) begin(n *plan.Node) Directive {
	command, isCommand := c.command(n, approval.Run)
	handedOver := c.last != nil && c.last.Kind == HandOver && c.last.Node.ID == n.ID
	switch {
	case isCommand && c.executed[n.ID]:
		return end(AlreadyExecuted, n)
	case !isCommand && engine.MayBeRolledBack(n) && !handedOver:
		return Directive{Kind: HandOver, Node: n}
	case !isCommand:
		wait := end(ProseAction, n)
		wait.Ending.Inferable = slices.Contains(c.record.Inferable, n.ID)
		return wait
	}
	start, _, err := engine.Apply(c.position.Plan, engine.Mark{ID: n.ID, Outcome: engine.Started})
	if err != nil {
		return Directive{Kind: End, Ending: Transition{Cause: Broken, Err: err}}
	}
	_, verifiable := c.command(n, approval.Verify)
	return Directive{Kind: Act, Node: n, Command: command, VerifyFollows: verifiable, start: start}
}

// resume deals with an action that was in progress when the run reached it. Only its check can tell how it ended.
func (c chooser) resume(n *plan.Node) Directive {
	if _, isCommand := c.command(n, approval.Run); !isCommand {
		return end(ProseInProgress, n)
	}
	check, verifiable := c.command(n, approval.Verify)
	if !verifiable {
		return end(ActionInterrupted, n)
	}
	return Directive{Kind: VerifyInterrupted, Node: n, Command: check, verifyFailed: c.FailedVerify == n.ID}
}

// rollBackNext picks the first declared rollback that is due. The work tree is
// compared last, once those have had their effect.
func (c chooser) rollBackNext(due []*plan.Node) Directive {
	if i := slices.IndexFunc(due, func(n *plan.Node) bool { return n.DeclaresRollback() }); i >= 0 {
		return c.rollBack(due[i])
	}
	alternative := engine.Alternative(due[0])
	inOtherBranch := func(n *plan.Node) bool { return engine.Alternative(n) != alternative }
	compared := slices.DeleteFunc(slices.Clone(due), inOtherBranch)
	return Directive{Kind: Compare, Node: alternative, compared: compared}
}

func (c chooser) rollBack(n *plan.Node) Directive {
	command, isCommand := c.command(n, approval.Rollback)
	switch {
	case n.Rollback.Declared() && !isCommand:
		return end(ProseRollback, n)
	case c.Snapshots.RollbackBegun(n) && !c.Snapshots.CanRestore(n):
		return end(NoSnapshot, n)
	case c.Snapshots.RollbackBegun(n):
		return end(RollbackInterrupted, n)
	case isCommand:
		return Directive{Kind: RollBack, Node: n, Command: command}
	}
	return Directive{Kind: Restore, Node: n}
}
