package run_test

import (
	"errors"
	"strings"
	"testing"

	"planwatchd/internal/engine"
	"planwatchd/internal/rules/run"
)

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
	if e := w.directive.Ending; e.WaitsAt != engine.Next(w.doc.Plan).Key() || len(e.Executed.Actions) != 1 {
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
	w.cancel()
	w.ends(run.Cancel).has("`a` [SUCCESS]").has("`b` [PENDING]")
}

func TestAFailedStepEndsTheRun(t *testing.T) {
	steps(t, "[ ] Step 1: `a`\n").does(run.Act, "1", bad).ends(run.StepFailed).has("[!] Step 1").runAgain().ends(run.PlanNeeds)
}

func TestAFailedVerifyIsAFailureAgainOnlyWhileItIsRemembered(t *testing.T) {
	w := steps(t, "[ ] Step 1: `a`\n    Verify: `check`\n").does(run.Act, "1", ok).does(run.Verify, "1", bad).ends(run.StepFailedVerify)
	w.runAgain().does(run.VerifyInterrupted, "1", bad).ends(run.StepFailedVerify)
	w.failedVerify = 0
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
	tree(t, strings.Replace(choice(""), "`a`", "Think", 1)).does(run.SnapshotForPerson, "1.1.1", ok).ends(run.ProseAction)
}

func TestThePlanSaysThatARollbackIsRunningBeforeItStarts(t *testing.T) {
	tree(t, choice("      - Rollback: `undo`\n")).acts("1.1.1", bad).does(run.RollBack, "1.1.1", ok).has("Cleanup: running")
	tree(t, choice("      - Restore: .\n")).acts("1.1.1", bad).does(run.Restore, "1.1.1", ok).has("Cleanup: running").
		runAgain().ends(run.RollbackInterrupted)
}

func TestNoRollbackRunsTwiceWhenThePlanGoesBack(t *testing.T) {
	tree(t, strings.Replace(choice("      - Rollback: `undo`\n"), "`b`", "Think", 1)).acts("1.1.1", bad).
		does(run.RollBack, "1.1.1", ok).does(run.SnapshotForPerson, "1.1.2", ok).ends(run.ProseAction).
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
		w.noteOnlyRestoreLeft()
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
	w.cancel()
	w.ends(run.PlanFailed)
}

func TestProseThatIsAddedInMidRunNeitherStopsNorRepeatsAnything(t *testing.T) {
	tree(t, checked+"  - ACTION: `b`\n").does(run.Act, "1.1", ok).edit("  - ACTION: `a`", "  - ACTION: Think [SUCCESS]\n  - ACTION: `a`").
		does(run.Verify, "1.2", ok).does(run.Act, "1.3", ok).edit("`a` [SUCCESS]", "`a` [PENDING]").ends(run.AlreadyExecuted)
}
