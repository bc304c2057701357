package run

import (
	"slices"
	"time"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/evidence"
)

// Input is what a run finds when it reads its plan between two directives.
type Input struct {
	Plan *plan.Plan // valid
	// Approved is false once an edit or a revocation has voided the run's approval.
	Approved  bool
	Cancelled bool
	// FailedVerify is the step whose command an earlier run saw succeed, and whose Verify then failed.
	FailedVerify plan.NodeKey
	// Evidence is what is known of the plan's actions.
	Evidence evidence.Facts
	// Rollbacks has what the undo log knows of unfinished rollbacks, beyond what the plan says.
	Rollbacks map[plan.NodeKey]RollbackProgress
	// Work has what the work log knows of the plan's actions.
	Work map[plan.NodeKey]Work
	Now  time.Time
	// Attempts is nil unless this run or an earlier one has had an agent.
	Attempts *attempt.History
	// Prose is the plan's own words and Place is where it is, for a prompt.
	Prose []plan.Passage
	Place attempt.Place
	// HasTurnToCollect says that the turn in some lane has ended.
	HasTurnToCollect bool
}

// RollbackProgress is how far a rollback without an outcome has come. The values are stored.
type RollbackProgress string

// The kinds of progress.
const (
	// RollbackCutOff was started, and is not repeated unasked.
	RollbackCutOff RollbackProgress = "cut-off"
	// OnlyRestoreLeft has had its command succeed, and its restore had to wait.
	OnlyRestoreLeft RollbackProgress = "only-restore-left"
)

// Decision is the answer of Decide. The caller must durably write Changes
// before it carries out Directive: that is why no command runs twice unasked.
type Decision struct {
	// Changes record the last result and mark the directive's work as under way.
	Changes       plan.Changes
	Announcements []engine.Announcement
	Unrecorded    []Unrecorded
	Events        []Event
	// Evidence is what the run has come to know, to be stored with the changes.
	Evidence evidence.Facts
	// Attempts is to be stored before the changes. It is nil for a plan that no agent has to do with.
	Attempts *attempt.History
	// Refuted is the mark for a claim whose check has just failed, or the zero one.
	Refuted engine.Mark
	// FailedVerify is the step whose Verify has just failed, or 0.
	FailedVerify plan.NodeKey
	Directive    Directive

	parked    map[plan.NodeKey]Transition // as in Progress
	afterMark engine.Position             // where the last mark left the plan, if there was one
}

// Decide records the last result that m remembers, and says what the run does next. It changes neither argument.
func Decide(m *Progress, s Input) Decision {
	d := Decision{Evidence: evidence.Facts{}, parked: m.parked}
	s.Plan = m.record.WithAgentSteps(s.Plan)
	if s.Attempts != nil || m.record.hasAgent() {
		s.Attempts = s.Attempts.CopyFor(s.Plan)
		d.Attempts = s.Attempts
	}
	c := chooser{Progress: m, Input: s, decision: &d}
	if again, found := c.retry(); found {
		return Decision{Directive: again, Attempts: d.Attempts, parked: m.parked}
	}
	p := s.Plan
	if m.last != nil && (m.last.Outcome() != engine.Fail || !c.putsOffFailure(sameAction(p, m.last.Node))) {
		p = d.recordResult(p, *m.last)
	}
	if s.Attempts != nil {
		c.recorded = s.Evidence.With(d.Evidence)
		p = c.supervise(p)
	}
	c.recorded = s.Evidence.With(d.Evidence)
	c.position = d.afterMark
	if c.position.Plan != p {
		c.position = engine.Next(p)
	}
	d.shareEvidence(p)
	c.reopenClaimForCheck(p, &d)
	d.Directive = c.choose()
	if d.Directive.Plan == nil {
		d.Directive.Plan = c.position.Plan
	}
	if n := d.Directive.Node; n != nil {
		d.Directive.authority = s.Attempts.Authority(n)
	}
	if d.Directive.Kind == Sleep {
		c.note(d.Directive.Node, Waits, d.Directive.Previous)
	}
	if d.Directive.Kind == End {
		d.Directive.Ending = m.restAt(d.Directive.Ending, d.Directive.Plan)
	}
	d.Changes = s.Plan.ChangesTo(c.position.Plan).Then(d.Directive.start)
	if c.holdsOpen {
		d.Changes = engine.WithoutCompletion(d.Changes)
	}
	return d
}

// chooser picks one directive.
type chooser struct {
	*Progress
	Input
	decision *Decision
	position engine.Position
	recorded evidence.Facts // with the last result
	// reopenedClaim says that a claim has been reopened in this decision.
	reopenedClaim bool
	// ending is what the last result of an agent calls for, or nil.
	ending *Transition
	// lane is the one for the next turn, or 0 if the run is to wait for that.
	lane int
	// holdsOpen keeps a plan whose actions are all done from completing yet.
	holdsOpen bool
}

func end(cause Cause, n *plan.Node) Directive {
	return Directive{Kind: End, Ending: Transition{Cause: cause, Node: n}}
}

func (c *chooser) command(n *plan.Node, role approval.Role) (string, bool) {
	return c.record.Approval.Command(n, role)
}

func (c *chooser) choose() Directive {
	if directive, found := c.followUp(); found {
		return directive
	}
	ready := c.ready()
	if c.ending != nil && !c.park(*c.ending, ready) {
		return Directive{Kind: End, Ending: *c.ending}
	}
	if directive, found := c.unwantedLane(); found {
		c.holdsOpen = true
		return directive
	}
	if directive, found := c.dueCommit(); found {
		return directive
	}
	pos := c.position
	switch offered := c.offered(); {
	case pos.Need == engine.Completed:
		if directive, due := c.finalChecks(); due {
			return directive
		}
		return end(PlanCompleted, nil)
	case pos.Need == engine.Failed:
		pos.Plan = WithLanded(pos.Plan, c.Work)
		return Directive{Kind: End, Ending: c.record.planFailed(pos)}
	case pos.Need == engine.Abandoned:
		return end(PlanAbandoned, nil)
	case c.Cancelled:
		return end(Cancel, nil)
	case !c.Approved:
		return end(ApprovalVoid, nil)
	case pos.Need == engine.RollBack:
		return c.rollBackNext(pos.Rollbacks)
	case offered != nil:
		return c.checkClaim(offered)
	case len(pos.Unconfirmed) > 0:
		return end(RollbackUnconfirmed, pos.Unconfirmed[0])
	case c.isSideBySide(ready):
		return c.chooseAmong(ready)
	case pos.Need == engine.Continue || pos.Need == engine.Act:
		c.startRacer(pos.Node)
		return c.nextFor(c.position.Node)
	}
	return c.planNeeds()
}

func (c *chooser) planNeeds() Directive {
	return Directive{Kind: End, Ending: Transition{Cause: PlanNeeds, Node: c.position.Node, Position: c.position}}
}

// nextFor picks the next directive for one open action.
func (c *chooser) nextFor(n *plan.Node) Directive {
	switch {
	case n.HandedOver:
		return c.nextForAgentStep(n)
	case c.record.hasAgent() && c.Attempts.Of(n) != nil && c.Attempts.Of(n).Phase == attempt.Failing:
		return Directive{Kind: GiveUp, Node: n}
	case n.State == plan.InProgress:
		return c.resume(n)
	case c.isOutOfTime():
		return c.atCap(OutOfTime, n)
	}
	return c.begin(n)
}

// retry returns the next attempt at an action that has just failed, if it has one left and nobody has stepped in.
func (c *chooser) retry() (Directive, bool) {
	last := c.last
	if last == nil || last.Outcome() != engine.Fail || last.Attempt >= last.Attempts || c.Cancelled || !c.Approved {
		return Directive{}, false
	}
	n := sameAction(c.Plan, last.Node)
	isIt := func(ready *plan.Node) bool {
		return n != nil && ready.Index == n.Index && ready.State == plan.InProgress
	}
	if !slices.ContainsFunc(engine.Next(c.Plan).Ready(), isIt) {
		return Directive{}, false
	}
	again := c.act(c.Plan, n)
	again.Attempt = last.Attempt + 1
	again.Previous = last.Failure
	return again, true
}

// followUp returns what the last result calls for, whatever the plan needs: an
// ending, or the second half of an action.
func (c *chooser) followUp() (Directive, bool) {
	last := c.last
	if last == nil || last.refutesClaim() && c.reopenedClaim {
		return Directive{}, false
	}
	if ending, ends := last.ending(); ends {
		// A run that waits does so at the plan as it knew it, so that any later mark wakes it.
		return Directive{Kind: End, Plan: last.Plan, Ending: ending}, true
	}
	if last.Status != Succeeded || !last.VerifyFollows {
		return Directive{}, false
	}
	n := sameAction(c.position.Plan, last.Node)
	if n == nil || !c.Approved { // a Verify that was edited or revoked meanwhile does not run
		return end(VerifyNotApproved, last.Node), true
	}
	command, _ := c.command(n, approval.Verify)
	return Directive{Kind: Verify, Node: n, Command: command, Attempt: last.Attempt, Attempts: last.Attempts}, true
}

// begin deals with an action that nobody has started.
func (c *chooser) begin(n *plan.Node) Directive {
	if _, isCommand := c.command(n, approval.Run); !isCommand {
		return c.leaveToPerson(n)
	}
	act := c.act(c.position.Plan, n)
	switch {
	case c.executed[n.Key]:
		return end(AlreadyExecuted, n)
	case c.needsSnapshot(n, Snapshot):
		return Directive{Kind: Snapshot, Node: n}
	}
	var err error
	act.start, err = engine.Position{Plan: c.position.Plan, Need: engine.Act, Node: n}.Start()
	if err != nil {
		return Directive{Kind: End, Ending: Transition{Cause: Broken, Err: err}}
	}
	return act
}

// act returns the first attempt at an action that has a command.
func (c *chooser) act(p *plan.Plan, n *plan.Node) Directive {
	d := Directive{Kind: Act, Plan: p, Node: n, Attempt: 1, Attempts: 1 + c.record.Approval.Retries(n)}
	d.Command, _ = c.command(n, approval.Run)
	_, d.VerifyFollows = c.command(n, approval.Verify)
	return d
}

func (c *chooser) leaveToPerson(n *plan.Node) Directive {
	if c.needsSnapshot(n, SnapshotForPerson) {
		return Directive{Kind: SnapshotForPerson, Node: n}
	}
	wait := end(ProseAction, n)
	wait.Ending.Inferable = slices.Contains(c.record.Inferable, n.Key)
	return wait
}

// needsSnapshot reports whether an action may be rolled back, and the last directive was not this one for it.
func (c *chooser) needsSnapshot(n *plan.Node, kind Kind) bool {
	return engine.MayBeRolledBack(n) && !c.justDid(kind, n)
}

// resume deals with an action that was in progress when the run reached it. Only its check can tell how it ended.
func (c *chooser) resume(n *plan.Node) Directive {
	if _, isCommand := c.command(n, approval.Run); !isCommand {
		return end(ProseInProgress, n)
	}
	check, verifiable := c.command(n, approval.Verify)
	if !verifiable {
		return end(ActionInterrupted, n)
	}
	return Directive{Kind: VerifyInterrupted, Node: n, Command: check, verifyFailed: c.FailedVerify == n.Key}
}

// rollBackNext picks the first declared rollback that is due. The work tree is
// compared last, once those have had their effect.
func (c *chooser) rollBackNext(due []*plan.Node) Directive {
	if i := slices.IndexFunc(due, func(n *plan.Node) bool { return n.DeclaresRollback() || c.wasAgents(n) }); i >= 0 {
		return c.rollBack(due[i])
	}
	alternative := engine.Alternative(due[0])
	inOtherBranch := func(n *plan.Node) bool { return engine.Alternative(n) != alternative }
	compared := slices.DeleteFunc(slices.Clone(due), inOtherBranch)
	return Directive{Kind: Compare, Node: alternative, compared: compared}
}

func (c *chooser) rollBack(n *plan.Node) Directive {
	if c.wasAgents(n) {
		return c.rollBackAgentStep(n)
	}
	command, isCommand := c.command(n, approval.Rollback)
	d := Directive{Kind: Restore, Node: n, start: engine.BeginRollback(n)}
	switch {
	case n.Rollback.Declared() && !isCommand:
		return end(ProseRollback, n)
	case isCommand && len(n.ToRestore()) > 0 && c.Rollbacks[n.Key] == OnlyRestoreLeft:
		d.continues = true
	case n.RollbackState == plan.RollbackRunning || c.rolledBack[n.Key] || c.Rollbacks[n.Key] == RollbackCutOff:
		return end(RollbackInterrupted, n)
	case isCommand:
		d.Kind = RollBack
		d.Command = command
	}
	return d
}
