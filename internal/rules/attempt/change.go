package attempt

import (
	"slices"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/landing"
	"planwatchd/internal/rules/proof"
)

// StartAttempt counts an attempt.
func (s *Step) StartAttempt(agent string) {
	s.Agent = agent
	s.Question = ""
	s.Attempts++
	s.Phase = Working
	s.Answer = Answer{}
	s.Review.IsDone = false
	s.Review.Doubt = ""
}

// After returns a copy of the attempt history that has the end of an agent's turn at an action.
// It needs no plan, which may be gone.
func (e *History) After(action plan.NodeKey, turn headless.Turn) *History {
	after := e.charged(action, turn.Spend)
	step := after.openStep(action)
	if step == nil || step.Phase != Working {
		return after
	}
	if turn.Ending.Counts() {
		step.Phase = Answered
		step.Answer = AnswerOf(turn)
		step.Closing = step.Answer.Closing
	} else if turn.Ending != headless.CutOff {
		step.UncountAttempt()
	}
	step.Answer.Denied = turn.Denied
	step.Answer.Allow = turn.Allow
	return after
}

func (e *History) openStep(action plan.NodeKey) *Step {
	return e.find(func(s Step) bool { return s.Action == action && s.Phase != Over })
}

// UncountAttempt is for an attempt that ended through no fault of the work.
func (s *Step) UncountAttempt() {
	s.Attempts--
	s.Phase = Ready
}

// NoteShortfall keeps why an attempt was not enough, for the prompt of the next.
func (s *Step) NoteShortfall(why, output string) {
	const remembered = 5
	why = text.Line(why, 2*maxWhy)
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

// NoteConflicts adds the files in which an attempt's work conflicts with the checkout.
func (s *Step) NoteConflicts(paths []string) {
	s.Conflicts = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Conflicts, paths))))
}

// Close gives a step its outcome, and drops what only its attempts needed.
func (s *Step) Close(submission int64) {
	*s = Step{
		Action: s.Action, Phase: Over, Attempts: s.Attempts, Why: s.Why, Failed: s.Failed, Undone: s.Undone,
		Held: s.Held, Deleted: s.Deleted, Kept: s.Kept, Submission: submission, Spend: s.Spend,
		Covers: s.Covers, Agent: s.Agent, Closing: s.Closing, Files: s.Files,
		Reopened: s.Reopened, IsRed: s.IsRed, CheckFiles: s.CheckFiles, ChangedTests: s.ChangedTests,
		Proof: s.proof(), Rejections: s.Rejections, Conflicts: s.Conflicts,
	}
}

// Marked returns a copy of the attempt history after changes to p that a person has asked for.
func (e *History) Marked(p *plan.Plan, changes plan.Changes) *History {
	marked := e.CopyFor(p)
	marked.LacksFinalChecks = e.LacksFinalChecks || len(changes.Nodes) > 0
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
	reset.Replans = 0
	for i := range reset.Steps {
		step := &reset.Steps[i]
		switch {
		case step.Phase == Over && p.Node(step.Action).State.Open():
			step.Submission = 0
		case step.Phase != Over && step.Phase != Landing && step.Phase != InReview:
			*step = Step{
				Action: step.Action, Phase: Ready, SawLandings: step.SawLandings,
				Reopened: step.Reopened, BeganInCheckout: step.BeganInCheckout,
				Verify: step.Verify, Before: step.Before, PlanCheckBefore: step.PlanCheckBefore, Outside: step.Outside,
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

// Answering returns a copy of the attempt history with a person's answer for an action of p. e may be nil.
func (e *History) Answering(p *plan.Plan, action *plan.Node, answer string) *History {
	answered := e.CopyFor(p)
	reply := Reply{Action: action.Key, Answer: answer}
	if step := answered.Of(action); step != nil && step.Question != "" {
		reply.Question = step.Question
		step.Question = ""
		step.Shortfalls = step.Shortfalls[:max(0, len(step.Shortfalls)-1)] // a prompt has the question with its answer
	}
	answered.Replies = append(slices.Clip(answered.Replies), reply)
	return answered
}

// QuestionOf returns what the agent at an open action needs of a person, or "". e may be nil.
func (e *History) QuestionOf(action *plan.Node) string {
	if step := e.Of(action); step != nil && action.State.Open() {
		return step.Question
	}
	return ""
}

// Replanning returns a copy of the attempt history in which an action has got one more alternative. e may be nil.
func (e *History) Replanning(p *plan.Plan, action *plan.Node) *History {
	replanned := e.CopyFor(p)
	replanned.Replanned = append(slices.Clip(replanned.Replanned), action.Key)
	return replanned
}

// Authority returns the action whose words say which protected files the work on n may change. That is n, unless an
// agent has written it: then it is the action that it stands in for. e may be nil.
func (e *History) Authority(n *plan.Node) *plan.Node {
	authority := n
	for ; e != nil && n.Parent != nil; n = n.Parent {
		if first := n.Parent.Children[0]; n.IsAlternative() && first != n && slices.Contains(e.Replanned, first.Key) {
			authority = first
		}
	}
	return authority
}

// HasBegun reports whether an attempt at it has counted, and it has no outcome yet.
func (s *Step) HasBegun() bool { return s.Attempts > 0 && s.Phase != Over }
