// Package attempt is the rules for actions that a run hands to a headless agent: what
// we remember of its attempts, how one is judged, and what it is told. It does no I/O.
package attempt

import (
	"cmp"
	"maps"
	"slices"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/plan"
)

// History is what has gone into one plan's handed-over actions. It is stored, and outlasts a run.
type History struct {
	Spend headless.Spend `json:"spend,omitzero"`
	// Steps are in the order in which they began.
	Steps []Step `json:"steps,omitempty"`
	// PlanCheck is the last result of --check.
	PlanCheck CheckResult `json:"guard,omitzero"`
	// States has each node's state from before an attempt that is still to be judged, and is otherwise nil.
	States map[plan.NodeKey]plan.State `json:"states,omitempty"`
}

// Phase is how far a step has come. The values are stored.
type Phase string

// The phases.
const (
	Ready    Phase = "ready"    // for an attempt
	Working  Phase = "working"  // an attempt has begun, and has not been seen to end
	Answered Phase = "answered" // an attempt has ended, and is to be judged
	Failing  Phase = "failing"  // it has failed, and its work is to be put back before the plan says so
	Over     Phase = "over"     // it has an outcome
)

// Step is the attempts at one action. A command that a run saw fail has one too, for the sake of Why.
type Step struct {
	Action plan.NodeKey `json:"action"`
	Phase  Phase        `json:"phase"`
	// Attempts counts those that were used, the one under way included.
	Attempts int `json:"attempts,omitempty"`
	// Verify is the action's own check as it read ahead of the first attempt, or "".
	Verify string `json:"verify,omitempty"`
	// Before is how that went, and PlanCheckBefore is how --check did.
	Before          CheckResult `json:"before,omitzero"`
	PlanCheckBefore CheckResult `json:"guard_before,omitzero"`
	// Note is the approved note that the action had when it began.
	Note string `json:"note,omitempty"`
	// Answer is that of the attempt that is to be judged.
	Answer Answer `json:"answer,omitzero"`
	// Shortfalls say why each earlier attempt was not enough, and Output is what the last one's check printed.
	Shortfalls []string `json:"setbacks,omitempty"`
	Output     string   `json:"output,omitempty"`
	// Why is the reason for a failure, or for a success that is only claimed.
	Why    string `json:"why,omitempty"`
	Failed bool   `json:"failed,omitempty"`
	// Undone says that its work was put back where the plan cannot say so: outside any alternative,
	// or ahead of a Rollback that is left to a person.
	Undone bool `json:"undone,omitempty"`
	// Submission names the submission of the run that gave it its outcome.
	Submission int64          `json:"submission,omitempty"`
	Spend      headless.Spend `json:"spend,omitzero"`
}

// CheckResult is how a check went. The zero value is one that was not run.
type CheckResult struct {
	Ran bool `json:"ran,omitempty"`
	// Failure is why it failed, or "".
	Failure string `json:"failure,omitempty"`
	// Output is the lines that best show a failure.
	Output string `json:"output,omitempty"`
}

// Passed reports whether it ran, and succeeded.
func (c CheckResult) Passed() bool { return c.Ran && c.Failure == "" }

// Failed reports whether it ran, and did not succeed.
func (c CheckResult) Failed() bool { return c.Failure != "" }

// CopyFor returns a copy of the attempt history, without the steps of actions that are not in p. e may be nil.
func (e *History) CopyFor(p *plan.Plan) *History {
	if e == nil {
		return &History{}
	}
	kept := *e
	kept.Steps = slices.DeleteFunc(slices.Clone(e.Steps), func(s Step) bool { return p.Node(s.Action) == nil })
	kept.States = maps.Clone(e.States)
	return &kept
}

// stateBefore returns the state that a node had when the attempt began. One that was added since was pending.
func (e *History) stateBefore(n *plan.Node) plan.State { return cmp.Or(e.States[n.Key], plan.Pending) }

// Of returns the step of an action, or nil.
func (e *History) Of(action *plan.Node) *Step {
	return e.find(func(s Step) bool { return s.Action == action.Key })
}

// Unjudged returns the step whose attempt has begun and has no verdict, or nil. e may be nil.
func (e *History) Unjudged() *Step {
	return e.find(func(s Step) bool { return s.Phase == Working || s.Phase == Answered })
}

func (e *History) find(matches func(Step) bool) *Step {
	if e == nil {
		return nil
	}
	if i := slices.IndexFunc(e.Steps, matches); i >= 0 {
		return &e.Steps[i]
	}
	return nil
}

// Begin starts an action's step anew, and returns it.
func (e *History) Begin(action *plan.Node) *Step {
	e.Steps = slices.DeleteFunc(e.Steps, func(s Step) bool { return s.Action == action.Key })
	e.Steps = append(e.Steps, Step{Action: action.Key, Phase: Ready})
	return &e.Steps[len(e.Steps)-1]
}

// HasBegun reports whether any action of the plan has been handed over.
func (e *History) HasBegun() bool {
	return e.find(func(s Step) bool { return s.Attempts > 0 }) != nil
}
