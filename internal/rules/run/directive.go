package run

import (
	"cmp"
	"slices"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/proof"
)

// Kind is what a directive asks for. Package runner has an executor for each but End.
type Kind uint8

// The kinds.
const (
	// End stops the run's process, with the directive's Ending.
	End Kind = iota
	// Snapshot saves what rolling back an action will need, before the run starts it.
	Snapshot
	// Act runs an action's command. The action is marked in progress first.
	Act
	// Verify runs the check of an action whose command has just succeeded.
	Verify
	// VerifyInterrupted runs the check of an action that the run found in progress.
	VerifyInterrupted
	// VerifyClaim runs the check of an action that someone else says is done. It is marked in progress first.
	VerifyClaim
	// SnapshotForPerson is Snapshot for an action that someone else is about to do.
	SnapshotForPerson
	// RollBack runs an action's Rollback command. The rollback is marked as running first.
	RollBack
	// Restore puts an action's Restore paths back, under the same mark.
	Restore
	// Compare looks for what a failed alternative has left in the work tree.
	Compare
	// Trial runs --check and the checks of the steps to come in a fresh copy, before anything is spent.
	Trial
	// Baseline makes a fresh copy of the checkout, and runs a handed-over action's check and the plan check there.
	Baseline
	// EnterCopy readies the copy for an attempt, with the step's work so far. As a directive of its own, it also has
	// the step stored before the plan says that it has begun, or a kill in between would make it look like someone else's.
	EnterCopy
	// Attempt gives an action to the agent, and saves its work.
	// It is marked in progress first, and the attempt is counted.
	Attempt
	// Judge runs the checks on that work, in the copy, and the experiments that it calls for.
	Judge
	// Review has a second agent read work that has passed.
	Review
	// Replan asks an agent for one more alternative to an action that has failed, and adds it to the plan.
	Replan
	// Land merges work that has passed into the checkout.
	Land
	// TakeOut reverses an action's landed work, under the mark of its rollback.
	TakeOut
	// Commit puts an action's changes on the run's branch.
	Commit
	// FinalChecks runs all checks on a fresh copy, before the plan completes.
	FinalChecks
	// Sleep waits out a limit.
	Sleep
	// Collect waits a while for a lane's turn to end, and has that turn's result if one does.
	Collect
	// EndLane ends the turn in Lane, which is no longer wanted.
	EndLane
	// GiveUp does nothing. The plan then says that a step has failed, which has waited for the steps beside it.
	GiveUp
)

// isForAgentStep reports whether the kind is for a handed-over action, whose results go by its step and not by Outcome.
func (k Kind) isForAgentStep() bool {
	return slices.Contains([]Kind{
		Trial, Baseline, EnterCopy, Attempt, Judge, Review, Replan, Land, FinalChecks, Sleep,
		Collect, EndLane, GiveUp,
	}, k)
}

// Directive is the next thing for a run to do.
type Directive struct {
	Kind Kind
	// Plan is the version on which the directive was decided. Its nodes belong to it.
	Plan *plan.Plan
	// Node is the action, or for Compare the alternative.
	Node *plan.Node
	// Command is the approved text to run, for the kinds that run one.
	Command string
	// VerifyFollows says that what the command leaves running is for its check, and must end if that fails.
	VerifyFollows bool
	// IsProse says that the action of a VerifyClaim is someone else's to go on with, if the check fails.
	IsProse bool
	// Attempt counts the tries at an action, from 1, out of Attempts.
	Attempt, Attempts int
	// Previous is why the attempt before this one failed.
	Previous string
	// Checks are those to run in the copy, or that the agent may run. Before is how a Judge's own went before the work.
	Checks proof.Checks
	Before proof.Result
	// Conflicted is as in proof.Project, for a Judge.
	Conflicted []string
	// Agent is the one for an Attempt, a Review or a Replan, or that a Sleep waits for.
	Agent headless.Program
	// Prompt is what it is told, and Spent is what the plan has cost before it.
	Prompt attempt.PromptInput
	Spent  headless.Spend
	// Budget is what that turn may cost, or 0 without a cap.
	Budget float64
	// Lane numbers the copy for a turn that goes on beside other directives, from 1. With 0, the run waits for the turn.
	Lane int
	// IsNew says that a Baseline begins its step anew, so that any earlier unlanded work is dropped.
	IsNew bool
	// LandingID names a Land. OnlyIfFresh has it land nothing if the checkout has changed since the checks.
	LandingID   string
	OnlyIfFresh bool
	// InCopy says that a RollBack is for work that never landed, and so runs in the copy.
	InCopy bool
	// Evidence is that of a Commit, or "" for one of a rollback.
	Evidence plan.Evidence
	// Until is the end of a Sleep, whose cause is in Previous.
	Until  time.Time
	Ending Transition

	authority      *plan.Node   // as attempt.History has it, or nil for Node
	start          plan.Changes // that mark the work as under way
	continues      bool         // start was written for an earlier directive, which has had its effect
	verifyFailed   bool         // an earlier run saw the command succeed and this check fail
	compared       []*plan.Node // the actions that a clean comparison rolls back
	takesOut       bool         // the rollback's second half is TakeOut, and not Restore
	leavesRollback bool         // a TakeOut comes ahead of a Rollback that is left to a person
}

// written returns the plan as it was in its file while the directive was carried out.
func (d Directive) written() *plan.Plan { return d.Plan.With(d.start) }

// WorksInCheckout reports whether the directive is carried out on the user's files. The others are done in an
// agent's copy, or only wait.
func (d Directive) WorksInCheckout() bool {
	return d.Kind == Land || !d.InCopy && !d.Kind.isForAgentStep()
}

// LandingText returns the words that may name files of the action's work which would be held back otherwise.
func (d Directive) LandingText() string { return approval.TaskProse(cmp.Or(d.authority, d.Node)) }
