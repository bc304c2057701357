package run_test

// The transcripts of the trial, of earlier steps' checks, of the final checks and of a review.

import "testing"

const twoTested = tested + printer + "    - Verify: `print`\n"

// secondAnswered has the first of twoTested verified, and the last attempt at the second to be judged.
const secondAnswered = `
	run attempts=1 -> baseline 1.1 run=test
	check fails -> 1.1 IN_PROGRESS | attempt 1.1 #1/1
	says RESULT: done -> judge 1.1 run=test
	check passes -> land 1.1
	ok -> 1.1 SUCCESS verified | baseline 1.2 run=print
	check fails -> 1.2 IN_PROGRESS | attempt 1.2 #1/1
	prompt has must go on passing:
`

// atTheEnd has both of twoTested verified.
const atTheEnd = secondAnswered + `
	says RESULT: done -> judge 1.2 run=print also=test
	check passes -> land 1.2
	show final; ok -> 1.2 SUCCESS verified | final checks 1 also=test also=print
	plan has Status: in_progress
`

func TestTheTrialHasEveryStepsCheckAndAFailingGuardSpendsNothing(t *testing.T) {
	tree(t, twoTested).play(`
		show trial; run guard=lint -> trial 1.1 run=test guard=lint also=print
		guard fails -> waiting: guard fails at start at 1.1: exit 1
		restart -> trial 1.1 run=test guard=lint also=print
		guard fails; passes-in-checkout; lacks data -> waiting: guard fails in the copy at 1.1: exit 1, names data
		restart -> trial 1.1 run=test guard=lint also=print
		guard passes -> baseline 1.1 run=test guard=lint
	`)
}

func TestACheckThatCannotStartStopsTheRunAndKeepsTheWork(t *testing.T) {
	tree(t, tested).play(`
		run -> baseline 1.1 run=test
		missing jest -> 1.1 IN_PROGRESS | attempt 1.1 #1/3
		says RESULT: failed: no jest -> judge 1.1 run=test
		missing jest -> stopped: check cannot start at 1.1: its Verify needs jest, which is not installed or cannot start
		run -> judge 1.1 run=test
	`)
}

func TestWorkThatOnlyBreaksAnEarlierCheckWaitsUntilThatIsWaived(t *testing.T) {
	tree(t, twoTested).play(secondAnswered + `
		says RESULT: done -> judge 1.2 run=print also=test
		check passes; breaks 1.1 -> stopped: breaks earlier at 1.2: it breaks the check of 1.1: exit 1
		edit 'test' => 'test'\n    - Recheck: no; restart -> judge 1.2 run=print
		check passes -> land 1.2
	`)
}

func TestASlowCheckIsRemembered(t *testing.T) {
	tree(t, twoTested).play(checkFailed + `
		says RESULT: done -> judge 1.1 run=test
		check passes; slow test -> land 1.1
		ok -> 1.1 SUCCESS verified | baseline 1.2 run=print
		check fails -> 1.2 IN_PROGRESS | attempt 1.2 #1/3
		says RESULT: done -> judge 1.2 run=print also=test(slow)
	`)
}

func TestChangedTestsTakeVerifiedFromTheStepThatTheyProved(t *testing.T) {
	w := tree(t, twoTested)
	w.play(secondAnswered + `
		says RESULT: changed-tests: a rename -> judge 1.2 run=print also=test
		check passes; rewrote-check-of 1.1 -> land 1.2
		ok -> 1.1 only claimed: its check now passes only because 1.2 changed a_test.go | 1.2 only claimed: the check of 1.1 passes only because it changed a_test.go, and it says why: a rename | 1.2 SUCCESS weakened | completed: plan done
	`)
	w.knows("1.1", "weakened")
}

func TestAStepIsOnlyClaimedIfItsCheckFailsAtTheEndWithTheOriginalFiles(t *testing.T) {
	tree(t, twoTested).play(atTheEnd + `
		original-fails 1.1 -> 1.1 only claimed: its check now passes only because the plan's steps changed a_test.go | completed: plan done
	`)
}

func TestACheckThatFailsAtTheEndReopensItsStepOnceAndNothingIsUndone(t *testing.T) {
	const fails = "its check fails on the plan's final files: exit 1"
	const reopened = atTheEnd + `
		breaks 1.1 -> 1.1 reopened: ` + fails + ` | 1.1 IN_PROGRESS | baseline 1.1 run=test
		check fails -> attempt 1.1 #1/1
		prompt has printed by the breaks
		says RESULT: done -> judge 1.1 run=test also=print
	`
	tree(t, twoTested).play(reopened + "check fails -> stopped: final check fails at 1.1: Verify failed: exit 1")
	w := tree(t, twoTested)
	w.play(reopened + `
		check passes -> land 1.1
		ok -> 1.1 SUCCESS verified | final checks 1 also=test also=print
		breaks 1.1 -> 1.1 only claimed: ` + fails + ` | stopped: final check fails at 1.1: exit 1
		plan has Status: in_progress
		restart -> final checks 1 also=test also=print
		ok -> completed: plan done
	`)
	w.knows("1.1", "seen")
}

func TestAPlanCompletesOnlyOnceTheGuardHasPassedOnItsFinalFiles(t *testing.T) {
	tree(t, parser+"  - ACTION: `make`\n").play(guarded + `
		says RESULT: done -> judge 1.1 guard=lint
		guard passes -> land 1.1
		ok -> 1.1 only claimed: it has no check of its own | 1.1 SUCCESS claimed | 1.2 IN_PROGRESS | act 1.2 run=make
		show final; ok -> 1.2 SUCCESS verified | final checks 1 guard=lint
		cut-off -> cancelled: cancel at 1
		plan has Status: in_progress
		run guard=lint -> final checks 1 guard=lint
		guard fails -> waiting: guard fails at end: exit 1
		plan has Status: in_progress
		restart; cancel -> cancelled: cancel
	`)
}

const inReview = `
	run review=other -> baseline 1.1 run=test
	check fails -> 1.1 IN_PROGRESS | attempt 1.1 #1/3
	says RESULT: done -> judge 1.1 run=test
	check passes -> review 1.1
	prompt has +the patch
`

func TestACleanReviewIsNotRepeatedAfterAMerge(t *testing.T) {
	tree(t, tested).play(inReview + `
		limit busy -> 1.1 waits: busy | sleep 1.1 2s
		ok -> review 1.1
		says RESULT: done -> 1.1 reviewed | land 1.1
		stale -> judge 1.1 run=test
		check passes -> land 1.1 as it merges
		ok -> 1.1 SUCCESS verified | completed: plan done
	`)
}

func TestAReviewerSendsAStepBackTwiceAtMost(t *testing.T) {
	tree(t, tested).play(inReview + `
		says RESULT: failed: one -> 1.1 fell short: attempt 1 of 3: the reviewer objects: one | attempt 1.1 #2/3
		says RESULT: done -> judge 1.1 run=test
		check passes -> review 1.1
		prompt has Raise nothing else.
		says RESULT: failed: two -> 1.1 fell short: attempt 2 of 3: the reviewer objects: two | attempt 1.1 #3/3
		says RESULT: done -> judge 1.1 run=test
		check passes -> review 1.1
		says RESULT: failed: three -> land 1.1
		ok -> 1.1 only claimed: the reviewer objects: three | 1.1 SUCCESS claimed | completed: plan done
	`)
}

func TestAReviewThatDidNotHappenIsNeitherCleanNorAnObjection(t *testing.T) {
	tree(t, tested).play(inReview + `
		trouble no credit; fix pay -> stopped: trouble at 1.1: no credit, fix: pay
		run review=other -> review 1.1
		timeout -> land 1.1
		ok -> 1.1 only claimed: it was not reviewed, since the reviewer timed out | 1.1 SUCCESS claimed | completed: plan done
	`)
}
