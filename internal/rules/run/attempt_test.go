package run_test

// The transcripts of an agent's attempts, whose rules are in docs/unattended.md. world.play has the syntax.
// "run=" is an action's own command, and "guard" is --check.

import "testing"

const (
	parser   = "  - ACTION: Write the parser\n"
	tested   = parser + "    - Verify: `test`\n"
	printer  = "  - ACTION: Write the printer\n"
	listed   = "[ ] Step 1: Write the parser\n"
	fallback = "    - ACTION: Use a library (score: 0.5)\n"
	byHand   = "  - OR: pick\n    - ACTION: Write the parser (score: 0.9)\n"
)

// checkFailed begins the first attempt at an action whose check fails.
const checkFailed = `
	run -> baseline 1.1 run=test
	check fails -> 1.1 IN_PROGRESS | attempt 1.1 #1/3
`

// onlyAttempt is checkFailed with one attempt allowed.
const onlyAttempt = `
	run attempts=1 -> baseline 1.1 run=test
	check fails -> 1.1 IN_PROGRESS | attempt 1.1 #1/1
`

// checkPassed begins the first attempt at an action whose check passes already.
const checkPassed = `
	run -> baseline 1.1 run=test
	check passes -> 1.1 IN_PROGRESS | attempt 1.1 #1/3
`

// noCheck begins the first attempt at an action that has no check.
const noCheck = `
	run -> baseline 1.1
	ok -> 1.1 IN_PROGRESS | attempt 1.1 #1/3
`

// guarded is noCheck with a --check that passes.
const guarded = `
	run guard=lint -> baseline 1.1 guard=lint
	guard passes -> 1.1 IN_PROGRESS | attempt 1.1 #1/3
`

// inAlternative is noCheck for the first alternative of an OR.
const inAlternative = `
	run -> baseline 1.1.1
	ok -> 1.1.1 IN_PROGRESS | attempt 1.1.1 #1/3
`

// inList is noCheck for a step list.
const inList = `
	run -> baseline 1
	ok -> 1 IN_PROGRESS | attempt 1 #1/3
`

func TestACheckThatFailedAndNowPassesVerifiesTheAction(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		prompt has Step 1.1: Write the parser
		says RESULT: done -> judge 1.1 run=test
		check passes -> land 1.1
		ok -> 1.1 SUCCESS verified | completed: plan done
	`)
}

func TestACheckThatTurnsGreenNeedsNoResultLine(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		says Bye -> judge 1.1 run=test
		check passes -> land 1.1
		ok -> 1.1 SUCCESS verified | completed: plan done
	`)
}

func TestACheckThatPassedBeforeLeavesTheActionClaimed(t *testing.T) {
	tree(t, tested).play(checkPassed + `
		prompt has It passes already
		says RESULT: done -> judge 1.1 run=test
		check passes -> land 1.1
		ok -> 1.1 only claimed: its check passed before the work too | 1.1 SUCCESS claimed | completed: plan done
	`)
}

func TestAnActionWithoutACheckIsClaimed(t *testing.T) {
	tree(t, parser+printer).play(noCheck + `
		says RESULT: done -> judge 1.1
		ok -> land 1.1 as it merges
		ok -> 1.1 only claimed: it has no check of its own | 1.1 SUCCESS claimed | baseline 1.2
	`)
}

func TestWithoutProofOrAResultLineThereIsAnotherAttempt(t *testing.T) {
	tree(t, tested).play(checkPassed + `
		says Shall I? -> judge 1.1 run=test
		check passes -> 1.1 fell short: attempt 1 of 3: the agent ended without a RESULT line, on: Shall I? | attempt 1.1 #2/3
	`)
}

func TestAFailedCheckGivesAnotherAttemptWithItsOutput(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		prompt lacks printed by the check
		says RESULT: done -> judge 1.1 run=test
		check fails -> 1.1 fell short: attempt 1 of 3: Verify failed: exit 1 | attempt 1.1 #2/3
		prompt has This is attempt 2 of 3
		prompt has - Verify failed: exit 1
		prompt has printed by the check
		says RESULT: done -> judge 1.1 run=test
		check passes -> land 1.1
		ok -> 1.1 SUCCESS verified | completed: plan done
	`)
}

func TestTheLastAttemptFailsTheAction(t *testing.T) {
	tree(t, tested).play(onlyAttempt + `
		says RESULT: done -> judge 1.1 run=test
		check fails -> 1.1 FAILED | failed: plan failed at 1.1
		plan has Verify failed: exit 1
	`)
}

func TestAnAgentThatGivesUpFailsTheActionWithoutACheck(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		says RESULT: failed: no grammar -> judge 1.1
		ok -> 1.1 FAILED | failed: plan failed at 1.1
		plan has the agent gave up: no grammar
	`)
}

func TestABlockedAgentWaitsForAPersonAndUsesNoAttempt(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		says RESULT: blocked: need a key -> judge 1.1
		ok -> waiting: blocked at 1.1: need a key
		run -> attempt 1.1 #1/3
		prompt has it was blocked, and asked a person: need a key
	`)
}

func TestATimeoutUsesTheAttemptAndTheCheckStillRuns(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		timeout -> judge 1.1 run=test
		check fails -> 1.1 fell short: attempt 1 of 3: the agent timed out, and Verify failed: exit 1 | attempt 1.1 #2/3
		timeout -> judge 1.1 run=test
		check passes -> land 1.1
		ok -> 1.1 SUCCESS verified | completed: plan done
	`)
}

func TestAVerifyEditedDuringAnAttemptNeedsApprovalAndIsOnlyClaimed(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		edit 'test' => 'true'; says RESULT: done -> stopped: approval void
		run -> judge 1.1 run=true
		check passes -> land 1.1
		ok -> 1.1 only claimed: its check was edited after the work began | 1.1 SUCCESS weakened | completed: plan done
	`)
}

func TestEditedWordsVoidTheApprovalInMidRun(t *testing.T) {
	tree(t, tested+printer).play(checkFailed + `
		says RESULT: done -> judge 1.1 run=test
		edit printer => linker; check passes -> stopped: approval void
		run -> land 1.1
		ok -> 1.1 SUCCESS verified | baseline 1.2
	`)
}

func TestAnActionKeptForAPersonIsNotHandedOver(t *testing.T) {
	tree(t, parser+"    - Agent: none\n").play(`
		run -> waiting: for a person at 1.1
	`)
}

func TestAnActionThatSomeoneElseStartedIsNotHandedOver(t *testing.T) {
	tree(t, "  - ACTION: Write the parser [IN_PROGRESS]\n").play(`
		run -> waiting: started by someone at 1.1
	`)
}

func TestAFailedAlternativeIsRolledBackAndTheNextIsToldWhy(t *testing.T) {
	tree(t, byHand+fallback).play(inAlternative + `
		says RESULT: failed: no grammar -> judge 1.1.1
		ok -> 1.1.1 FAILED | 1.1.1 cleanup running | take out 1.1.1
		ok -> 1.1.1 cleanup done | baseline 1.1.2
		ok -> 1.1.2 IN_PROGRESS | attempt 1.1.2 #1/3
		prompt has 1.1.1 Write the parser failed: the agent gave up: no grammar (its changes have been undone)
	`)
}

func TestAFailedCommandIsToldToTheNextAlternative(t *testing.T) {
	tree(t, "  - OR: pick\n    - ACTION: `make` (score: 0.9)\n      - Rollback: none\n"+fallback).play(`
		run -> snapshot 1.1.1
		ok -> 1.1.1 IN_PROGRESS | act 1.1.1 run=make
		fails no compiler -> 1.1.1 FAILED | baseline 1.1.2
		ok -> 1.1.2 IN_PROGRESS | attempt 1.1.2 #1/3
		prompt has failed: no compiler
	`)
}

func TestAFailedStepOfAListEndsTheRun(t *testing.T) {
	steps(t, listed).play(inList + `
		says RESULT: failed: no grammar -> judge 1
		ok -> 1 BLOCKED | failed: step failed at 1: the agent gave up: no grammar
	`)
}

func TestRetryGivesAFailedActionItsAttemptsAndTellsOfTheFailure(t *testing.T) {
	tree(t, tested).play(onlyAttempt + `
		says RESULT: done -> judge 1.1 run=test
		check fails -> 1.1 FAILED | failed: plan failed at 1.1
		retry; run -> baseline 1.1 run=test
		check fails -> 1.1 IN_PROGRESS | attempt 1.1 #1/3
		prompt has before it was reopened: Verify failed: exit 1
		prompt has Their edits are not in the files.
	`)
}

func TestAnAttemptThatBreaksTheGuardIsNotEnough(t *testing.T) {
	tree(t, parser+printer).play(guarded + `
		says RESULT: done -> judge 1.1 guard=lint
		guard fails -> 1.1 fell short: attempt 1 of 3: --check failed: exit 1 | attempt 1.1 #2/3
		prompt has printed by the guard
	`)
}

func TestAPassingGuardNeverVerifies(t *testing.T) {
	tree(t, parser).play(guarded + `
		says RESULT: done -> judge 1.1 guard=lint
		guard passes -> land 1.1
		ok -> 1.1 only claimed: it has no check of its own | 1.1 SUCCESS claimed | completed: plan done
	`)
}

func TestRedMayLeaveTheGuardFailingExceptInTheLastAction(t *testing.T) {
	tree(t, parser+printer).play(guarded + `
		says RESULT: red: test first -> judge 1.1 guard=lint
		guard fails -> land 1.1
		ok -> 1.1 only claimed: it leaves a test failing on purpose: test first | 1.1 SUCCESS claimed | baseline 1.2 guard=lint
		guard fails -> 1.2 IN_PROGRESS | attempt 1.2 #1/3
		prompt has printed by the guard
		says RESULT: red: again -> judge 1.2 guard=lint
		guard fails -> 1.2 fell short: attempt 1 of 3: --check failed: exit 1 | attempt 1.2 #2/3
	`)
}

func TestTheWaitAtALimitDoublesUpToFifteenMinutesAndUsesNoAttempt(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		limit busy -> 1.1 waits: busy | sleep 1.1 2s
		ok -> attempt 1.1 #1/3
		limit busy -> 1.1 waits: busy | sleep 1.1 4s
		ok -> attempt 1.1 #1/3
		limit busy -> 1.1 waits: busy | sleep 1.1 8s
		ok -> attempt 1.1 #1/3
		limit busy -> 1.1 waits: busy | sleep 1.1 16s
		ok -> attempt 1.1 #1/3
		limit busy -> 1.1 waits: busy | sleep 1.1 32s
		ok -> attempt 1.1 #1/3
		limit busy -> 1.1 waits: busy | sleep 1.1 1m4s
		ok -> attempt 1.1 #1/3
		limit busy -> 1.1 waits: busy | sleep 1.1 2m8s
		ok -> attempt 1.1 #1/3
		limit busy -> 1.1 waits: busy | sleep 1.1 4m16s
		ok -> attempt 1.1 #1/3
		limit busy -> 1.1 waits: busy | sleep 1.1 8m32s
		ok -> attempt 1.1 #1/3
		limit busy -> 1.1 waits: busy | sleep 1.1 15m0s
		ok -> attempt 1.1 #1/3
		limit busy -> 1.1 waits: busy | sleep 1.1 15m0s
		ok -> attempt 1.1 #1/3
	`)
}

func TestAnAnswerResetsTheWaitAtALimit(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		limit busy -> 1.1 waits: busy | sleep 1.1 2s
		ok -> attempt 1.1 #1/3
		says RESULT: done -> judge 1.1 run=test
		check fails -> 1.1 fell short: attempt 1 of 3: Verify failed: exit 1 | attempt 1.1 #2/3
		limit busy -> 1.1 waits: busy | sleep 1.1 2s
	`)
}

func TestALimitIsWaitedOutUntilItsResetUnlessThatPassesMaxTime(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		limit quota; resets-in 5h -> 1.1 waits: quota | sleep 1.1 5h0m0s
		after 5h; ok -> attempt 1.1 #1/3
		limit quota; resets-in 5h -> stopped: limit outlasts max-time at 1.1: quota
		run -> attempt 1.1 #1/3
	`)
}

func TestTroubleStopsTheRunAndUsesNoAttempt(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		trouble bad login; fix log in -> stopped: trouble at 1.1: bad login, fix: log in
		run -> attempt 1.1 #1/3
	`)
}

func TestDeniedCallsStopTheRunInsteadOfFailingTheAction(t *testing.T) {
	tree(t, tested).play(onlyAttempt + `
		says RESULT: done; denied npm -> judge 1.1 run=test
		check fails -> stopped: calls denied at 1.1: Verify failed: exit 1, names npm, fix: allow npm
		run attempts=1 -> attempt 1.1 #1/1
	`)
}

func TestADeniedCallDoesNotEndTheSearch(t *testing.T) {
	tree(t, byHand+fallback).play(inAlternative + `
		says RESULT: blocked: no npm; denied npm -> judge 1.1.1
		ok -> 1.1.1 FAILED | 1.1.1 cleanup running | take out 1.1.1
		ok -> 1.1.1 cleanup done | baseline 1.1.2
		ok -> 1.1.2 IN_PROGRESS | attempt 1.1.2 #1/3
		prompt has failed: it was denied "npm", and the agent was blocked: no npm
		says RESULT: failed: no npm; denied npm -> judge 1.1.2
		ok -> stopped: calls denied at 1.1.2: the agent gave up: no npm, names npm, fix: allow npm
	`)
}

func TestMaxTimeIsEightHoursAndFailsNothing(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		after 7h59m; says RESULT: done -> judge 1.1 run=test
		check fails -> 1.1 fell short: attempt 1 of 3: Verify failed: exit 1 | attempt 1.1 #2/3
		after 1m; over-budget -> stopped: out of time at 1.1
		run max-time=1h -> attempt 1.1 #2/3
		after 1h; says RESULT: done -> judge 1.1 run=test
		check fails -> 1.1 fell short: attempt 2 of 3: Verify failed: exit 1 | stopped: out of time at 1.1
	`)
}

func TestNoCommandStartsAfterMaxTime(t *testing.T) {
	tree(t, tested+"  - ACTION: `make`\n").play(checkFailed + `
		after 8h; says RESULT: done -> judge 1.1 run=test
		check passes -> land 1.1
		ok -> 1.1 SUCCESS verified | stopped: out of time at 1.2
	`)
}

func TestMaxCostCountsAllRunsUntilRetry(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		says RESULT: done; costs 3 -> judge 1.1 run=test
		check fails -> 1.1 fell short: attempt 1 of 3: Verify failed: exit 1 | attempt 1.1 #2/3
		over-budget; costs 2 -> stopped: out of money at 1.1, spent 5
		run max-cost=5 -> stopped: out of money at 1.1, spent 5
		retry; run max-cost=5 -> 1.1 IN_PROGRESS | attempt 1.1 #1/3 for $5
	`)
}

func TestACutOffAttemptIsDoneIfItsCheckTurnedGreen(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		cut-off -> cancelled: cancel at 1.1
		run -> judge 1.1 run=test
		check passes -> land 1.1
		ok -> 1.1 SUCCESS verified | completed: plan done
	`)
}

func TestACutOffAttemptWhoseCheckFailsWaitsForRetry(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		restart -> judge 1.1 run=test
		check fails -> waiting: interrupted at 1.1
		retry; run -> 1.1 IN_PROGRESS | attempt 1.1 #1/3
	`)
}

func TestACutOffAttemptIsNotProvedByACheckThatPassedBefore(t *testing.T) {
	tree(t, tested+printer).play(checkPassed + `
		restart -> judge 1.1
		ok -> waiting: interrupted at 1.1
	`)
}

func TestACutOffCheckIsMadeAgainWithTheSameAnswer(t *testing.T) {
	tree(t, tested).play(checkPassed + `
		says RESULT: done -> judge 1.1 run=test
		cut-off -> cancelled: cancel at 1.1
		run -> judge 1.1 run=test
		check passes -> land 1.1
		ok -> 1.1 only claimed: its check passed before the work too | 1.1 SUCCESS claimed | completed: plan done
	`)
}
