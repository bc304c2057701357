package attempt

import (
	"cmp"
	_ "embed"
	"slices"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/base/text"
)

//go:embed review.md
var reviewPrompt string

const (
	// mostObjections is how often a reviewer may send one step back.
	mostObjections = 2
	// MaxReviewedPatch is the size of the patch in a reviewer's prompt.
	MaxReviewedPatch = 100 << 10
)

// Review is what a second agent has made of a step's work.
type Review struct {
	// Objections have sent it back.
	Objections []string `json:"objections,omitempty"`
	// IsDone says that the last attempt needs no other review. Doubt is then why that one was not clean, or "".
	IsDone bool   `json:"done,omitempty"`
	Doubt  string `json:"doubt,omitempty"`
}

// NoteReview takes in a reviewer's turn, which it has ended or timed out in. It returns the shortfall, if there is one.
// A turn without a verdict is no objection, and no clean review either.
func (s *Step) NoteReview(turn headless.Turn, isLastAttempt bool) (shortfall string) {
	answer := AnswerOf(turn)
	objection := "the reviewer objects: " + answer.Why
	hasObjected := len(s.Review.Objections)
	switch {
	case answer.TimedOut && answer.Outcome == NoOutcome:
		s.Review.Doubt = "it was not reviewed, since the reviewer timed out"
	case answer.Outcome == Done:
	case answer.Outcome != Failed || answer.Why == "":
		s.Review.Doubt = "it was not reviewed, since the reviewer gave no verdict: " +
			cmp.Or(answer.Mishap, text.Line(answer.Why, maxWhy), "it said nothing")
	case hasObjected >= mostObjections || hasObjected == mostObjections-1 && isLastAttempt:
		s.Review.Doubt = objection
	default:
		s.Review.Objections = append(slices.Clip(s.Review.Objections), answer.Why)
		return objection
	}
	s.Review.IsDone = true
	return ""
}

// ReviewPrompt returns what a reviewer is told. leftOut names the changed files that the patch lacks.
func (b PromptInput) ReviewPrompt(patch string, leftOut []string) string {
	return render(reviewPrompt, struct {
		promptFields
		Patch, Printed, Unproven    string
		Checks, Objections, LeftOut []string
	}{
		promptFields: b.fields(), Patch: indent(patch), LeftOut: lines(leftOut), Objections: lines(b.Step.Review.Objections),
		Checks: lines(b.Step.Passed.Checks), Printed: block(b.Step.Passed.Output), Unproven: b.Step.Passed.Unproven,
	})
}
