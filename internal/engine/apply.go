package engine

import (
	"slices"
	"strings"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
)

// Outcome is what happened to an action. The values are the words of `mark`.
type Outcome string

// The outcomes.
const (
	Started        Outcome = "started"
	Done           Outcome = "done"
	Fail           Outcome = "failed"
	Block          Outcome = "blocked"
	Skip           Outcome = "skipped"
	RolledBack     Outcome = "rolled-back"
	RollbackFailed Outcome = "rollback-failed"
)

// Outcomes lists them all.
func Outcomes() []Outcome {
	return []Outcome{Started, Done, Fail, Block, Skip, RolledBack, RollbackFailed}
}

// NoReason stands in for the reason of a failure that was given none.
const NoReason = "no reason recorded"

// Mark is a request to record an outcome on a node.
type Mark struct {
	ID      string
	Outcome Outcome
	Reason  string
	// AtVerify says that a failure was the Verify command's. A step then stays in progress.
	// With Started, it says that the reason is a failed check, which is kept as an earlier attempt.
	AtVerify bool
	// Only limits a mark of a task to these of its steps, unless it is nil.
	Only []plan.NodeKey
}

// Apply returns the changes that a mark implies, and what to announce about
// them. Applying a mark a second time changes nothing more.
func Apply(before *plan.Plan, mark Mark) (plan.Changes, []Announcement, error) {
	after, announcements, err := marked(before, mark)
	if err != nil {
		return plan.Changes{}, nil, err
	}
	return before.ChangesTo(after), announcements, nil
}

// NextAfter is Apply and then Next, with one copy of the plan for both.
func NextAfter(before *plan.Plan, mark Mark) (Position, []Announcement, error) {
	after, announcements, err := marked(before, mark)
	if err != nil {
		return Position{}, nil, err
	}
	return positionIn(after), announcements, nil
}

// marked returns a settled copy of the plan with the mark made.
func marked(before *plan.Plan, mark Mark) (*plan.Plan, []Announcement, error) {
	p := resumed(before)
	n := p.Find(mark.ID)
	if err := validate(p, n, mark); err != nil {
		return nil, nil, err
	}
	if mark.AtVerify && mark.Reason != "" {
		mark.Reason = "Verify failed: " + mark.Reason
	}
	mark.Reason = clippedLine(mark.Reason, mark.Outcome.reasonLimit())
	if mark.AtVerify && mark.Outcome == Started {
		n.Reason = n.Reason.WithEarlier(oneLine(mark.Reason))
		mark.Reason = ""
	}
	var announcements []Announcement
	var err error
	switch {
	case mark.Outcome == RolledBack:
		announcements, err = markRolledBack(n, mark.Reason)
	case mark.Outcome == RollbackFailed:
		announcements, err = markRollbackFailed(n, mark.Reason)
	case p.Format.Shape == plan.List:
		err = markNamed(p, n, mark)
	default:
		announcements, err = markAction(p, n, mark)
	}
	if err != nil {
		return nil, nil, err
	}
	settle(p)
	return p, announcements, nil
}

// RevertStart returns the changes for an action, or its rollback, that was marked as under way and never began.
func RevertStart(action *plan.Node) plan.Changes {
	return action.Change(func(c *plan.Condition) {
		if c.RollbackState == plan.RollbackRunning {
			c.RollbackState = plan.RollbackPending
		} else if c.State == plan.InProgress {
			c.State = plan.Pending
		}
	})
}

// How many characters are kept of a failure, which may be a command's output, and of someone's note.
const (
	maxFailure = 240
	maxNote    = 1000
)

func (o Outcome) reasonLimit() int {
	if o == Fail || o == RollbackFailed {
		return maxFailure
	}
	return maxNote
}

func oneLine(reason string) string { return clippedLine(reason, maxFailure) }

// clippedLine folds a reason into one line without "<!--", so that it cannot add lines to the plan or comment any
// out.
func clippedLine(reason string, limit int) string {
	line := text.Line(reason, limit)
	for strings.Contains(line, "<!--") {
		line = strings.ReplaceAll(line, "<!--", "<!-")
	}
	return line
}

func validate(p *plan.Plan, n *plan.Node, mark Mark) error {
	outcome := mark.Outcome
	switch {
	case !slices.Contains(Outcomes(), outcome):
		return fault.New(fault.Usage, "unknown outcome %s", text.Quote(string(outcome), 40)).
			WithHint("use started, done, failed, blocked, skipped, rolled-back or rollback-failed")
	case n == nil:
		return unknownNode(mark.ID, hint.Status)
	case outcome == Block && !p.Format.Holds(plan.Blocked), outcome == Skip && !p.Format.Holds(plan.Skipped):
		return fault.New(fault.Conflict, "only a crash-proof step can be %s", outcome).
			WithHint("mark the action failed, with a --reason")
	case (outcome == RolledBack || outcome == RollbackFailed) && p.Format.Shape == plan.List:
		return fault.New(fault.Conflict, "steps are not rolled back; only the alternatives of an OR are").
			WithHint("%s reopens a blocked step", hint.Retry)
	case n.Kind != plan.Action && outcome != RolledBack:
		return fault.New(fault.Conflict, "%s is an %s, and its status follows from its children", n.ID, n.Kind).
			WithHint("mark an action under it; %s names one", hint.Next)
	}
	return nil
}

// beginWork puts a draft in progress, and refuses a plan that must be reopened first.
func beginWork(p *plan.Plan) error {
	switch p.Status {
	case plan.StatusDraft:
		p.Status = plan.StatusInProgress
	case plan.StatusFailed, plan.StatusAbandoned:
		return fault.New(fault.Conflict, "the plan is %s", p.Status).WithHint("%s reopens it", hint.Retry)
	default:
	}
	return nil
}

func alreadyClosed(n *plan.Node, state plan.State) error {
	fix := hint.Text("to change that, edit its line in the plan")
	if n.State != plan.Pruned && (n.Kind == plan.Action || n.IsAlternative() && n.State == plan.Failed) {
		fix = hint.New("%s reopens it", hint.Retry.With(n.ID))
	}
	return fault.New(fault.Conflict, "%s is already %s", n.ID, state).
		WithHint("%s; %s names what is open", fix, hint.Next)
}

// CountRecovery returns the changes that record a recovery, in a format that has a place for it.
func CountRecovery(p *plan.Plan, now time.Time) plan.Changes {
	if !p.Format.CountsRecoveries {
		return plan.Changes{}
	}
	return p.ChangeHeader(func(h *plan.Header) {
		h.RecoveryCount++
		h.LastModified = now.UTC().Format(time.RFC3339)
	})
}

// Abandon returns the changes that give a plan up.
func Abandon(p *plan.Plan) (plan.Changes, error) {
	if p.Status == plan.StatusCompleted {
		return plan.Changes{}, fault.New(fault.Conflict, "the plan is already completed").
			WithHint("%s moves it to the history", hint.Archive)
	}
	return p.ChangeHeader(func(h *plan.Header) { h.Status = plan.StatusAbandoned }), nil
}
