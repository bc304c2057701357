package run

import (
	"cmp"
	"slices"
	"time"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
)

// Pin is what a run was submitted with. Later changes to approvals and settings never widen it.
type Pin struct {
	PlanKey plan.Key `json:"plan_key"`
	// WorkDir is where its commands and its agent start.
	WorkDir string `json:"work_dir"`
	// Approval has an agent if the run does. It is trimmed once the run is over.
	Approval approval.Approval `json:"approval,omitzero"`
	// Inferable are the actions whose label only looks like a command.
	Inferable []plan.NodeKey `json:"inferable,omitempty"`
	// MaxAttempts, Jobs and AgentTimeout are the config's.
	Jobs         int           `json:"jobs,omitempty"`
	MaxAttempts  int           `json:"max_attempts,omitempty"`
	AgentTimeout time.Duration `json:"agent_timeout,omitempty"`
}

// Executed is the work that a run does not do again, whatever the file says later.
type Executed struct {
	// Actions are those that it has executed, or seen succeed or fail.
	Actions   []plan.NodeKey `json:"actions,omitempty"`
	Rollbacks []plan.NodeKey `json:"rollbacks,omitempty"`
}

// PinTo ties the run to the plan as it is now.
func (r *Record) PinTo(p *plan.Plan, pin Pin) {
	r.Pin = pin
	r.PlanKey = p.Key
	r.Title = p.Title
	r.Agent = pin.Approval.AgentName()
	r.Executed = Executed{Actions: executedIn(engine.Next(p).Plan)}
}

// executedIn returns the plan's actions that have succeeded or failed, and were not set aside.
func executedIn(p *plan.Plan) (executed []plan.NodeKey) {
	for n := range p.Actions {
		if (n.State == plan.Success || n.State == plan.Failed) && !engine.MayBeReopened(n) {
			executed = append(executed, n.Key)
		}
	}
	return executed
}

// Wake has an idle run look at its plan again. It may then repeat any rollback, and these actions.
func (r *Record) Wake(actions []*plan.Node) {
	r.WaitsAt = ""
	r.Executed.Rollbacks = nil
	r.Executed.Actions = slices.DeleteFunc(r.Executed.Actions, func(key plan.NodeKey) bool {
		return slices.ContainsFunc(actions, func(n *plan.Node) bool { return n != nil && n.Key == key })
	})
}

func (r *Record) hasAgent() bool { return r.Approval.Agent != nil }

// planCheck returns the run's --check, or "".
func (r *Record) planCheck() string {
	if !r.hasAgent() {
		return ""
	}
	return r.Approval.Agent.PlanCheck
}

// WithAgentSteps returns a valid plan as the run reads it: with an agent, its prose actions are handed over.
func (r *Record) WithAgentSteps(p *plan.Plan) *plan.Plan {
	if !r.hasAgent() {
		return p
	}
	return r.Approval.WithAgentSteps(p)
}

// Deadline returns when a run with an agent reaches its cap on time.
func (r *Record) Deadline() time.Time {
	return r.Began().Add(cmp.Or(r.Approval.Agent.MaxTime, approval.DefaultMaxTime))
}

// DoesAllOf reports whether the run does all that another of the same plan would, given that plan as it is now.
func (r *Record) DoesAllOf(other *Record, p *plan.Plan) bool {
	ours := r.Approval
	theirs := other.Approval
	return ours.CoversCommands(p) && ours.IncludesCommands(theirs) && ours.HasSameAgent(theirs) &&
		(ours.Agent == nil || ours.Agent.Caps == theirs.Agent.Caps)
}
