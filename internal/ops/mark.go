package ops

import (
	"context"
	"errors"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/rules/evidence"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/view"
)

// MarkRequest is a mark, and what is to become of the action's check if it says done.
type MarkRequest struct {
	engine.Mark
	// Checker runs the check if it is approved. Without one the mark is a claim, which a waiting run checks.
	Checker Checker
	// SkipCheck keeps a waiting run from checking it too.
	SkipCheck bool
}

// errCheckFirst ends a transaction that has found a check to run, so that no lock is held meanwhile.
var errCheckFirst = errors.New("the check comes first")

// marking is one call of Mark.
type marking struct {
	MarkRequest
	ops *Ops

	check   *dueCheck     // nil unless it must pass first
	offered bool          // our state says that the action only lacks that check
	outcome *CheckOutcome // of the check, once it has run

	marked    view.Marked
	announced []engine.Announcement
}

// Mark records an outcome with all that it implies. The caller's session becomes the plan's owner.
func (o *Ops) Mark(ctx context.Context, target Target, request MarkRequest) (view.Advice, error) {
	m := &marking{MarkRequest: request, ops: o}
	advice, err := o.editPlan(ctx, target, m.attempt)
	if errors.Is(err, errCheckFirst) {
		m.outcome = new(m.Checker(ctx, m.check.Check))
		if m.outcome.Cancelled {
			return view.Advice{}, view.CheckError(m.check.Action, m.outcome.Failure, nil, m.offered)
		}
		target = m.check.target
		advice, err = o.editPlan(ctx, target, m.conclude)
	}
	meansNone := fault.Is(err, fault.NoPlan) || fault.Is(err, fault.Ambiguous) // among those of other tools
	if meansNone && (m.outcome == nil || m.outcome.Failure == "") {
		if repeated, ok := o.repeatLastMark(target, request.Mark); ok {
			return repeated, nil
		}
	}
	if err == nil {
		advice.Marked = &m.marked
		advice.Announcements = view.Announcements(m.announced)
	}
	return advice, err
}

// attempt makes the mark, unless it must be refused or a check must come first.
func (m *marking) attempt(t *project.Tx, f *planfiles.File, record *ledger.Record) (archive string, err error) {
	if id := t.RunInAttempt(f); id != 0 {
		return "", view.AttemptError(id)
	}
	n := f.Plan.Find(m.ID)
	if meant := record.Moved(t.Session(), f.Plan, m.ID); meant != nil {
		t.Tell(f, t.Session(), meant)
		return "", view.MovedError(n, meant, m.Outcome)
	}
	if _, _, err := engine.Apply(f.Plan, m.Mark); err != nil {
		return "", err
	}
	if m.Outcome == engine.Started && engine.Next(f.Plan).IsAt(n) {
		if id := t.TakenBy(f); id != 0 {
			return "", view.TakenError(n.ID, id)
		}
	}
	known := t.Evidence(f)[n.Index]
	if m.Outcome == engine.Done && m.Checker != nil && !m.SkipCheck {
		m.check = m.ops.checkOf(t.ReadTx, f, n)
	}
	if m.check == nil {
		return m.write(t, f, record, n, known)
	}
	// This is stored first, since a caller who finds the check too slow may kill us.
	m.offered = n.State.Open() && t.NoteEvidence(f, evidence.Facts{n.Index: evidence.Offered})
	return "", errCheckFirst
}

// conclude makes the mark if the check has passed.
func (m *marking) conclude(t *project.Tx, f *planfiles.File, record *ledger.Record) (archive string, err error) {
	n, err := m.check.actionIn(f.Plan)
	if err != nil {
		return "", err
	}
	if m.outcome.Failure != "" {
		t.NoteCheck(f, n, m.outcome.Failure, m.outcome.Took)
		return "", view.CheckError(n, m.outcome.Failure, m.outcome.Output, m.offered)
	}
	m.ID = n.ID
	if t.Evidence(f)[n.Index] == evidence.Weakened {
		return m.write(t, f, record, n, evidence.Weakened)
	}
	return m.write(t, f, record, n, evidence.Seen)
}

// write records the mark. known is what we know of the action by now.
func (m *marking) write(
	t *project.Tx, f *planfiles.File, record *ledger.Record, n *plan.Node, known evidence.Kind,
) (archive string, err error) {
	changes, announced, err := engine.Apply(f.Plan, m.Mark)
	if err != nil {
		return "", err
	}
	stale := t.Verdict(f, record) == recovery.Stale
	if record.NoteMark(t.Session(), stale) {
		changes = changes.Then(engine.CountRecovery(f.Plan.With(changes), t.Now))
	}
	t.By = project.Attribution{Node: n.ID, Reason: m.Reason}
	m.announced = announced
	t.By.Evidence = evidence.OfMark(n, m.Outcome, known, m.SkipCheck)
	m.marked = view.MarkedOf(n, m.Outcome)
	if m.Outcome == engine.Done {
		approved := m.ops.checkOf(t.ReadTx, f, n) != nil
		m.marked = view.MarkedDone(n, t.By.Evidence[n.Index], approved, t.MissingFiles(n))
	}
	if m.outcome != nil && n.State == plan.Success { // it was ticked already, so no change will tell of the check
		t.NoteCheck(f, n, "", m.outcome.Took)
	}
	archive, err = t.Change(f, changes)
	if err == nil && m.outcome != nil && t.StateError() != nil {
		m.marked.Evidence = plan.Claimed
		t.Warn("the check of %s passed, but that could not be saved, so the action shows as claimed", n.ID)
	}
	return archive, err
}

// repeatLastMark answers a mark that is already true of the plan that it means, which was archived a moment ago.
func (o *Ops) repeatLastMark(target Target, mark engine.Mark) (view.Advice, bool) {
	const moment = 5 * time.Minute
	p := o.project(target.Root)
	f := p.Archived("", o.Now().Add(-moment))
	if f == nil || !f.Plan.Valid() || f.Plan.Status != plan.StatusCompleted || len(p.StoredLedger().OurPaths()) > 0 {
		return view.Advice{}, false
	}
	if named, err := namedPath(p, target); err != nil || named != "" && !p.WasAt(f, named) {
		return view.Advice{}, false
	}
	if target.Plan == "" && p.HasOpenPlan() {
		return view.Advice{}, false
	}
	_, _, err := engine.Apply(f.Plan, mark)
	return advise(p, f, f.Path), err == nil
}
