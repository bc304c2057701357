package run

import (
	"slices"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/proc/procid"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
)

// Cause is why a run changes its state. Each cause leads to one state.
type Cause uint8

// The causes. Where one needs more than the Node of its Transition, the comment says what.
const (
	// In the queue.
	Submitted     Cause = iota + 1
	Started             // by Process
	Woken               // its plan needs something else now
	Reapproved          // its plan has been approved again since it was stopped
	DaemonGone          // the daemon that had its environment has stopped
	Superseded          // by a newer run of the plan
	Withdrawn           // cancelled while it had no process
	NeverStarted        // its process failed at once, with Detail
	ProcessDied         // without recording an ending
	DoneElsewhere       // its plan was completed while it was held

	// The plan is no longer in its file.
	ArchivedComplete // at Detail
	ArchivedIncomplete
	PlanReplaced
	PlanGone
	PlanUnreadable

	// The run's own process ends it. A plan that fails or is abandoned ends an idle run too.
	PlanCompleted // and archived at Detail, if that is set
	PlanFailed    // as Position has it; Detail is its path
	PlanAbandoned
	StepFailed        // with Detail
	StepFailedVerify  // with Detail
	SnapshotFailed    // with Err, so that Node was not started
	Broken            // by Err; Unwritten is the outcome of Node that could not be recorded, if any
	Cancel            // during Node, or between two commands if that is nil
	ApprovalVoid      // between two actions
	VerifyNotApproved // the approval became void after Node's command

	// A run with an agent stops, and marks nothing failed.
	AgentTrouble     // Detail, with its Fix
	CallsDenied      // those in Paths, without which Node falls short by Detail; Fix would allow them
	OutOfTime        // by Caps
	OutOfMoney       // by Caps, after Spend
	LimitOutlastsCap // the limit in Detail, which ends at ResetAt if that is known
	HeldBack         // the changes to Paths, without which Node falls short by Detail
	CopyFailed       // Err keeps the work of Node from being copied, saved, landed or taken out
	CommitFailed     // by Err
	CheckCannotStart // as Detail says of Node
	CheckRefused     // a confined check could not write the path in Detail
	BreaksEarlier    // the work of Node does, as Detail says of the action Earlier
	FinalCheckFails  // that of Node, with Detail, although it was reopened

	// A run with an agent waits.
	AgentBlocked          // by Detail, after any denied calls in Paths, which Fix would allow
	AttemptInterrupted    // and no check proves Node done
	PlanCheckFailsAtStart // with Detail, and in the checkout too
	CopyFailsPlanCheck    // with Detail, though the checkout passes; it lacks Paths
	PlanCheckFailsAtEnd   // with Detail
	LandingConflict       // the work of Node clashes with changes to Paths, and no attempt is left
	EditedSinceLanding    // Paths, so that the work of Node cannot be taken out

	// The run's own process leaves it waiting.
	PlanNeeds           // what Position says, which no run can do
	ProseAction         // Inferable says that --infer would run its label
	ProseInProgress     // someone has started Node
	ProseVerify         // Node's command has run
	ProseRollback       // Node's Rollback is for someone to do
	ClaimRefuted        // Node was said to be done, and its check has failed with Detail
	CommandClaimRefuted // the same, where Node has a command that the run could repeat
	AlreadyExecuted     // the plan has gone back to before Node
	ActionInterrupted   // Node was cut off
	RollbackInterrupted // Node's rollback was cut off
	RollbackUnconfirmed // nothing says that Node was rolled back
	NoSnapshot          // to restore Node's paths from
	CannotRestore       // because of Err
	LeftCommits         // the alternative of Node has moved HEAD by the commits in Paths
	LeftStaged          // it has changed what is staged for Paths
	BothChanged         // it and someone else have both changed Paths, whose originals are in Detail
	NoBaseline          // to compare the work tree with, after the alternative Node
	CannotCompare       // because of Err
	LeftChanges         // the alternative Node has left Paths changed
)

// Transition is a change of state with what there is to say about it. An
// ending is a transition with which a run's process stops.
type Transition struct {
	Cause     Cause
	Node      *plan.Node
	Position  engine.Position
	Detail    string
	Earlier   string
	Paths     []string
	Err       error
	Unwritten engine.Outcome
	Inferable bool
	Process   procid.ID
	Fix       string
	Caps      approval.Caps
	Spend     headless.Spend
	ResetAt   time.Time
	// FilesAreBack says that a ProseRollback is all that is left to do.
	FilesAreBack bool
	// WaitsAt and Executed are what a waiting run must remember.
	WaitsAt  string
	Executed Executed
}

// Description is what package view says about a transition. A record keeps it.
type Description struct {
	Message, Brief string
	// MessageParts is Message with its commands as data, if it has any.
	MessageParts hint.Hint
	Hint         hint.Hint
}

// State returns the state that the cause leads to.
func (c Cause) State() State {
	switch c {
	case Submitted, Woken, Reapproved:
		return Queued
	case Started:
		return Running
	case DaemonGone:
		return Held
	case ProcessDied:
		return Interrupted
	case DoneElsewhere, ArchivedComplete, PlanCompleted:
		return Completed
	case NeverStarted, PlanFailed, StepFailed, StepFailedVerify, SnapshotFailed, Broken:
		return Failed
	case Superseded, Withdrawn, ArchivedIncomplete, PlanReplaced, PlanGone, PlanAbandoned, Cancel:
		return Cancelled
	case PlanUnreadable, ApprovalVoid, VerifyNotApproved:
		return Stopped
	default:
		if c.isTrouble() {
			return Stopped
		}
		return Waiting
	}
}

// isTrouble reports whether the cause stops a run for something that no approval mends.
func (c Cause) isTrouble() bool {
	return slices.Contains([]Cause{
		AgentTrouble, CallsDenied, OutOfTime, OutOfMoney, LimitOutlastsCap, HeldBack, CopyFailed, CommitFailed,
		CheckCannotStart, CheckRefused, BreaksEarlier, FinalCheckFails,
	}, c)
}

// concernsOneStep reports whether steps that do not depend on the Node of the ending may go on.
func (c Cause) concernsOneStep() bool {
	return slices.Contains([]Cause{
		AgentBlocked, AttemptInterrupted, LandingConflict, CallsDenied, HeldBack, CheckCannotStart, BreaksEarlier,
		StepFailed, ProseAction, ProseInProgress, AlreadyExecuted, ActionInterrupted,
	}, c)
}

// PlanIsClosed reports whether the cause leaves a plan that will never be rolled back: it is complete, or put away.
func (c Cause) PlanIsClosed() bool {
	return c.State() == Completed || c == ArchivedIncomplete || c == PlanReplaced
}

// allows reports whether the cause can befall the run as it is.
func (r *Record) allows(c Cause) bool {
	// A run that was wrongly recorded as interrupted still has its process, which may record the real ending.
	hasProcess := r.State == Running || r.State == Interrupted
	switch c {
	case Submitted:
		return r.State == ""
	case Started, NeverStarted:
		return r.State == Queued
	case Woken:
		return r.State == Waiting && r.Active()
	case Reapproved:
		return r.State == Stopped && !r.Foreground && !r.AgentStopped
	case DaemonGone:
		return r.IsIdle() && r.State != Held
	case Superseded, Withdrawn:
		return r.IsIdle()
	case DoneElsewhere:
		return r.AwaitsItsPlan()
	case ProcessDied:
		return r.State == Running
	case ArchivedComplete, ArchivedIncomplete, PlanReplaced, PlanGone, PlanFailed, PlanAbandoned:
		return r.AwaitsItsPlan() || hasProcess
	default:
		return hasProcess
	}
}

// Apply makes a transition, and reports whether the run's state allowed it.
// No other function assigns a run's state.
func (r *Record) Apply(t Transition, words Description) bool {
	if !r.allows(t.Cause) {
		return false
	}
	r.State = t.Cause.State()
	r.Message = words.Message
	r.MessageParts = words.MessageParts
	r.Hint = words.Hint.String()
	r.HintParts = nil
	if words.Hint.HasCommands() {
		r.HintParts = words.Hint
	}
	r.Brief = words.Brief
	r.Question = ""
	if t.Cause == AgentBlocked {
		r.Question = t.Detail
	}
	r.PlanFailed = t.Cause == PlanFailed
	r.AgentStopped = t.Cause.isTrouble()
	switch {
	case t.Node != nil:
		r.Node = t.Node.ID
	case !slices.Contains([]Cause{DaemonGone, Superseded, Withdrawn}, t.Cause): // these leave it where it waited
		r.Node = ""
	}
	if t.Cause != ProcessDied {
		r.Process = t.Process
	}
	if r.State == Running && r.Agent != "" {
		r.Notified = "" // it may stop twice at one action, and nobody is watching
	}
	r.Worktree = nil // whoever ends the run's process says anew
	if r.State == Waiting {
		r.WaitsAt = t.WaitsAt
		r.Executed = t.Executed
	}
	if !r.Active() && r.State != Interrupted {
		r.Approval = r.Approval.Trimmed() // a hook reads every run's record, so those that are over are kept small
		r.Executed = Executed{}
	}
	return true
}

// LeavesWorkToPerson reports whether the run waits for someone to do or undo the Node of its ending.
func (c Cause) LeavesWorkToPerson() bool {
	return slices.Contains([]Cause{
		ProseAction, ProseInProgress, ProseVerify, ClaimRefuted, CommandClaimRefuted, ActionInterrupted, AgentBlocked,
		ProseRollback, RollbackInterrupted, EditedSinceLanding, NoSnapshot, BothChanged, LeftChanges,
	}, c)
}
