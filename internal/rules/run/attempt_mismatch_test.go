package run_test

// These transcripts pin what the code does where docs/unattended.md says otherwise.
// Change each one along with the fix to the code or the docs.

import "testing"

// The docs say that the success is only claimed. A blocked attempt is not counted, so the edit looks like one
// from before any work.
func TestMismatchAVerifyEditedInAnUncountedAttemptCanVerify(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		edit 'test' => 'easy'; says RESULT: blocked: need a key -> stopped: approval void
		run -> judge 1.1
		ok -> waiting: blocked at 1.1: need a key
		run -> baseline 1.1 run=easy
		check fails -> keep baseline 1.1
		ok -> attempt 1.1 #1/3
		says RESULT: done -> judge 1.1 run=easy
		check passes -> 1.1 SUCCESS verified | completed: plan done
	`)
}

// The docs say that an outcome which the agent writes is set back. This one also overrides its answer and its check.
func TestMismatchAFailureThatTheAgentWritesBecomesItsAnswer(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		edit parser [IN_PROGRESS] => parser [FAILED]; says RESULT: done -> 1.1 IN_PROGRESS | judge 1.1
		ok -> put back 1.1
		ok -> 1.1 FAILED | failed: plan failed at 1.1
		plan has the step was marked failed in the plan
	`)
}

// The docs say that the outcome is set back and that a limit fails nothing. The plan fails, and the work stays.
func TestMismatchAFailureWrittenBeforeALimitStands(t *testing.T) {
	tree(t, tested).play(checkFailed + `
		edit parser [IN_PROGRESS] => parser [FAILED]; limit busy -> failed: plan failed at 1.1
	`)
}

// The docs say that the outcome is set back. In a list it stands, so nothing is judged or put back.
func TestMismatchAStepThatTheAgentMarksBlockedStands(t *testing.T) {
	steps(t, listed).play(inList + `
		edit [~] Step 1 => [!] Step 1; says RESULT: failed: no grammar -> waiting: plan needs someone at 1
	`)
}
