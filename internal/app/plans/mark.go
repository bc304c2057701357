package plans

import (
	"context"
	"errors"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/rules/evidence"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/timeline"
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
	deps *app.Deps

	check   *dueCheck     // nil unless it must pass first
	offered bool          // our state says that the action only lacks that check
	outcome *CheckOutcome // of the check, once it has run

	marked    view.Marked
	announced []engine.Announcement
}

// Mark records an outcome with all that it implies. The caller's session becomes the plan's owner.
func Mark(ctx context.Context, deps *app.Deps, target app.Target, request MarkRequest) (view.Advice, error) {
	m := &marking{MarkRequest: request, deps: deps}
	advice, err := editPlan(ctx, deps, target, m.attempt)
	if errors.Is(err, errCheckFirst) {
		outcome, notRun := m.check.run(ctx, deps, m.Checker)
		if notRun != nil {
			return view.Advice{}, notRun
		}
		m.outcome = &outcome
		if m.outcome.Cancelled {
			return view.Advice{}, view.CheckError(m.check.Action, m.outcome.Failure, nil, m.offered)
		}
		target = m.check.target
		advice, err = editPlan(ctx, deps, target, m.conclude)
	}
	meansNone := fault.Is(err, fault.NoPlan) || fault.Is(err, fault.Ambiguous) // among those of other tools
	if meansNone && (m.outcome == nil || m.outcome.Failure == "") {
		if repeated, ok := repeatLastMark(deps, target, request.Mark); ok {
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
func (m *marking) attempt(tx *project.Tx, f *planfiles.File, record *ledger.Record) (archive string, err error) {
	n := f.Plan.Find(m.ID)
	if r := tx.Read.RunInAttempt(f); r != nil && !r.AllowsMarkBeside(f.Plan, n, m.Outcome) {
		return "", view.AttemptError(r.ID)
	}
	if meant := record.Moved(tx.Read.Session(), f.Plan, m.ID); meant != nil {
		tx.Read.Tell(f, tx.Read.Session(), meant)
		return "", view.MovedError(n, meant, m.Outcome)
	}
	if _, _, err := engine.Apply(f.Plan, m.Mark); err != nil {
		return "", err
	}
	if m.Outcome == engine.Started && engine.Next(f.Plan).IsAt(n) {
		if id := tx.Project.TakenBy(f); id != 0 {
			return "", view.TakenError(n.ID, id)
		}
	}
	known := tx.Project.Evidence(f)[n.Index]
	if m.Outcome == engine.Done && m.Checker != nil && !m.SkipCheck {
		m.check = checkOf(m.deps, tx.Read, f, n)
	}
	if m.check == nil {
		return m.write(tx, f, record, n, known)
	}
	// This is stored first, since a caller who finds the check too slow may kill us.
	m.offered = n.State.Open() && tx.NoteEvidence(f, evidence.Facts{n.Index: evidence.Offered})
	return "", errCheckFirst
}

// conclude makes the mark if the check has passed.
func (m *marking) conclude(tx *project.Tx, f *planfiles.File, record *ledger.Record) (archive string, err error) {
	n, err := m.check.actionIn(f.Plan)
	if err != nil {
		return "", err
	}
	if m.outcome.Failure != "" {
		tx.NoteCheck(f, n, evidence.None, m.outcome.Failure, m.outcome.Took)
		return "", view.CheckError(n, m.outcome.Failure, m.outcome.Output, m.offered)
	}
	m.ID = n.ID
	if tx.Project.Evidence(f)[n.Index] == evidence.Weakened {
		return m.write(tx, f, record, n, evidence.Weakened)
	}
	return m.write(tx, f, record, n, m.outcome.known())
}

// write records the mark. known is what we know of the action by now.
func (m *marking) write(
	tx *project.Tx, f *planfiles.File, record *ledger.Record, n *plan.Node, known evidence.Kind,
) (archive string, err error) {
	changes, announced, err := engine.Apply(tx.Project.WithLandedSteps(f), m.Mark)
	if err != nil {
		return "", err
	}
	stale := tx.Project.Verdict(f, record) == recovery.Stale
	if record.NoteMark(tx.Read.Session(), stale) {
		changes = changes.Then(engine.CountRecovery(f.Plan.With(changes), tx.Now))
	}
	tx.By = project.Attribution{Node: n.ID, Reason: m.Reason}
	m.announced = announced
	tx.By.Evidence = evidence.OfMark(n, m.Outcome, known, m.SkipCheck)
	m.marked = view.MarkedOf(n, m.Outcome)
	if m.Outcome == engine.Done {
		approved := checkOf(m.deps, tx.Read, f, n) != nil
		m.marked = view.MarkedDone(n, tx.By.Evidence[n.Index], approved, tx.Project.MissingFiles(f, n))
	}
	if n.Task != nil && n.Task.ID == m.ID {
		m.marked.ID = n.Task.ID
		m.marked.Text = n.Task.Text
	}
	if m.outcome != nil && n.State == plan.Success { // it was ticked already, so no change will tell of the check
		tx.NoteCheck(f, n, m.outcome.known(), "", m.outcome.Took)
	} else if m.outcome != nil && known == evidence.Untested {
		tx.NoteEvent(f, n, timeline.OnlyClaimed, evidence.WhyUntested(n))
	}
	archive, err = tx.Change(f, changes)
	if err == nil && m.outcome != nil && tx.Read.StateError() != nil {
		m.marked.Evidence = plan.Claimed
		tx.Warn("the check of %s passed, but that could not be saved, so the action shows as claimed", n.ID)
	}
	return archive, err
}

// repeatLastMark answers a mark that is already true of the plan that it means, which was archived a moment ago.
func repeatLastMark(deps *app.Deps, target app.Target, mark engine.Mark) (view.Advice, bool) {
	const moment = 5 * time.Minute
	p := deps.Project(target.Root)
	f := p.Files.Archived("", deps.Now().Add(-moment))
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
