package run

import (
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// Kind is what a directive asks for. Package runner has an executor for each but End.
type Kind uint8

// The kinds.
const (
	// End stops the run's process, with the directive's Ending.
	End Kind = iota
	// Act runs an action's command. The action is marked in progress first.
	Act
	// Verify runs the check of an action whose command has just succeeded.
	Verify
	// VerifyInterrupted runs the check of an action that the run found in progress.
	VerifyInterrupted
	// HandOver takes the snapshots for an action that someone else is about to do.
	HandOver
	// RollBack runs an action's Rollback command.
	RollBack
	// Restore puts an action's Restore paths back.
	Restore
	// Compare looks for what a failed alternative has left in the work tree.
	Compare
)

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
	Ending        Transition

	start        plan.Changes // of an Act
	verifyFailed bool         // an earlier run saw the command succeed and this check fail
	compared     []*plan.Node // the actions that a clean comparison rolls back
}

// Status is how a directive turned out.
type Status uint8

// The statuses.
const (
	// Succeeded is a command that exited 0, or other work that was done.
	Succeeded Status = iota
	// Unsuccessful has a Failure, or for Compare the Paths that differ.
	Unsuccessful
	// CutOff is a command that was cancelled, and whose outcome is unknown.
	CutOff
	// NotBegun is work that was left undone, because of Err or else because the run was cancelled.
	NotBegun
	// LacksSnapshot is a Restore or Compare with nothing to go by.
	LacksSnapshot
)

// Result is what an executor reports.
type Result struct {
	Directive
	Status  Status
	Failure string
	Paths   []string
	Err     error
}

// Outcome returns what the result records in the plan, or "" if it records no outcome.
func (r Result) Outcome() engine.Outcome {
	switch {
	case r.Status == Unsuccessful && (r.Kind == Act || r.Kind == Verify):
		return engine.Fail
	case r.Status == Unsuccessful && (r.Kind == RollBack || r.Kind == Restore):
		return engine.RollbackFailed
	case r.Status != Succeeded:
		return ""
	case r.Kind == Act && !r.Node.Verify.Declared(), r.Kind == Verify, r.Kind == VerifyInterrupted:
		return engine.Done
	case r.Kind == RollBack && len(r.Node.Restore) == 0, r.Kind == Restore, r.Kind == Compare:
		return engine.RolledBack
	}
	return ""
}

// takesBackStart reports whether an action was marked in progress for a command that never ran.
func (r Result) takesBackStart() bool { return r.Kind == Act && r.Status == NotBegun }

// ending returns how the result ends the run, whatever the plan says by now, if it does.
func (r Result) ending() (Transition, bool) {
	t := Transition{Node: r.Node, Detail: r.Failure, Paths: r.Paths, Err: r.Err}
	isStep := r.Plan.Format.Shape == plan.List
	switch {
	case r.Status == CutOff:
		t.Cause = Cancel
	case r.Status == NotBegun:
		t = r.notBegun()
	case r.Status == LacksSnapshot && r.Kind == Compare:
		t.Cause = NoBaseline
	case r.Status == LacksSnapshot:
		t.Cause = NoSnapshot
	case r.Status == Succeeded:
		t.Cause = ProseVerify
		return t, r.Kind == Act && r.Node.Verify.Declared() && !r.VerifyFollows
	case r.Kind == Compare:
		t.Cause = LeftChanges
	case r.Kind == VerifyInterrupted && !r.verifyFailed:
		t.Cause = ActionInterrupted
	case isStep && r.Kind == Act:
		t.Cause = StepFailed
	case isStep:
		t.Cause = StepFailedVerify
	default:
		return t, false // a tree goes on to its rollbacks
	}
	return t, true
}

func (r Result) notBegun() Transition {
	switch {
	case r.Err == nil:
		return Transition{Cause: Cancel}
	case r.Kind == Act:
		return Transition{Cause: SnapshotFailed, Detail: r.Node.ID, Err: r.Err}
	case r.Kind == Compare:
		return Transition{Cause: CannotCompare, Node: r.Node, Err: r.Err}
	}
	return Transition{Cause: Broken, Err: r.Err}
}
