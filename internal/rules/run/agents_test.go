package run_test

// The transcripts of mishaps, fallback agents, answers and re-planning.

import "testing"

func TestAMishapCostsAnAttemptAndTheCheckStillRuns(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		mishap full context -> judge 1.1 run=test
		check fails -> 1.1 fell short: attempt 1 of 3: the agent's turn was cut short (full context), and Verify failed: exit 1 | attempt 1.1 #2/3
		mishap killed -> judge 1.1 run=test
		check passes -> land 1.1
	`)
}

func TestAnAgentThatOnlyCrashesFailsNothing(t *testing.T) {
	tree(t, tested).play(onlyAttempt + `
		mishap killed -> judge 1.1 run=test
		check fails; no-change -> stopped: trouble at 1.1: killed, fix: try mine by hand in the project
	`)
}

func TestMaxTimeCutsOffACheckAndKeepsTheWork(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		says RESULT: done -> judge 1.1 run=test
		after 8h; cut-off -> stopped: out of time at 1.1
		run -> judge 1.1 run=test
	`)
}

const withFallback = `
	run fallback=other attempts=4 -> baseline 1.1 run=test
	check fails -> 1.1 IN_PROGRESS | attempt 1.1 #1/4
`

func TestTheNextAgentGoesOnAtALimitAndTheFirstComesBack(t *testing.T) {
	tree(t, tested).play(withFallback + `
		limit quota; resets-in 1h -> 1.1 agent is out: quota | attempt 1.1 #1/4 by other
		limit busy; resets-in 2h -> 1.1 agent is out: busy | 1.1 waits: quota | sleep 1.1 1h0m0s
		after 1h; ok -> attempt 1.1 #1/4
	`)
}

func TestARunStopsOnlyOnceEveryAgentIsInTrouble(t *testing.T) {
	tree(t, tested).play(withFallback + `
		trouble bad login; fix log in -> 1.1 agent is out: bad login | attempt 1.1 #1/4 by other
		trouble no credit -> 1.1 agent is out: no credit | stopped: trouble at 1.1: bad login; no credit, fix: log in
	`)
}

func TestTheLastOfSeveralAttemptsGoesToTheLastAgent(t *testing.T) {
	tree(t, tested).play(`
		run fallback=other attempts=2 -> baseline 1.1 run=test
		check fails -> 1.1 IN_PROGRESS | attempt 1.1 #1/2
		says RESULT: done -> judge 1.1 run=test
		check fails -> 1.1 fell short: attempt 1 of 2: Verify failed: exit 1 | attempt 1.1 #2/2 by other
	`)
}

func TestAnAnswerReachesItsStep(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		says RESULT: blocked: which grammar? -> judge 1.1
		ok -> waiting: blocked at 1.1: which grammar?
		answer 1.1 The old one; restart -> attempt 1.1 #1/3
		prompt has The old one
	`)
}

func TestAStepWithNoAlternativeLeftIsReplannedUnderItsOwnCheck(t *testing.T) {
	tree(t, tested).play(`
		run replans=1 -> baseline 1.1 run=test
		check fails -> 1.1 IN_PROGRESS | attempt 1.1 #1/3
		says RESULT: replan: lex first -> judge 1.1
		ok -> replan 1.1
		prompt has the agent asks for a new plan: lex first
		plan has parser [IN_PROGRESS]
		restart -> replan 1.1
		grafts - ACTION: Lex, then parse; ok -> 1.1.1 replanned | 1.1.1 FAILED | 1.1.1 cleanup running | take out 1.1.1
		ok -> 1.1.1 cleanup done | baseline 1.1.2 run=test
		check fails -> 1.1.2 IN_PROGRESS | attempt 1.1.2 #1/3
		says RESULT: failed: no -> judge 1.1.2
		ok -> 1.1.2 FAILED | 1.1.2 cleanup running | take out 1.1.2
	`)
}

func TestAProposalThatCannotBeUsedChangesNothing(t *testing.T) {
	tree(t, tested).play(`
		run replans=2 -> baseline 1.1 run=test
		check fails -> 1.1 IN_PROGRESS | attempt 1.1 #1/3
		says RESULT: failed: no -> judge 1.1
		ok -> replan 1.1
		fails too deep -> 1.1 replanned: too deep | 1.1 FAILED | failed: plan failed at 1.1
	`)
}

func TestAFailureWithAnAlternativeLeftIsNotReplanned(t *testing.T) {
	tree(t, byHand+fallback).play(`
		run replans=1 -> baseline 1.1.1
		ok -> 1.1.1 IN_PROGRESS | attempt 1.1.1 #1/3
		says RESULT: failed: no -> judge 1.1.1
		ok -> 1.1.1 FAILED | 1.1.1 cleanup running | take out 1.1.1
	`)
}
