package attempt

import (
	"slices"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// StartAttempt counts an attempt, and remembers the plan as it is when the agent gets to work.
func (e *History) StartAttempt(step *Step, p *plan.Plan) {
	step.Attempts++
	step.Phase = Working
	step.Answer = Answer{}
	e.States = map[plan.NodeKey]plan.State{}
	for _, n := range p.Nodes {
		e.States[n.Key] = n.State
	}
}

// After returns a copy of the attempt history that has the end of the attempt under way.
// It needs no plan, which may be gone.
func (e *History) After(turn headless.Turn) *History {
	after := *e
	after.Steps = slices.Clone(e.Steps)
	after.Spend = e.Spend.Plus(turn.Spend)
	step := after.Unjudged()
	if step == nil {
		return &after
	}
	step.Spend = step.Spend.Plus(turn.Spend)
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
	s.Phase = Ready
}

// Close gives a step its outcome, and drops what only its attempts needed.
func (s *Step) Close(submission int64) {
	*s = Step{
		Action: s.Action, Phase: Over, Attempts: s.Attempts, Why: s.Why, Failed: s.Failed, Undone: s.Undone,
		Submission: submission, Spend: s.Spend,
	}
}

// SetBack returns the changes that take back what has been ticked in p since an attempt began, and the ticked actions.
func (e *History) SetBack(p *plan.Plan) (changes plan.Changes, ticked []*plan.Node) {
	if e.States == nil {
		return plan.Changes{}, nil
	}
	before := p.Clone()
	for i, n := range before.Nodes {
		was := e.stateBefore(n)
		claimsMore := n.State.Finished() && n.State != was || n.State == plan.Pruned && was.Open()
		if !claimsMore {
			continue
		}
		if n.Kind == plan.Action && n.State.Finished() {
			ticked = append(ticked, p.Nodes[i])
		}
		n.State = was
	}
	if p.Status == plan.StatusCompleted {
		before.Status = plan.StatusInProgress
	}
	return p.ChangesTo(before), ticked
}

// TakeOverFailure returns p without a failure or a cleanup that was written for the action whose attempt is to be
// judged. The failure becomes the attempt's answer, so that the run records it and puts the work back.
// The attempt history must be in p.
func (e *History) TakeOverFailure(p *plan.Plan) *plan.Plan {
	step := e.Unjudged()
	if step == nil || step.Phase != Answered || e.States == nil {
		return p
	}
	before := p.Clone()
	action := before.Node(step.Action)
	alternative := engine.Alternative(action)
	for n := range alternative.Walk {
		if engine.Alternative(n) == alternative {
			n.RollbackState = ""
		}
	}
	if action.State != plan.Failed {
		return p.With(p.ChangesTo(before))
	}
	for n := action; n != nil; n = n.Parent {
		if n.State == plan.Failed {
			n.State = e.stateBefore(n)
		}
	}
	if p.Status == plan.StatusFailed {
		before.Status = plan.StatusInProgress
	}
	if step.Answer.Outcome != Failed {
		step.Answer = Answer{Outcome: Failed, Why: "the step was marked failed in the plan"}
	}
	return p.With(p.ChangesTo(before))
}

// HasUnjudgedTicks reports whether a valid plan claims more than it did when an attempt began that no run has seen to.
// e may be nil.
func (e *History) HasUnjudgedTicks(p *plan.Plan) bool {
	if e == nil || e.States == nil {
		return false
	}
	changes, _ := e.SetBack(p)
	return !changes.IsEmpty()
}

// Accepting returns a copy of the attempt history in which changes to p that a person has asked for stand.
func (e *History) Accepting(p *plan.Plan, changes plan.Changes) *History {
	accepted := e.CopyFor(p)
	hasTicks := e.HasUnjudgedTicks(p)
	for _, change := range changes.Nodes {
		n := p.Nodes[change.Index]
		if accepted.States != nil {
			accepted.States[n.Key] = change.To.State
		}
		if step := accepted.Of(n); step != nil && step.Phase != Over && !change.To.State.Open() {
			step.Why = ""
			step.Close(0)
		}
	}
	if !hasTicks && accepted.Unjudged() == nil {
		accepted.States = nil
	}
	return accepted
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
		case step.Phase != Over:
			*step = Step{
				Action: step.Action, Phase: Ready, Verify: step.Verify, Before: step.Before, PlanCheckBefore: step.PlanCheckBefore,
				Note: step.Note, Shortfalls: step.Shortfalls, Output: step.Output,
			}
		}
	}
	return reset
}
