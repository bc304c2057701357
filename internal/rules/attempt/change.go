package attempt

import (
	"slices"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/landing"
	"planwatchd/internal/rules/proof"
)

// StartAttempt counts an attempt.
func (s *Step) StartAttempt() {
	s.Attempts++
	s.Phase = Working
	s.Answer = Answer{}
	s.Review.IsDone = false
	s.Review.Doubt = ""
}

// After returns a copy of the attempt history that has the end of an agent's turn at an action.
// It needs no plan, which may be gone.
func (e *History) After(action plan.NodeKey, turn headless.Turn) *History {
	after := *e
	after.Steps = slices.Clone(e.Steps)
	after.Spend = e.Spend.Plus(turn.Spend)
	step := after.find(func(s Step) bool { return s.Action == action && (s.Phase == Working || s.Phase == InReview) })
	if step == nil {
		return &after
	}
	step.Spend = step.Spend.Plus(turn.Spend)
	if step.Phase == InReview {
		return &after
	}
	switch turn.Ending {
	case headless.Answered:
		step.Phase = Answered
		step.Answer = ReadAnswer(turn.Answer)
	case headless.TimedOut:
		step.Phase = Answered
		step.Answer = Answer{TimedOut: true}
	case headless.Limited, headless.Trouble, headless.OverBudget:
		step.UncountAttempt()
	case headless.CutOff:
	}
	step.Answer.Denied = turn.Denied
	step.Answer.Allow = turn.Allow
	return &after
}

// UncountAttempt is for an attempt that ended through no fault of the work.
func (s *Step) UncountAttempt() {
	s.Attempts--
	s.Phase = Ready
}

// NoteShortfall keeps why an attempt was not enough, for the prompt of the next.
func (s *Step) NoteShortfall(why, output string) {
	const remembered = 5
	s.Shortfalls = slices.Concat(s.Shortfalls[max(0, len(s.Shortfalls)-remembered+1):], []string{why})
	s.Output = output
	s.Passed = Pass{}
	s.Phase = Ready
}

// NoteHeld adds what an attempt has changed that may not land.
func (s *Step) NoteHeld(held []landing.Held) {
	for _, h := range held {
		if !slices.Contains(s.Held, h) {
			s.Held = append(slices.Clip(s.Held), h)
		}
	}
}

// Close gives a step its outcome, and drops what only its attempts needed.
func (s *Step) Close(submission int64) {
	*s = Step{
		Action: s.Action, Phase: Over, Attempts: s.Attempts, Why: s.Why, Failed: s.Failed, Undone: s.Undone,
		Held: s.Held, Deleted: s.Deleted, Kept: s.Kept, Submission: submission, Spend: s.Spend,
		Reopened: s.Reopened, IsRed: s.IsRed, CheckFiles: s.CheckFiles, ChangedTests: s.ChangedTests,
		Proof: s.proof(), Rejections: s.Rejections,
	}
}

// Marked returns a copy of the attempt history after changes to p that a person has asked for.
func (e *History) Marked(p *plan.Plan, changes plan.Changes) *History {
	marked := e.CopyFor(p)
	for _, change := range changes.Nodes {
		if step := marked.Of(p.Nodes[change.Index]); step != nil && step.Phase != Over && !change.To.State.Open() {
			step.Why = ""
			step.Close(0)
		}
	}
	return marked
}

// Retrying returns a copy of the attempt history with no spend, in which each action that is open in p has
// all its attempts. One that was under way keeps what its check said before any work.
func (e *History) Retrying(p *plan.Plan) *History {
	reset := e.CopyFor(p)
	reset.Spend = headless.Spend{}
	for i := range reset.Steps {
		step := &reset.Steps[i]
		switch {
		case step.Phase == Over && p.Node(step.Action).State.Open():
			step.Submission = 0
		case step.Phase != Over && step.Phase != Landing && step.Phase != InReview:
			*step = Step{
				Action: step.Action, Phase: Ready, Reopened: step.Reopened,
				Verify: step.Verify, Before: step.Before, PlanCheckBefore: step.PlanCheckBefore,
				Note: step.Note, Shortfalls: step.Shortfalls, Output: step.Output, Held: step.Held,
				Rejections: step.Rejections,
			}
		}
	}
	return reset
}

// NoteSlow remembers checks that are too slow to run after every step.
func (e *History) NoteSlow(commands []string) {
	for _, command := range commands {
		if !slices.Contains(e.Slow, command) {
			e.Slow = append(slices.Clip(e.Slow), command)
		}
	}
}

// NoteFilesChanged drops a pass of --check, which says nothing of other files.
func (e *History) NoteFilesChanged() {
	if e.PlanCheck.Passed() {
		e.PlanCheck = proof.Result{}
	}
}
