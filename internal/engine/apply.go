package engine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"planwatchd/internal/fault"
	"planwatchd/internal/plan"
	"planwatchd/internal/text"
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

// Event is one outcome of one node.
type Event struct {
	ID      string
	Outcome Outcome
	Reason  string
	// AtVerify says that a failure was the Verify command's. A step then stays in progress.
	AtVerify bool
}

// Apply returns the plan with the event and all that it implies, and what to
// announce about it. Applying an event twice changes nothing more.
func Apply(p *plan.Plan, ev Event) (*plan.Plan, []string, error) {
	p = resume(p)
	n := p.Find(ev.ID)
	if err := validate(p, n, ev); err != nil {
		return nil, nil, err
	}
	ev.Reason = oneLine(ev.Reason)
	var announcements []string
	var err error
	switch {
	case ev.Outcome == RolledBack:
		announcements, err = rolledBack(n)
	case ev.Outcome == RollbackFailed:
		announcements, err = rollbackFailed(n, ev.Reason)
	case p.Format == plan.CrashProof:
		err = markStep(p, n, ev)
	default:
		announcements, err = markAction(p, n, ev)
	}
	if err != nil {
		return nil, nil, err
	}
	settle(p)
	return p, announcements, nil
}

// oneLine keeps a reason, which may be a command's output, from adding lines
// to the plan or hiding any.
func oneLine(reason string) string {
	return strings.ReplaceAll(text.Line(reason, 240), "<!--", "<!-")
}

func validate(p *plan.Plan, n *plan.Node, ev Event) error {
	stepsOnly, treesOnly := ev.Outcome == Block || ev.Outcome == Skip, ev.Outcome == RolledBack || ev.Outcome == RollbackFailed
	switch {
	case !slices.Contains(Outcomes(), ev.Outcome):
		return fault.New(fault.Usage, "unknown outcome %s", text.Quote(string(ev.Outcome), 40)).
			WithHint("use started, done, failed, blocked, skipped, rolled-back or rollback-failed")
	case n == nil:
		return fault.New(fault.NotFound, "the plan has no node %s", text.Quote(ev.ID, 40)).WithHint("`planwatchd status` shows the ids")
	case stepsOnly && p.Format == plan.AndOr:
		return fault.New(fault.Conflict, "only a crash-proof step can be %s", ev.Outcome).WithHint("mark the action failed, with a --reason")
	case treesOnly && p.Format == plan.CrashProof:
		return fault.New(fault.Conflict, "steps are not rolled back; only the alternatives of an OR are").WithHint("`planwatchd retry` reopens a blocked step")
	case n.Kind != plan.Action && ev.Outcome != RolledBack:
		return fault.New(fault.Conflict, "%s is an %s, and its status follows from its children", n.ID, n.Kind).
			WithHint("mark an action under it; `planwatchd next` names one")
	}
	return nil
}

// start lets work begin on the plan.
func start(p *plan.Plan) error {
	switch p.Status {
	case plan.StatusDraft:
		p.Status = plan.StatusInProgress
	case plan.StatusFailed, plan.StatusAbandoned:
		return fault.New(fault.Conflict, "the plan is %s", p.Status).WithHint("`planwatchd retry` reopens it")
	default:
	}
	return nil
}

func closed(n *plan.Node, state plan.State) error {
	return fault.New(fault.Conflict, "%s is already %s", n.ID, state).
		WithHint("to change that, edit its line in the plan; `planwatchd next` names what is open")
}

func markAction(p *plan.Plan, n *plan.Node, ev Event) ([]string, error) {
	state := map[Outcome]plan.State{Started: plan.InProgress, Done: plan.Success, Fail: plan.Failed}[ev.Outcome]
	if n.State == state && state != plan.InProgress {
		if state == plan.Failed && n.Reason == "" {
			n.Reason = ev.Reason
		}
		return nil, nil
	}
	if err := start(p); err != nil {
		return nil, err
	}
	if !n.State.Open() && (n.State != plan.Pruned || n.IsAlternative() && !n.Parent.State.Open()) {
		return nil, closed(n, n.State)
	}
	for above := n.Parent; above != nil; above = above.Parent {
		if !above.State.Open() {
			return nil, closed(above, above.State)
		}
	}
	enter(n)
	if n.State = state; state == plan.Failed {
		n.Reason = ev.Reason
	}
	return propagate(n), nil
}

// enter puts the path to an action in progress. Whoever begins an alternative
// vouches for the work tree, which settles checks that are pending on the others.
func enter(action *plan.Node) {
	for n := action; n != nil; n = n.Parent {
		if n.State == plan.InProgress && n != action {
			continue
		}
		if n.State = plan.InProgress; !n.IsAlternative() {
			continue
		}
		for earlier := range n.Parent.Walk {
			if earlier.Cleanup == plan.CleanupPending && !earlier.DeclaresUndo() && isOvertaken(failedAlternative(earlier)) {
				earlier.Cleanup = plan.CleanupDone
			}
		}
	}
}

// propagate carries a new state upwards. Each alternative that fails on the
// way owes its cleanup before its OR can go on or give up.
func propagate(from *plan.Node) (announcements []string) {
	for n, was := from, plan.InProgress; n != nil; n = n.Parent {
		if n != from {
			was = n.State
			settleGroup(n)
		}
		if n.IsAlternative() && n.State == plan.Failed && was != plan.Failed {
			owe(n)
			announcements = append(announcements, approachFailed(n))
		}
	}
	return announcements
}

func rolledBack(branch *plan.Node) (announcements []string, err error) {
	if branch.Kind == plan.Action && branch.Cleanup == "" && failedAlternative(branch) == nil && branch.State != plan.Pending {
		return nil, nothingToUndo(branch)
	}
	var undone []*plan.Node
	for n := range branch.Walk {
		if n.Cleanup == plan.CleanupPending || n.Cleanup == plan.CleanupFailed || isUnconfirmed(n) {
			undone = append(undone, n)
		}
	}
	for _, n := range undone {
		if n.Cleanup = plan.CleanupDone; n.State == plan.Pending {
			n.Cleanup = "" // reopened since, and to be done again
		}
	}
	for _, n := range undone {
		if alt := failedAlternative(n); alt != nil && alt.Parent.State.Open() {
			settleGroup(alt.Parent)
			announcements = append(announcements, propagate(alt.Parent)...)
		}
	}
	return announcements, nil
}

func rollbackFailed(n *plan.Node, reason string) ([]string, error) {
	if n.Cleanup == plan.CleanupFailed {
		return nil, nil
	}
	if n.Cleanup != plan.CleanupPending && !isUnconfirmed(n) {
		return nil, nothingToUndo(n)
	}
	reason = cmp.Or(reason, noReason)
	before, _, _ := strings.Cut(n.Why(), plan.RollbackFailure)
	if before = strings.TrimSuffix(before, "; "); before != "" {
		before += "; "
	}
	n.Cleanup, n.Reason = plan.CleanupFailed, before+plan.RollbackFailure+reason
	return []string{rollbackHalted(n, reason)}, nil
}

func nothingToUndo(n *plan.Node) error {
	return fault.New(fault.Conflict, "%s has no cleanup to do", n.ID).
		WithHint("only work in a failed alternative is undone; `planwatchd next` names it")
}

func markStep(p *plan.Plan, n *plan.Node, ev Event) error {
	state, label := plan.InProgress, ""
	switch ev.Outcome {
	case Done:
		state = plan.Success
	case Fail:
		if state, label = plan.Blocked, "Failed: "; ev.AtVerify {
			state = plan.InProgress
		}
	case Block:
		state, label = plan.Blocked, "Blocked: "
	case Skip:
		state, label = plan.Skipped, "Skipped: "
	default:
	}
	if n.State.Finished() && n.State == state {
		return nil
	}
	if err := start(p); err != nil {
		return err
	}
	if n.State == plan.Success || p.Status == plan.StatusCompleted {
		return closed(n, "complete")
	}
	wasCurrent := n == p.Current()
	if n.State = state; ev.Reason != "" {
		n.Reason = label + ev.Reason
	}
	if state.Finished() && isOutdated(p, n, wasCurrent) {
		p.Steps.NextAction = "none"
		if next := p.Current(); next != nil {
			p.Steps.NextAction = oneLine("Step " + next.ID + ": " + next.Text)
		}
	}
	return nil
}

// isOutdated reports whether finishing a step has made "Next action:" untrue.
// If it names no step, it is taken to be about the one that was current.
func isOutdated(p *plan.Plan, finished *plan.Node, wasCurrent bool) bool {
	if p.Steps.NextAction == "" {
		return false
	}
	_, after, _ := strings.Cut(strings.ToLower(p.Steps.NextAction), "step")
	after = strings.TrimLeft(after, " -")
	number, err := strconv.Atoi(after[:len(after)-len(strings.TrimLeft(after, "0123456789"))])
	if err != nil {
		return wasCurrent
	}
	return number == finished.Number || p.Current() == nil
}
