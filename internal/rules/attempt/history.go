// Package attempt is the rules for actions that a run hands to a headless agent: what
// we remember of its attempts, how one is judged, and what it is told. It does no I/O.
package attempt

import (
	"slices"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/landing"
	"planwatchd/internal/rules/proof"
)

// History is what has gone into one plan's handed-over actions. It is stored, and outlasts a run.
type History struct {
	Spend headless.Spend `json:"spend,omitzero"`
	// Unsettled is what each turn under way has used so far. It is stored so that a kill does not hide it.
	Unsettled map[plan.NodeKey]headless.Spend `json:"unsettled,omitempty"`
	// USDPerToken is what the last turn that reported a cost paid.
	USDPerToken float64 `json:"usd_per_token,omitempty"`
	// Steps are in the order in which they began.
	Steps []Step `json:"steps,omitempty"`
	// PlanCheck is the last result of --check on the project's files. A pass is dropped once those have changed.
	PlanCheck proof.Result `json:"guard,omitzero"`
	// Replies are a person's answers to its agents' questions, in order.
	Replies []Reply `json:"replies,omitempty"`
	// Replanned has the actions that have been given one more alternative, and Replans counts a run's tries at that.
	Replanned []plan.NodeKey `json:"replanned,omitempty"`
	Replans   int            `json:"replans,omitempty"`
	// Landings counts the times that work has landed, or a command has run.
	Landings int `json:"landings,omitempty"`
	// Slow has the checks that have taken so long that they wait for the end.
	Slow []string `json:"slow,omitempty"`
	// AwaitsFinalChecks says that every action is done, and the checks of the final files have not passed.
	AwaitsFinalChecks bool `json:"awaits_final_checks,omitempty"`
	// LacksFinalChecks says that work has landed, or someone has marked an action, since those last passed.
	LacksFinalChecks bool `json:"lacks_final_checks,omitempty"`
}

// Reply is a question of the agent at an action, with a person's answer.
type Reply struct {
	Action   plan.NodeKey `json:"action"`
	Question string       `json:"question,omitempty"`
	Answer   string       `json:"answer"`
}

// Phase is how far a step has come. The values are stored.
type Phase string

// The phases.
const (
	Ready    Phase = "ready"    // for an attempt
	Working  Phase = "working"  // an attempt has begun, and has not been seen to end
	Answered Phase = "answered" // an attempt has ended, and is to be judged
	InReview Phase = "review"   // an attempt has passed its checks, and a second agent is to read its work
	Landing  Phase = "landing"  // an attempt has passed, and its work is to land before the plan says so
	Failing  Phase = "failing"  // it has failed, and the plan is yet to say so
	Over     Phase = "over"     // it has an outcome
)

// Step is the attempts at one action. A command that a run saw fail has one too, for the sake of Why.
type Step struct {
	Action plan.NodeKey `json:"action"`
	Phase  Phase        `json:"phase"`
	// BeganInCheckout says that an earlier release began it, whose agent had no copy. Those edits are in no delta.
	BeganInCheckout bool `json:"began_in_checkout,omitempty"`
	// Covers has the steps of the task that its last attempt was given, or is nil if that was the action alone.
	Covers []plan.NodeKey `json:"covers,omitempty"`
	// Attempts counts those that were used, the one under way included.
	Attempts int `json:"attempts,omitempty"`
	// Verify is the action's own check as it read ahead of the first attempt, or "".
	Verify string `json:"verify,omitempty"`
	// Before is how that went, and PlanCheckBefore is how --check did.
	Before          proof.Result `json:"before,omitzero"`
	PlanCheckBefore proof.Result `json:"guard_before,omitzero"`
	// Outside is proof.Findings.Outside at that time.
	Outside string `json:"outside,omitempty"`
	// Note is the approved note that the action had when it began.
	Note string `json:"note,omitempty"`
	// Answer is that of the attempt that is to be judged.
	Answer Answer `json:"answer,omitzero"`
	// Agent names the one that made the last attempt.
	Agent string `json:"agent,omitempty"`
	// Question is what that attempt needs of a person, until they answer or there is another.
	Question string `json:"question,omitempty"`
	// Closing is the end of what the agent said last, and Files has some that its landed work changed.
	Closing string   `json:"closing,omitempty"`
	Files   []string `json:"files,omitempty"`
	// SawLandings is History.Landings as its checks first ran. HasClashed says that it has had its free attempt,
	// for falling short together with work that landed since.
	SawLandings int  `json:"saw_landings,omitempty"`
	HasClashed  bool `json:"clashed,omitempty"`
	// MayReplan says that a Failing step has not had its try at re-planning.
	MayReplan bool `json:"may_replan,omitempty"`
	// Passed is set in the phases InReview and Landing.
	Passed Pass   `json:"passed,omitzero"`
	Review Review `json:"review,omitzero"`
	// Reopened names the submission of the run whose final checks reopened it, or is 0.
	Reopened int64 `json:"reopened,omitempty"`
	// IsRed says that it has left a test failing on purpose, so that its check is not meant to go on holding.
	IsRed bool `json:"red,omitempty"`
	// CheckFiles has those that were there before, and that its work changed. ChangedTests is the agent's reason,
	// where its checks pass only because of that.
	CheckFiles   []string `json:"check_files,omitempty"`
	ChangedTests string   `json:"changed_tests,omitempty"`
	// Conflicts has the files in which an attempt clashed with other edits, which a later one may have replaced.
	Conflicts []string `json:"conflicts,omitempty"`
	// Held is what its attempts changed that may not land.
	Held []landing.Held `json:"held,omitempty"`
	// Deleted has the files that its work removed, and whose content no commit had. The zip file Kept has that.
	Deleted []string `json:"deleted,omitempty"`
	Kept    string   `json:"kept,omitempty"`
	// Shortfalls say why each earlier attempt was not enough, and Output is what the last one's check printed.
	Shortfalls []string `json:"setbacks,omitempty"`
	Output     string   `json:"output,omitempty"`
	// Rejections are a person's reasons for rejecting its work. IsRejected says that no attempt has followed the last.
	Rejections []string `json:"rejections,omitempty"`
	IsRejected bool     `json:"rejected,omitempty"`
	// Proof is set once it is over.
	Proof Proof `json:"proof,omitzero"`
	// Why is the reason for a failure, or for a success that is only claimed.
	Why    string `json:"why,omitempty"`
	Failed bool   `json:"failed,omitempty"`
	// Undone says that none of its work is in the checkout: it never landed, or was taken out again.
	Undone bool `json:"undone,omitempty"`
	// Submission names the submission of the run that gave it its outcome, or in which it asked its Question.
	Submission int64          `json:"submission,omitempty"`
	Spend      headless.Spend `json:"spend,omitzero"`
}

// Pass is the verdict on an attempt whose work is to land.
type Pass struct {
	// ID names the landing, so that one which a kill has hidden is not made twice.
	ID string `json:"id"`
	// Unproven is why the success is only claimed, or "". Weakened says that the work changed its own check.
	Unproven string `json:"unproven,omitempty"`
	Weakened bool   `json:"weakened,omitempty"`
	// Judged is the phase to go back to, should the work need checking again.
	Judged Phase `json:"judged"`
	// Checks have passed, and Output is the end of what the step's own printed.
	Checks []string `json:"checks,omitempty"`
	Output string   `json:"output,omitempty"`
	// OnOldWork is as in Proof.
	OnOldWork proof.Result `json:"on_old_work,omitzero"`
	// Undermined has the checks that now pass only because this work changed the files in Needed.
	Undermined []string `json:"undermined,omitempty"`
	Needed     []string `json:"needed,omitempty"`
	// PlanCheck is the result of --check on the work.
	PlanCheck proof.Result `json:"guard,omitzero"`
	// The rest becomes the step's once the work has landed.
	Files        []string `json:"files,omitempty"`
	IsRed        bool     `json:"red,omitempty"`
	CheckFiles   []string `json:"check_files,omitempty"`
	ChangedTests string   `json:"changed_tests,omitempty"`
}

// CopyFor returns a copy of the attempt history, without the steps of actions that are not in p. e may be nil.
func (e *History) CopyFor(p *plan.Plan) *History {
	if e == nil {
		return &History{}
	}
	kept := *e
	kept.Steps = slices.DeleteFunc(slices.Clone(e.Steps), func(s Step) bool { return p.Node(s.Action) == nil })
	return &kept
}

// Of returns the step of an action, or nil.
func (e *History) Of(action *plan.Node) *Step {
	return e.find(func(s Step) bool { return s.Action == action.Key })
}

// IsUnderWay reports whether an attempt has begun whose work has neither landed nor been refused. e may be nil.
func (e *History) IsUnderWay() bool {
	return e.find(func(s Step) bool { return s.Phase != Ready && s.Phase != Over }) != nil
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
	return e.find(func(s Step) bool { return s.Attempts > 0 || s.Reopened != 0 }) != nil
}
