package run

import (
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/proof"
)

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
	// LacksSnapshot is a Restore, Compare or Land with nothing to go by.
	LacksSnapshot
	// HeadMoved is a Restore that was not made, because of the commits in Paths.
	HeadMoved
	// IndexChanged is a Restore that was not made, because of the staged Paths.
	IndexChanged
	// Contested is work that someone else's changes to Paths are in the way of. After a Restore, Kept has their originals.
	Contested
	// Stale is a Review or Land that was not made, since the checkout has changed.
	Stale
	// Launched is a turn that goes on in its lane. Collect has its result.
	Launched
)

// Result is what an executor reports.
type Result struct {
	Directive
	Status  Status
	Failure string
	Paths   []string
	Kept    string
	Err     error
	// Turn is an agent's last, and Ended is when that was over.
	Turn  headless.Turn
	Ended time.Time
	// Findings are those of a directive with Checks.
	Findings proof.Findings
	// PassesInCheckout says that --check, which has failed a Trial, passes outside the copy.
	PassesInCheckout bool
	// Copy is that of an EnterCopy.
	Copy attempt.Copy
	// Unchecked says that a Land has merged with changes that no check saw. Its Paths and Kept are as
	// attempt.Step's Deleted and Kept.
	Unchecked bool
	// NoTests says that a command which succeeded was a test run in which no test ran.
	NoTests bool
}

// Outcome returns what the result records in the plan, or "" if it records no outcome.
func (r Result) Outcome() engine.Outcome {
	switch {
	case r.refutesClaim():
		return engine.Started
	case r.Status == Unsuccessful && (r.Kind == Act || r.Kind == Verify):
		return engine.Fail
	case r.Status == Unsuccessful && (r.Kind == RollBack || r.Kind == Restore || r.Kind == TakeOut):
		return engine.RollbackFailed
	case r.Status != Succeeded:
		return ""
	case r.Kind == Act && !r.Node.Verify.Declared(), r.Kind == Verify, r.Kind == VerifyInterrupted, r.Kind == VerifyClaim:
		return engine.Done
	case r.Kind == RollBack && len(r.Node.ToRestore()) == 0 && !r.takesOut, r.Kind == TakeOut && !r.leavesRollback,
		r.Kind == Restore, r.Kind == Compare:
		return engine.RolledBack
	}
	return ""
}

func (r Result) refutesClaim() bool { return r.Kind == VerifyClaim && r.Status == Unsuccessful }

// takesBackStart reports whether work was marked as under way, and may simply be asked for again.
func (r Result) takesBackStart() bool {
	hadEffect := r.Status == Succeeded || r.Status == Unsuccessful || r.Status == CutOff
	return !hadEffect && !r.continues && !r.start.IsEmpty()
}

// ending returns how the result ends the run, whatever the plan says by now, if it does.
func (r Result) ending() (Transition, bool) {
	if r.Kind.isForAgentStep() {
		return Transition{}, false
	}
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
	case r.Status == HeadMoved:
		t.Cause = LeftCommits
	case r.Status == IndexChanged:
		t.Cause = LeftStaged
	case r.Status == Contested && r.Kind == TakeOut && r.Kept == "":
		t.Cause = EditedSinceLanding
	case r.Status == Contested:
		t.Cause = BothChanged
		t.Detail = r.Kept
	case r.Status == Succeeded:
		t.Cause = ProseVerify
		return t, r.Kind == Act && r.Node.Verify.Declared() && !r.VerifyFollows
	case r.refutesClaim() && r.IsProse:
		t.Cause = ClaimRefuted
	case r.refutesClaim():
		t.Cause = CommandClaimRefuted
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
	case r.Kind == Restore:
		return Transition{Cause: CannotRestore, Node: r.Node, Err: r.Err}
	case r.Kind == Commit:
		return Transition{Cause: CommitFailed, Node: r.Node, Err: r.Err}
	case r.Kind.isForAgentStep(), r.Kind == TakeOut, r.Kind == Act, r.Kind == RollBack:
		return Transition{Cause: CopyFailed, Node: r.Node, Err: r.Err}
	case r.Kind == Snapshot:
		return Transition{Cause: SnapshotFailed, Detail: r.Node.ID, Err: r.Err}
	case r.Kind == Compare:
		return Transition{Cause: CannotCompare, Node: r.Node, Err: r.Err}
	}
	return Transition{Cause: Broken, Err: r.Err}
}
