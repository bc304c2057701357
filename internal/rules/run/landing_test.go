package run_test

// The transcripts of the copy, of landing and of taking work out. world.play has the syntax.

import "testing"

// passed is an attempt whose check has turned green.
const passed = checkFailed + `
	says RESULT: done -> judge 1.1 run=test
	check passes -> land 1.1
`

// twoSteps is an alternative whose first step, which has these detail lines, lands before its second fails.
func twoSteps(t *testing.T, details string) *world {
	return tree(t, "  - OR: pick\n    - AND: by hand (score: 0.9)\n      - ACTION: Write the lexer\n"+details+
		"      - ACTION: Write the parser\n"+fallback)
}

const secondStepGivesUp = `
	run -> baseline 1.1.1.1
	ok -> 1.1.1.1 IN_PROGRESS | attempt 1.1.1.1 #1/3
	says RESULT: done -> judge 1.1.1.1
	ok -> land 1.1.1.1 as it merges
	ok -> 1.1.1.1 only claimed: it has no check of its own | 1.1.1.1 SUCCESS claimed | baseline 1.1.1.2
	ok -> 1.1.1.2 IN_PROGRESS | attempt 1.1.1.2 #1/3
	says RESULT: failed: no grammar -> judge 1.1.1.2
`

func TestNoAttemptStartsWithoutACopy(t *testing.T) {
	tree(t, parser).play(`
		run -> baseline 1.1
		error disk full -> stopped: copy failed at 1.1
	`)
}

func TestTheStepIsStoredBeforeThePlanSaysThatItHasBegun(t *testing.T) {
	tree(t, parser).play(`
		show enter; run -> baseline 1.1
		ok -> enter 1.1
		lacks data/ -> 1.1 IN_PROGRESS | attempt 1.1 #1/3
		prompt has - data/
		lose-last-state-write; restart -> enter 1.1
		ok -> attempt 1.1 #1/3
	`)
}

func TestAVerifyEditedBeforeAnyAttemptCountsGetsANewBaseline(t *testing.T) {
	tree(t, tested).play(checkPassed + `
		says RESULT: blocked: is it strict? -> judge 1.1
		ok -> waiting: blocked at 1.1: is it strict?
		edit 'test' => 'strict'; run -> baseline 1.1 run=strict
		check fails -> attempt 1.1 #1/3
		says RESULT: done -> judge 1.1 run=strict
		check passes -> land 1.1
		ok -> 1.1 SUCCESS verified | completed: plan done
	`)
}

func TestThePlanSaysDoneOnlyOnceTheWorkHasLanded(t *testing.T) {
	tree(t, tested).play(passed + `
		plan has parser [IN_PROGRESS]
		error disk full -> stopped: copy failed at 1.1
		run -> land 1.1
		restart -> land 1.1
		ok -> 1.1 SUCCESS verified | completed: plan done
	`)
}

func TestAChangedCheckoutHasTheWorkCheckedAgainOnce(t *testing.T) {
	tree(t, tested).play(passed + `
		stale -> judge 1.1 run=test
		check passes -> land 1.1 as it merges
		merged -> 1.1 SUCCESS verified | completed: plan done
	`)
}

func TestWorkThatFailsOnTheMergedFilesDoesNotLand(t *testing.T) {
	tree(t, tested).play(passed + `
		stale -> judge 1.1 run=test
		check fails -> 1.1 fell short: attempt 1 of 3: Verify failed: exit 1 | attempt 1.1 #2/3
	`)
}

func TestAConflictGivesAnotherAttemptTheEarlierPatch(t *testing.T) {
	tree(t, tested).play(passed + `
		show enter; conflict a.go -> 1.1 fell short: attempt 1 of 3: its work conflicts with what has changed in the project meanwhile: a.go | enter 1.1
		earlier-patch +mine -> attempt 1.1 #2/3
		prompt has     +mine
		prompt has Their edits are not in the files.
	`)
}

func TestAConflictAfterTheLastAttemptWaits(t *testing.T) {
	tree(t, tested).play(onlyAttempt + `
		says RESULT: done -> judge 1.1 run=test
		conflict a.go -> waiting: conflict at 1.1: its work conflicts with what has changed in the project meanwhile: a.go, names a.go
		run attempts=1 -> attempt 1.1 #1/1
	`)
}

func TestLostWorkIsNeverASuccess(t *testing.T) {
	const again = "1.1 fell short: attempt 1 of 3: its copy of the project was lost, with that attempt's work | attempt 1.1 #2/3"
	tree(t, tested).play(passed + "work-gone -> " + again)
	tree(t, tested).play(checkFailed + "says RESULT: done; copy-lost -> judge 1.1\nok -> " + again)
}

func TestAStepThatWouldFailWithSomethingHeldBackStopsTheRun(t *testing.T) {
	tree(t, tested).play(onlyAttempt + `
		says RESULT: done; held .env -> judge 1.1 run=test
		check fails -> stopped: held back at 1.1: Verify failed: exit 1, names .env
		run attempts=1 -> attempt 1.1 #1/1
	`)
}

func TestTheNextAttemptIsToldWhatWasHeldBack(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		says RESULT: done; held .env -> judge 1.1 run=test
		check fails -> 1.1 fell short: attempt 1 of 3: Verify failed: exit 1 | attempt 1.1 #2/3
		prompt has - .env
	`)
}

func TestAPersonsTickDuringAnAttemptStrandsItsWork(t *testing.T) {
	tree(t, parser+printer).play(noCheck + `
		edit parser [IN_PROGRESS] => parser [SUCCESS]; says RESULT: done -> 1.1 stranded | baseline 1.2
	`)
}

func TestARunDoesNotRepeatAnActionWhenThePlanGoesBack(t *testing.T) {
	tree(t, tested+printer).play(passed + `
		ok -> 1.1 SUCCESS verified | baseline 1.2
		edit parser [SUCCESS] => parser [PENDING]; ok -> waiting: already executed at 1.1
		run -> baseline 1.1 run=test
	`)
}

func TestTheRollbackOfAStepThatNeverLandedRunsInItsCopy(t *testing.T) {
	tree(t, byHand+"      - Rollback: `undo`\n"+fallback).play(inAlternative + `
		says RESULT: failed: no grammar -> judge 1.1.1
		ok -> 1.1.1 FAILED | 1.1.1 cleanup running | roll back 1.1.1 run=undo in the copy
		ok -> take out 1.1.1
		ok -> 1.1.1 cleanup done | baseline 1.1.2
	`)
}

func TestLandedWorkOfAFailedAlternativeIsTakenOutAfterItsRollback(t *testing.T) {
	twoSteps(t, "        - Rollback: `undo`\n").play(secondStepGivesUp + `
		ok -> 1.1.1.1 cleanup pending | 1.1.1.2 FAILED | 1.1.1.2 cleanup running | take out 1.1.1.2
		ok -> 1.1.1.1 cleanup running | 1.1.1.2 cleanup done | roll back 1.1.1.1 run=undo
		ok -> take out 1.1.1.1
		ok -> 1.1.1.1 cleanup done | baseline 1.1.2
	`)
}

func TestLandedWorkThatWasEditedSinceWaitsForAPerson(t *testing.T) {
	twoSteps(t, "").play(secondStepGivesUp + `
		ok -> 1.1.1.1 cleanup pending | 1.1.1.2 FAILED | 1.1.1.2 cleanup running | take out 1.1.1.2
		ok -> 1.1.1.1 cleanup running | 1.1.1.2 cleanup done | take out 1.1.1.1
		conflict lexer.go -> 1.1.1.1 cleanup pending | waiting: edited since at 1.1.1.1, names lexer.go
		run -> 1.1.1.1 cleanup running | take out 1.1.1.1
		restart -> take out 1.1.1.1
		ok -> 1.1.1.1 cleanup done | baseline 1.1.2
	`)
}

func TestRollbackNoneKeepsLandedWork(t *testing.T) {
	twoSteps(t, "        - Rollback: none\n").play(secondStepGivesUp + `
		ok -> 1.1.1.2 FAILED | 1.1.1.2 cleanup running | take out 1.1.1.2
		ok -> 1.1.1.2 cleanup done | baseline 1.1.2
	`)
}

func TestAProseRollbackWaitsOnceTheFilesAreBack(t *testing.T) {
	twoSteps(t, "        - Rollback: Ask the DBA\n").play(secondStepGivesUp + `
		ok -> 1.1.1.1 cleanup pending | 1.1.1.2 FAILED | 1.1.1.2 cleanup running | take out 1.1.1.2
		ok -> 1.1.1.2 cleanup done | take out 1.1.1.1
		ok -> waiting: prose rollback at 1.1.1.1, files are back
		restart -> waiting: prose rollback at 1.1.1.1, files are back
	`)
}

func TestOnABranchEachFinishedActionIsCommittedBeforeTheNext(t *testing.T) {
	tree(t, tested+"  - ACTION: `make`\n").play(`
		run branch=night -> baseline 1.1 run=test
		check fails -> 1.1 IN_PROGRESS | attempt 1.1 #1/3
		says RESULT: done -> judge 1.1 run=test
		check passes -> land 1.1
		ok -> 1.1 SUCCESS verified | commit 1.1 verified
		ok -> 1.2 IN_PROGRESS | act 1.2 run=make
		ok -> 1.2 SUCCESS verified | commit 1.2 verified
		error no identity -> stopped: commit failed at 1.2
		plan has Status: in_progress
		restart -> commit 1.2 verified
		ok -> completed: plan done
	`)
}
