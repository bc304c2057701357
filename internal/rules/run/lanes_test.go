package run_test

// The transcripts of steps that go on side by side. "lane ID" is the end of that action's turn.

import "testing"

const (
	threeAtOnce = "  - AND: parts\n    - Parallel: yes\n    - ACTION: One\n    - ACTION: Two\n    - ACTION: Three\n  - ACTION: After\n"
	claimed     = " only claimed: it has no check of its own | "
)

const twoLanes = `
	run jobs=2 attempts=1 -> baseline 1.1.1
	ok -> 1.1.1 IN_PROGRESS | attempt 1.1.1 #1/1 in lane 1
	launched -> baseline 1.1.2
	ok -> 1.1.2 IN_PROGRESS | attempt 1.1.2 #1/1 in lane 2
	launched -> collect 1
`

// secondLanded has the third step in the lane that the second has left.
const secondLanded = twoLanes + `
	lane 1.1.2; says RESULT: done -> baseline 1.1.3
	ok -> 1.1.3 IN_PROGRESS | attempt 1.1.3 #1/1 in lane 2
	launched -> judge 1.1.2
	ok -> land 1.1.2 as it merges
	ok -> 1.1.2` + claimed + `1.1.2 SUCCESS claimed | collect 1
`

func TestABlockedStepHoldsUpOnlyWhatComesAfterItsGroup(t *testing.T) {
	tree(t, threeAtOnce).play(secondLanded + `
		lane 1.1.1; says RESULT: blocked: which? -> judge 1.1.1
		ok -> 1.1.1 held up: which? | collect 1
		lane 1.1.3; says RESULT: done -> judge 1.1.3
		ok -> land 1.1.3 as it merges
		ok -> 1.1.3` + claimed + `1.1.3 SUCCESS claimed | waiting: blocked at 1.1.1: which?
		restart -> waiting: blocked at 1.1.1: which?
	`)
}

func TestAnAnswerReachesARunThatIsStillAtWork(t *testing.T) {
	tree(t, threeAtOnce).play(secondLanded + `
		lane 1.1.1; says RESULT: blocked: which? -> judge 1.1.1
		ok -> 1.1.1 held up: which? | collect 1
		answer 1.1.1 That; ok -> attempt 1.1.1 #1/1 in lane 1
	`)
}

func TestFailuresAreMarkedOnceTheStepsBesideThemAreThrough(t *testing.T) {
	tree(t, threeAtOnce).play(secondLanded + `
		lane 1.1.1; says RESULT: failed: no -> judge 1.1.1
		ok -> 1.1.1 will fail: the agent gave up: no | collect 1
		lane 1.1.3; says RESULT: failed: nor -> judge 1.1.3
		ok -> 1.1.3 will fail: the agent gave up: nor | give up 1.1.1
		ok -> 1.1.1 FAILED | 1.1.3 FAILED | failed: plan failed at 1.1.3
	`)
}

func TestAFailureThatWasPutOffIsMarkedEvenIfItsStepIsSetBack(t *testing.T) {
	tree(t, "  - Parallel: yes\n  - ACTION: One\n  - ACTION: Two\n    - Agent: none\n").play(`
		run jobs=1 -> baseline 1.1
		ok -> 1.1 IN_PROGRESS | attempt 1.1 #1/3
		says RESULT: failed: no -> judge 1.1
		ok; edit One [IN_PROGRESS] => One [PENDING] -> 1.1 will fail: the agent gave up: no | give up 1.1
		ok -> 1.1 FAILED | failed: plan failed at 1.1
	`)
}

func TestARecheckOfOneStepDoesNotLetAnotherLandUnchecked(t *testing.T) {
	const checked = "  - Parallel: yes\n  - ACTION: One\n    - Verify: `a`\n  - ACTION: Two\n    - Verify: `b`\n"
	tree(t, checked).play(`
		run attempts=1 review=other -> baseline 1.1 run=a
		check fails -> 1.1 IN_PROGRESS | attempt 1.1 #1/1 in lane 1
		launched -> baseline 1.2 run=b
		check fails -> 1.2 IN_PROGRESS | attempt 1.2 #1/1 in lane 2
		launched -> collect 1
		lane 1.1; says RESULT: done -> judge 1.1 run=a
		check passes -> review 1.1
		launched -> collect 1
		lane 1.2; says RESULT: done -> judge 1.2 run=b
		check passes -> review 1.2
		stale -> judge 1.2 run=b
		check passes -> review 1.2
		launched -> collect 1
		lane 1.1; says RESULT: done -> 1.1 reviewed | land 1.1
	`)
}

func TestAMergeIsNotBlamedForWhatFailedBeforeIt(t *testing.T) {
	tree(t, "  - Parallel: yes\n  - ACTION: One\n    - Verify: `a`\n  - ACTION: Two\n").play(`
		run -> baseline 1.1 run=a
		check fails -> 1.1 IN_PROGRESS | attempt 1.1 #1/3 in lane 1
		launched -> baseline 1.2
		ok -> 1.2 IN_PROGRESS | attempt 1.2 #1/3 in lane 2
		launched -> collect 1
		lane 1.1; says RESULT: done -> judge 1.1 run=a
		check fails -> 1.1 fell short: attempt 1 of 3: Verify failed: exit 1 | attempt 1.1 #2/3 in lane 1
		launched -> collect 1
		lane 1.2; says RESULT: done -> judge 1.2
		ok -> land 1.2 as it merges
		ok -> 1.2` + claimed + `1.2 SUCCESS claimed | collect 1
		lane 1.1; says RESULT: done -> judge 1.1 run=a
		check fails -> 1.1 fell short: attempt 2 of 3: Verify failed: exit 1 | attempt 1.1 #3/3
	`)
}

func TestTheFirstClashCostsNoAttempt(t *testing.T) {
	const clash = "its work conflicts with what has changed in the project meanwhile: a.go"
	tree(t, threeAtOnce).play(secondLanded + `
		lane 1.1.1; says RESULT: done -> judge 1.1.1
		ok -> land 1.1.1 as it merges
		conflict a.go -> 1.1.1 fell short: a merge with other steps' work, which uses no attempt: ` + clash + ` | attempt 1.1.1 #1/1 in lane 1
		launched -> collect 1
		lane 1.1.1; says RESULT: done -> judge 1.1.1
		conflict a.go -> 1.1.1 held up: ` + clash + ` | collect 1
	`)
}

func TestAFailureInAnAlternativeEndsTheStepsBesideIt(t *testing.T) {
	const group = "  - OR: pick\n    - AND: parts (score: 0.9)\n      - Parallel: yes\n      - ACTION: One\n      - ACTION: Two\n"
	tree(t, group+fallback).play(`
		run -> baseline 1.1.1.1
		ok -> 1.1.1.1 IN_PROGRESS | attempt 1.1.1.1 #1/3 in lane 1
		launched -> baseline 1.1.1.2
		ok -> 1.1.1.2 IN_PROGRESS | attempt 1.1.1.2 #1/3 in lane 2
		launched -> collect 1
		lane 1.1.1.1; says RESULT: failed: no -> judge 1.1.1.1
		ok -> 1.1.1.1 FAILED | 1.1.1.1 cleanup pending | 1.1.1.2 cleanup pending | end lane of 1.1.1.2
		ok -> 1.1.1.1 cleanup running | take out 1.1.1.1
		ok -> 1.1.1.1 cleanup done | 1.1.1.2 cleanup running | take out 1.1.1.2
		ok -> 1.1.1.2 cleanup done | baseline 1.1.2
	`)
}

func TestLanesShareTheMoneyThatIsLeft(t *testing.T) {
	tree(t, threeAtOnce).play(`
		run jobs=2 max-cost=10 -> baseline 1.1.1
		ok -> 1.1.1 IN_PROGRESS | attempt 1.1.1 #1/3 in lane 1 for $5
		launched -> baseline 1.1.2
		ok -> 1.1.2 IN_PROGRESS | attempt 1.1.2 #1/3 in lane 2 for $5
		launched -> collect 1
		lane 1.1.1; over-budget; costs 5 -> collect 1
		lane 1.1.2; over-budget; costs 3 -> attempt 1.1.1 #1/3 for $2
	`)
}

const race = `
	run -> baseline 1.1.1
	ok -> 1.1.1 IN_PROGRESS | attempt 1.1.1 #1/3 in lane 1
	launched -> baseline 1.1.2
	ok -> 1.1.2 races | attempt 1.1.2 #1/3 in lane 2
	launched -> collect 1
`

const racers = "  - OR: pick\n    - Parallel: yes\n    - ACTION: Write the parser (score: 0.9)\n" + fallback

func TestTheBestScoreWinsARaceAndTheOthersAreEnded(t *testing.T) {
	tree(t, racers).play(race + `
		lane 1.1.1; says RESULT: done -> judge 1.1.1
		ok -> land 1.1.1 as it merges
		ok -> 1.1.1` + claimed + `1.1.1 SUCCESS claimed | 1.1.2 PRUNED | end lane of 1.1.2
		ok -> completed: plan done
	`)
}

func TestAnAlternativeThatPassesFirstWaitsForTheBetterOne(t *testing.T) {
	tree(t, racers).play(race + `
		lane 1.1.2; says RESULT: done -> judge 1.1.2
		ok -> collect 1
		lane 1.1.1; says RESULT: failed: no -> judge 1.1.1
		ok -> 1.1.1 FAILED | 1.1.1 cleanup running | take out 1.1.1
		ok -> 1.1.1 cleanup done | 1.1.2 IN_PROGRESS | land 1.1.2 as it merges
	`)
}
