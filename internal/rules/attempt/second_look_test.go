package attempt

import (
	"fmt"
	"testing"

	"planwatchd/internal/agent/headless"
)

func TestWhatAReviewersTurnDoes(t *testing.T) {
	for _, c := range []struct {
		said          string
		objections    int
		isLastAttempt bool
		want          string // the shortfall, and the doubt
	}{
		{"RESULT: done", 0, false, "|"},
		{"RESULT: failed: no test", 0, false, "the reviewer objects: no test|"},
		{"RESULT: failed: no test", 1, true, "|the reviewer objects: no test"},
		{"RESULT: failed: no test", 2, false, "|the reviewer objects: no test"},
		{"Hmm", 0, false, "|it was not reviewed, since the reviewer gave no verdict: Hmm"},
	} {
		step := Step{Review: Review{Objections: make([]string, c.objections)}}
		shortfall := step.NoteReview(headless.Turn{Ending: headless.Answered, Answer: c.said}, c.isLastAttempt)
		if got := fmt.Sprint(shortfall, "|", step.Review.Doubt); got != c.want || step.Review.IsDone != (shortfall == "") {
			t.Errorf("%+v: got %q, %+v", c, got, step.Review)
		}
	}
}

func TestARejectionReachesTheNextPromptAndIsNoShortfallOfTheProof(t *testing.T) {
	for isInPlace, where := range map[bool]string{false: "has been taken out", true: "is still in the files"} {
		f := approve(t, "").do("answer 1.1 That")
		action := f.words.Plan.Find("1.1")
		f.effort = f.effort.Rejecting(f.words.Plan, action, "too slow").Rejecting(f.words.Plan, action, "too slow")
		earlier := *f.step("1.1")
		step := f.effort.Begin(action)
		step.NoteRejections(earlier, isInPlace)
		expectText(t, f.promptInput("1.1").Prompt(), []string{"and said: too slow (that work " + where, "    That"}, []string{"too slow\n"})
		if shortfalls := step.ProofSoFar().Shortfalls; len(shortfalls) > 0 {
			t.Errorf("the proof has %q", shortfalls)
		}
	}
}
