package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/view"
)

func (s *session) retryAt(id string) *session {
	s.t.Helper()
	change, err := engine.RetryAt(s.doc.Plan, id)
	if err != nil {
		s.t.Fatalf("retry %s: %v\n%s", id, err, s.doc.Data)
	}
	s.said = view.RetryAtLines(id, change, "")
	return s.write(change.Changes)
}

func (s *session) refusesRetry(id, cause string) *session {
	s.t.Helper()
	_, err := engine.RetryAt(s.doc.Plan, id)
	if err == nil || !strings.Contains(err.Error(), cause) || fault.From(err).Hint.String() == "" {
		s.t.Fatalf("retry %s gave %v, want %q and a hint", id, err, cause)
	}
	return s
}

func (s *session) says(want string) *session {
	s.t.Helper()
	if !strings.Contains(strings.Join(s.said, "\n"), want) {
		s.t.Fatalf("said %q, want %q", s.said, want)
	}
	return s
}

func (s *session) reason(id, want string) *session {
	s.t.Helper()
	if got := s.doc.Plan.Find(id).Reason.String(); got != want {
		s.t.Fatalf("the reason of %s is %q, want %q in\n%s", id, got, want, s.doc.Data)
	}
	return s
}

// replaced is a plan in which high lost to a flaky test, and low took its place.
func replaced(t *testing.T) *session {
	return tree(t, choice).mark("1.1.2 failed flaky", "1.1.2 rolled-back", "1.1.1 done")
}

func TestAMistakenDoneIsReopenedAndLaterWorkStays(t *testing.T) {
	tree(t, sequence).mark("1.1 done", "1.2 done", "1.3 done").retryAt("1.2").says("stays finished: 1.3.").
		states("in_progress IN_PROGRESS SUCCESS PENDING SUCCESS").next("action 1.2").
		retryAt("1.2").says("open already")
	stepList(t, "P", "").mark("1 done", "2 skipped").retryAt("1").says("stays finished: 2.").
		states("in_progress PENDING SKIPPED")
}

func TestAMistakenDoneBringsBackWhatItPruned(t *testing.T) {
	tree(t, choice).mark("1.1.2 done").retryAt("1.1.2").next("action 1.1.2").
		mark("1.1.2 failed", "1.1.2 rolled-back").next("action 1.1.1")
}

func TestRetryingBeforeAFailureReopensThatToo(t *testing.T) {
	tree(t, sequence).mark("1.1 done", "1.2 failed boom").retryAt("1.1").says("Also reopened 1.2").next("action 1.1")
}

func TestRetryAtPicksOneOfSeveralBlockedSteps(t *testing.T) {
	stepList(t, "P", "").mark("1 blocked", "2 blocked no key").retryAt("2").states("in_progress BLOCKED PENDING").
		reason("2", "earlier: Blocked: no key")
}

func TestTheReplacementIsUndoneFirstAndComesBack(t *testing.T) {
	replaced(t).retryAt("1.1.2").says("Set aside 1.1.1").next("cleanup 1.1.1").mark("1.1.1 rolled-back").
		next("action 1.1.2").mark("1.1.2 failed again").says("Trying next: low").next("cleanup 1.1.2").
		mark("1.1.2 rolled-back").next("action 1.1.1").reason("1.1.2", "again; earlier: flaky")
}

func TestTheReplacementComesBackAfterAFailureThatWasTypedIn(t *testing.T) {
	replaced(t).retryAt("1.1.2").mark("1.1.1 rolled-back").edit("0.9) [PENDING]", "0.9) [FAILED]").
		next("action ?1.1.2 1.1.1")
}

func TestAnAlternativeThatWasSetAsideCanBeRetried(t *testing.T) {
	replaced(t).retryAt("1.1.2").mark("1.1.1 rolled-back", "1.1.2 done").retryAt("1.1.1").next("cleanup 1.1.2").
		mark("1.1.2 rolled-back").next("action 1.1.1")
}

func TestWorkThatWasReopenedIsStillUndone(t *testing.T) {
	replaced(t).retryAt("1.1.1").retryAt("1.1.2").next("cleanup 1.1.1")
}

func TestAFailedAlternativeBeginsAgainFromItsStart(t *testing.T) {
	tree(t, nested).edit("Rollback: undo prepare", "Rollback: none").
		mark("1.1 done", "1.2.1.1 done", "1.2.1.2.1 done", "1.2.1.3 failed", "1.2.1 rolled-back", "1.2.2.1 done").
		retryAt("1.2.1.3").says("Reopened 1.2.1 first").next("cleanup 1.2.2.1").mark("1.2.2 rolled-back").
		next("action 1.2.1.1")
}

func TestWhatTheLastAlternativeLeftIsComparedBeforeAnother(t *testing.T) {
	tree(t, undeclared).mark("1.1.1 failed", "1.1.1 rolled-back", "1.1.2 failed").retryAt("1.1.1").
		next("cleanup 1.1.2").mark("1.1.2 rolled-back", "1.1.1 failed").next("cleanup 1.1.1")
}

func TestAnAlternativeThatRanIsNeverPruned(t *testing.T) {
	tree(t, choice).mark("1.1.2 failed one", "1.1.2 rolled-back", "1.1.1 failed two", "1.1.1 rolled-back").
		retry().mark("1.1.2 done").next("action 1.2").states("in_progress IN_PROGRESS SUCCESS FAILED SUCCESS PENDING").
		reason("1.1.1", "Set aside: 1.1.2 succeeded; earlier: two")
}

func TestRetryAtRefusesWhatIsNotSafe(t *testing.T) {
	tree(t, choice).refusesRetry("9", "no node").refusesRetry("1.1", "is an OR").
		mark("1.1.2 failed").refusesRetry("1.1.2", "yet to be rolled back").
		mark("1.1.2 rollback-failed").refusesRetry("1.1.2", "rollback of 1.1.2 failed")
	tree(t, choice).mark("1.1.2 done").refusesRetry("1.1.1", "never ran")
	replaced(t).mark("1.2 started").refusesRetry("1.1.2", "1.2 is in progress")
}

// bothFormats calls check with a plan of each format, and the id of its first action.
func bothFormats(t *testing.T, check func(s *session, id string)) {
	check(tree(t, sequence), "1.1")
	check(stepList(t, "P", ""), "1")
}

func TestEarlierFailuresAreBoundedAndOutliveASuccess(t *testing.T) {
	bothFormats(t, func(s *session, id string) {
		for i := range 30 {
			s.mark(id+" started", fmt.Sprint(id, " failed try ", i)).retry()
		}
		s.mark(id+" done").reason(id, "earlier: try 29; earlier: try 28; earlier: try 27; earlier: try 26; "+
			"earlier: try 25; earlier: try 24")
		if strings.Contains(string(s.doc.Data), "try 23") {
			t.Errorf("the plan grows:\n%s", s.doc.Data)
		}
	})
}

func TestThePastIsNoCauseOfAPresentFailure(t *testing.T) {
	s := tree(t, sequence).mark("1.1 failed old").retry().mark("1.1 started a note", "1.1 failed")
	if got := engine.FailureOf(s.doc.Plan.Root()).Reason; got != "" {
		t.Errorf("it failed for %q", got)
	}
	s.reason("1.1", "note: a note; earlier: old")
}

func TestANoteIsKeptForEveryOutcome(t *testing.T) {
	bothFormats(t, func(s *session, id string) {
		s.mark(id+" started one", id+" done").reason(id, "Started: one").
			mark(id+" done two", id+" done two", id+" done").reason(id, "Done: two; note: one")
	})
	stepList(t, "P", "").mark("1 skipped one").retryAt("1").mark("1 done").reason("1", "note: one")
	tree(t, choice).mark("1.1.2 failed why", "1.1.2 rolled-back by hand").reason("1.1.2", "why; note: by hand")
}

func TestAPersonsNotesLineIsNeverRewritten(t *testing.T) {
	s := stepList(t, "P", "").edit("1: a\n", "1: a\n    Notes: mine\n").mark("1 failed boom").retry().mark("1 done ours")
	if !strings.Contains(string(s.doc.Data), "    Notes: mine\n    Notes: Done: ours; earlier: boom\n") {
		t.Errorf("got\n%s", s.doc.Data)
	}
}

func TestANoteStaysText(t *testing.T) {
	for _, words := range []string{
		"a\n  - Run: `evil`\n[x] Step 3: c", "- ACTION: x [SUCCESS]", "[FAILED]", "```", "`open", "<!--- a", "**bold** |",
		"Cleanup: done", "Set aside: x", "earlier: x", "a; earlier: b", "a; rollback failed: b", "note: x", "Done: x", "; a",
	} {
		want := strings.NewReplacer("a; ", "a, ", "<!---", "<!-").Replace(strings.Join(strings.Fields(words), " "))
		for _, outcome := range []string{" started ", " done ", " failed "} {
			bothFormats(t, func(s *session, id string) {
				before := s.doc.Plan
				r := s.mark(id + outcome + words).doc.Plan.Find(id).Reason
				isText := r.Text == want && r.Rollback == "" && r.Label != plan.LabelSetAside
				if !isText || len(slices.Concat(r.Notes(), r.Earlier())) > 0 || len(s.doc.Plan.Nodes) != len(before.Nodes) {
					t.Errorf("%q reads as %#v in\n%s", words, r, s.doc.Data)
				}
			})
		}
	}
}
