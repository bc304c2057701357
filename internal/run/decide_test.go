package run_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"planwatchd/internal/approval"
	"planwatchd/internal/engine"
	"planwatchd/internal/evidence"
	"planwatchd/internal/format"
	"planwatchd/internal/ledger"
	"planwatchd/internal/plan"
	"planwatchd/internal/run"
	"planwatchd/internal/view"
)

// world plays the part of ops and the executors, with a plan in memory and no processes.
type world struct {
	t            *testing.T
	doc          *format.Document
	record       *run.Record
	memory       *run.Memory
	situation    run.Situation
	directive    run.Directive
	unrecorded   []run.Unrecorded
	failedVerify string
}

func start(t *testing.T, src string) *world {
	t.Helper()
	w := &world{t: t}
	w.parse(src)
	return w.runAgain()
}

func tree(t *testing.T, body string) *world {
	return start(t, "Status: in_progress\n- AND: all\n"+body)
}

func steps(t *testing.T, body string) *world {
	return start(t, "---\nplan-id: P\ncreated: x\nstatus: in-progress\ncheckpoint: none\ntotal-steps: 1\n---\n"+body)
}

func (w *world) parse(src string) {
	w.t.Helper()
	w.doc = format.ParseFile("plan.md", []byte(src))
	if !w.doc.Plan.Valid() {
		w.t.Fatalf("%+v\n%s", w.doc.Plan.Diagnostics, src)
	}
	w.situation.Unedited = false
}

// runAgain begins a new run, with the plan approved as it is.
func (w *world) runAgain() *world {
	grant := approval.Propose("/p", w.doc.Plan, func(string) bool { return false }).Grant(false)
	w.record = &run.Record{}
	w.record.Pin(w.doc.Plan, ledger.Permission{Grant: grant}, nil)
	w.situation = run.Situation{WorkLog: workLog{}, Evidence: evidence.Facts{}.Trust(w.doc.Plan)}
	return w.wake()
}

// wake gives the run a new process.
func (w *world) wake() *world {
	w.memory = run.NewMemory(w.record)
	return w
}

func (w *world) edit(old, replacement string) *world {
	w.t.Helper()
	w.has(old)
	stored := append(evidence.Header(w.doc.Plan), w.situation.Evidence.Lines(w.doc.Plan)...)
	w.parse(strings.Replace(string(w.doc.Data), old, replacement, 1))
	w.situation.Evidence = evidence.Read(stored, w.doc.Plan)
	return w
}

func (w *world) has(text string) *world {
	w.t.Helper()
	if !strings.Contains(string(w.doc.Data), text) {
		w.t.Fatalf("no %q in\n%s", text, w.doc.Data)
	}
	return w
}

func (w *world) decide() {
	w.t.Helper()
	if directive, found := w.memory.Immediate(); found {
		w.directive = directive
		return
	}
	w.situation.Plan = w.doc.Plan
	w.situation.Approved = w.record.Grant.Covers("/p", w.doc.Plan)
	w.situation.FailedVerify = w.failedVerify
	d := run.Decide(w.memory, w.situation)
	doc, err := w.doc.Rewrite(d.Changes, plan.Stages{Spelling: true, Consequences: true})
	if err != nil {
		w.t.Fatal(err)
	}
	w.doc, w.directive, w.unrecorded, w.situation.Unedited = doc, d.Directive, d.Unrecorded, true
	w.situation.Evidence = w.situation.Evidence.With(evidence.After(d.Changes, d.Evidence))
	if d.FailedVerify != "" {
		w.failedVerify = d.FailedVerify
	}
}

// does expects the next directive, and reports its result.
func (w *world) does(kind run.Kind, id string, status run.Status) *world {
	w.t.Helper()
	return w.doesWith(kind, id, run.Result{Status: status, Failure: map[run.Status]string{bad: "boom"}[status]})
}

func (w *world) doesWith(kind run.Kind, id string, result run.Result) *world {
	w.t.Helper()
	w.decide()
	if d := w.directive; d.Kind != kind || d.Node.ID != id {
		w.t.Fatalf("got kind %d for %+v (%q), want %d for %s in\n%s", d.Kind, d.Node, fmt.Sprint(d.Ending.Cause), kind, id, w.doc.Data)
	}
	result.Directive = w.directive
	w.memory.Remember(result)
	return w
}

func (w *world) ends(cause run.Cause) *world {
	w.t.Helper()
	w.decide()
	ending := w.directive.Ending
	if w.directive.Kind != run.End || ending.Cause != cause || view.Transition(ending).Message == "" {
		w.t.Fatalf("got kind %d, cause %d (%q), want cause %d in\n%s", w.directive.Kind, ending.Cause, ending.Detail, cause, w.doc.Data)
	}
	w.record.Executed = ending.Executed
	return w
}

type workLog struct{ onlyRestoreLeft bool }

func (workLog) RollbackBegun(*plan.Plan, *plan.Node) bool     { return false }
func (l workLog) OnlyRestoreLeft(*plan.Plan, *plan.Node) bool { return l.onlyRestoreLeft }

// acts is does for an action in an alternative, which has a snapshot first.
func (w *world) acts(id string, status run.Status) *world {
	w.t.Helper()
	return w.does(run.Snapshot, id, ok).does(run.Act, id, status)
}

const (
	ok, bad = run.Succeeded, run.Unsuccessful

	two     = "  - ACTION: `a`\n  - ACTION: `b`\n"
	checked = "  - ACTION: `a`\n    - Verify: `check`\n"
)

func choice(details string) string {
	return "  - OR: pick\n    - ACTION: `a` (score: 0.9)\n" + details + "    - ACTION: `b` (score: 0.5)\n"
}

func TestAnActionIsMarkedInProgressBeforeItsCommandRuns(t *testing.T) {
	tree(t, two).does(run.Act, "1.1", ok).has("`a` [IN_PROGRESS]").
		does(run.Act, "1.2", ok).has("`a` [SUCCESS]").has("`b` [IN_PROGRESS]").ends(run.PlanCompleted)
}

func TestAnActionWithAVerifyIsDoneOnlyOnceThatPasses(t *testing.T) {
	tree(t, checked).does(run.Act, "1.1", ok).does(run.Verify, "1.1", bad).has("[IN_PROGRESS]").
		ends(run.PlanFailed).has("Reason: Verify failed: boom")
}

func TestAVerifyThatWasEditedMeanwhileDoesNotRun(t *testing.T) {
	tree(t, checked).does(run.Act, "1.1", ok).edit("`check`", "`evil`").ends(run.VerifyNotApproved)
}

func TestAnEditedCommandStopsTheRunButTheLastOutcomeIsKept(t *testing.T) {
	tree(t, two).does(run.Act, "1.1", ok).edit("`b`", "`evil`").ends(run.ApprovalVoid).has("`a` [SUCCESS]")
}

func TestAnOutcomeFollowsItsActionWhenIdsShift(t *testing.T) {
	w := tree(t, two).does(run.Act, "1.1", ok).edit("  - ACTION: `a`", "  - ACTION: `new`\n  - ACTION: `a`")
	w.ends(run.ApprovalVoid).has("`new` [PENDING]").has("`a` [SUCCESS]")
}

func TestTheOutcomeOfAnEditedActionIsNotRecorded(t *testing.T) {
	w := tree(t, two).does(run.Act, "1.1", ok).edit("`a`", "`other`").ends(run.ApprovalVoid).has("`other` [IN_PROGRESS]")
	if len(w.unrecorded) != 1 || w.unrecorded[0].Outcome != engine.Done {
		t.Errorf("unrecorded: %+v", w.unrecorded)
	}
}

func TestARunWaitsAtProseAndKnowsWhatItWaitsFor(t *testing.T) {
	w := tree(t, "  - ACTION: `a`\n  - ACTION: Think\n").does(run.Act, "1.1", ok).ends(run.ProseAction)
	if e := w.directive.Ending; e.WaitsAt != engine.Next(w.doc.Plan).Key() || len(e.Executed) != 1 {
		t.Errorf("got %+v", e)
	}
	w.edit("Think [PENDING]", "Think [IN_PROGRESS]").wake().ends(run.ProseInProgress)
}

func TestAMarkDuringTheCommandIsNotSleptThrough(t *testing.T) {
	w := tree(t, "  - ACTION: `a`\n    - Verify: Look at it\n  - ACTION: `b`\n").does(run.Act, "1.1", ok)
	w.edit("`a` [IN_PROGRESS]", "`a` [SUCCESS]").ends(run.ProseVerify)
	if w.directive.Ending.WaitsAt == engine.Next(w.doc.Plan).Key() {
		t.Error("the run would never be woken")
	}
}

func TestNoCommandRunsTwiceWhenThePlanGoesBack(t *testing.T) {
	tree(t, "  - ACTION: `a`\n  - ACTION: Think\n").does(run.Act, "1.1", ok).ends(run.ProseAction).
		edit("`a` [SUCCESS]", "`a` [PENDING]").wake().ends(run.AlreadyExecuted)
}

func TestAnInterruptedActionIsJudgedByItsVerifyAndNeverRepeated(t *testing.T) {
	tree(t, two).does(run.Act, "1.1", run.CutOff).ends(run.Cancel).runAgain().ends(run.ActionInterrupted)
	tree(t, checked).does(run.Act, "1.1", run.CutOff).
		runAgain().does(run.VerifyInterrupted, "1.1", bad).ends(run.ActionInterrupted).
		runAgain().does(run.VerifyInterrupted, "1.1", ok).ends(run.PlanCompleted)
}

func TestAnActionThatNeverBeganIsPendingAgain(t *testing.T) {
	tree(t, two).does(run.Act, "1.1", run.NotBegun).ends(run.Cancel).has("`a` [PENDING]")
	tree(t, choice("")).doesWith(run.Snapshot, "1.1.1", run.Result{Status: run.NotBegun, Err: errors.New("full")}).
		ends(run.SnapshotFailed).has("(score: 0.9) [PENDING]")
}

func TestACancelledRunRecordsItsLastOutcomeAndStartsNothing(t *testing.T) {
	w := tree(t, two).does(run.Act, "1.1", ok)
	w.situation.Cancelled = true
	w.ends(run.Cancel).has("`a` [SUCCESS]").has("`b` [PENDING]")
}

func TestAFailedStepEndsTheRun(t *testing.T) {
	steps(t, "[ ] Step 1: `a`\n").does(run.Act, "1", bad).ends(run.StepFailed).has("[!] Step 1").runAgain().ends(run.PlanNeeds)
}

func TestAFailedVerifyIsAFailureAgainOnlyWhileItIsRemembered(t *testing.T) {
	w := steps(t, "[ ] Step 1: `a`\n    Verify: `check`\n").does(run.Act, "1", ok).does(run.Verify, "1", bad).ends(run.StepFailedVerify)
	w.runAgain().does(run.VerifyInterrupted, "1", bad).ends(run.StepFailedVerify)
	w.failedVerify = ""
	w.has("Verify failed").runAgain().does(run.VerifyInterrupted, "1", bad).ends(run.ActionInterrupted)
}

func TestRollbackComesBeforeRestoreAndBothBeforeTheFallback(t *testing.T) {
	tree(t, choice("      - Rollback: `undo`\n      - Restore: f\n")).acts("1.1.1", bad).
		does(run.RollBack, "1.1.1", ok).does(run.Restore, "1.1.1", ok).acts("1.1.2", ok).has("Cleanup: done")
}

func TestAFailedRollbackHaltsThePlan(t *testing.T) {
	tree(t, choice("      - Rollback: `undo`\n")).acts("1.1.1", bad).does(run.RollBack, "1.1.1", bad).ends(run.PlanFailed)
	tree(t, choice("      - Restore: f\n")).acts("1.1.1", bad).does(run.Restore, "1.1.1", bad).ends(run.PlanFailed)
}

func TestARollbackThatIsNotOursToDoIsLeftToSomeone(t *testing.T) {
	failed := func(details string) *world { return tree(t, choice(details)).acts("1.1.1", bad) }
	failed("      - Rollback: Ask the DBA\n").ends(run.ProseRollback)
	failed("      - Restore: f\n").does(run.Restore, "1.1.1", run.LacksSnapshot).ends(run.NoSnapshot)
	failed("").does(run.Compare, "1.1.1", run.LacksSnapshot).ends(run.NoBaseline)
	failed("").doesWith(run.Compare, "1.1.1", run.Result{Status: bad, Paths: []string{"junk"}}).ends(run.LeftChanges)
	tree(t, choice("")).edit("0.9)", "0.9) [FAILED]").ends(run.RollbackUnconfirmed)

	w := failed("      - Rollback: `undo`\n").does(run.RollBack, "1.1.1", run.CutOff).ends(run.Cancel).runAgain()
	w.ends(run.RollbackInterrupted)
}

func TestOneCleanComparisonCoversAWholeAlternative(t *testing.T) {
	tree(t, "  - OR: pick\n    - AND: first (score: 0.9)\n      - ACTION: `a`\n      - ACTION: `b`\n    - ACTION: `c` (score: 0.5)\n").
		acts("1.1.1.1", ok).acts("1.1.1.2", bad).does(run.Compare, "1.1.1", ok).acts("1.1.2", ok)
}

func TestProseThatMayBeRolledBackIsSnapshottedBeforeTheWait(t *testing.T) {
	tree(t, strings.Replace(choice(""), "`a`", "Think", 1)).does(run.HandOver, "1.1.1", ok).ends(run.ProseAction)
}

func TestThePlanSaysThatARollbackIsRunningBeforeItStarts(t *testing.T) {
	tree(t, choice("      - Rollback: `undo`\n")).acts("1.1.1", bad).does(run.RollBack, "1.1.1", ok).has("Cleanup: running")
	tree(t, choice("      - Restore: .\n")).acts("1.1.1", bad).does(run.Restore, "1.1.1", ok).has("Cleanup: running").
		runAgain().ends(run.RollbackInterrupted)
}

func TestNoRollbackRunsTwiceWhenThePlanGoesBack(t *testing.T) {
	tree(t, strings.Replace(choice("      - Rollback: `undo`\n"), "`b`", "Think", 1)).acts("1.1.1", bad).
		does(run.RollBack, "1.1.1", ok).does(run.HandOver, "1.1.2", ok).ends(run.ProseAction).
		edit("Cleanup: done", "Cleanup: pending").wake().ends(run.RollbackInterrupted)
}

func TestARestoreThatMustWaitIsDueAgainUnlessItsRollbackCommandHasRun(t *testing.T) {
	for status, cause := range map[run.Status]run.Cause{run.HeadMoved: run.LeftCommits, run.IndexChanged: run.LeftStaged, run.Contested: run.BothChanged} {
		w := tree(t, choice("      - Restore: .\n")).acts("1.1.1", bad).does(run.Restore, "1.1.1", status).ends(cause).has("Cleanup: pending")
		if w.directive.Ending.WaitsAt != engine.Next(w.doc.Plan).Key() {
			t.Error("the run would wake at once")
		}
		w = tree(t, choice("      - Rollback: `undo`\n      - Restore: .\n")).acts("1.1.1", bad).
			does(run.RollBack, "1.1.1", ok).does(run.Restore, "1.1.1", status).ends(cause).has("Cleanup: running")
		w.situation.WorkLog = workLog{onlyRestoreLeft: true}
		w.wake().does(run.Restore, "1.1.1", ok).acts("1.1.2", ok)
	}
}

func TestRetriesRepeatBothCommandsBeforeAFailureIsRecorded(t *testing.T) {
	const flaky = checked + "    - Retries: 2\n"
	tree(t, flaky).does(run.Act, "1.1", bad).does(run.Act, "1.1", ok).does(run.Verify, "1.1", bad).
		does(run.Act, "1.1", ok).has("[IN_PROGRESS]").does(run.Verify, "1.1", ok).ends(run.PlanCompleted)
	tree(t, flaky).does(run.Act, "1.1", bad).does(run.Act, "1.1", bad).does(run.Act, "1.1", bad).ends(run.PlanFailed)
}

func TestThereIsNoRetryOnceSomeoneHasSteppedIn(t *testing.T) {
	failed := func() *world { return tree(t, "  - ACTION: `a`\n    - Retries: 2\n").does(run.Act, "1.1", bad) }
	failed().edit("Retries: 2", "Retries: 9").ends(run.PlanFailed)
	failed().edit("`a` [IN_PROGRESS]", "`a` [SUCCESS]").ends(run.PlanFailed)
	w := failed()
	w.situation.Cancelled = true
	w.ends(run.PlanFailed)
}

func TestProseThatIsAddedInMidRunNeitherStopsNorRepeatsAnything(t *testing.T) {
	tree(t, checked+"  - ACTION: `b`\n").does(run.Act, "1.1", ok).edit("  - ACTION: `a`", "  - ACTION: Think [SUCCESS]\n  - ACTION: `a`").
		does(run.Verify, "1.2", ok).does(run.Act, "1.3", ok).edit("`a` [SUCCESS]", "`a` [PENDING]").ends(run.AlreadyExecuted)
}
