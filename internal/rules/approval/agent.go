package approval

import (
	"cmp"
	"slices"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/plan"
)

// DefaultMaxTime is how long a run with an agent may take, waits included, unless --max-time says otherwise.
const DefaultMaxTime = 8 * time.Hour

// AgentTerms say who does a plan's prose actions, and within what bounds.
type AgentTerms struct {
	Program headless.Program `json:"program"`
	// PlanCheck is --check, or "".
	PlanCheck string `json:"check,omitempty"`
	Caps
	// CapsStand says that `approve` set the caps, which then hold for a run that names none.
	CapsStand bool `json:"caps_stand,omitempty"`
}

// Caps bound a run. Zero means the default, which for cost is none.
type Caps struct {
	MaxTime time.Duration `json:"max_time,omitempty"`
	MaxCost float64       `json:"max_cost,omitempty"`
}

// runsTheSame reports whether two sets of terms start the same program and the same check.
func (t AgentTerms) runsTheSame(other AgentTerms) bool {
	return t.Program.Preset == other.Program.Preset && slices.Equal(t.Program.Command, other.Program.Command) &&
		t.PlanCheck == other.PlanCheck
}

// AgentRequest is what a command line says about handing prose to an agent. The zero value hands over nothing.
type AgentRequest struct {
	Name string
	// PlanCheck is nil where --check was not given.
	PlanCheck *string
	Caps      Caps
	// CapsStand keeps the caps for later runs that name none.
	CapsStand bool
}

// Terms fills in what a request leaves out from the last terms, which may be nil. Their check
// stays, so that none is dropped by an oversight. So do the caps that `approve` set for the same agent.
func (r AgentRequest) Terms(program headless.Program, last *AgentTerms) (AgentTerms, error) {
	terms := AgentTerms{Program: program, Caps: r.Caps, CapsStand: r.CapsStand}
	if r.PlanCheck != nil {
		terms.PlanCheck = *r.PlanCheck
	} else if last != nil {
		terms.PlanCheck = last.PlanCheck
	}
	if last != nil && last.CapsStand && last.Program.Name == program.Name && !r.CapsStand {
		terms.MaxTime = cmp.Or(terms.MaxTime, last.MaxTime)
		terms.MaxCost = cmp.Or(terms.MaxCost, last.MaxCost)
		terms.CapsStand = true
	}
	if terms.MaxCost > 0 && !program.ReportsCost() {
		return terms, fault.New(fault.Usage, "--max-cost needs an agent that reports money, and %s does not", program.Name).
			WithHint("bound it with --max-time, and with attempts and agent_timeout in the config")
	}
	return terms, nil
}

// WithAgent returns an approval that also lets an agent have the words of a plan whose commands a covers.
func (a Approval) WithAgent(terms AgentTerms, p *plan.Plan, prose []plan.Passage) Approval {
	return a.WithAgentOf(&Approval{Agent: &terms, Items: a.WordsOf(p, prose).items()})
}

// WithAgentOf returns a's commands with the agent and the words of another approval. With nil it has no agent.
func (a Approval) WithAgentOf(other *Approval) Approval {
	a.Items = a.filter(func(item Item) bool { return !item.isForAgent() })
	a.Agent = nil
	if other != nil {
		a.Items = append(a.Items, other.filter(Item.isForAgent)...)
		a.Agent = other.Agent
	}
	return a
}

// AgentName returns the name of the approved agent, or "". a may be nil.
func (a *Approval) AgentName() string {
	if a == nil || a.Agent == nil {
		return ""
	}
	return a.Agent.Program.Name
}

func isWord(item Item) bool { return item.Role == Word }

// CoversWords reports whether the words are still those that were approved for an agent.
func (a Approval) CoversWords(w Words) bool {
	return a.Agent != nil && sameItems(a.filter(isWord), Approval{Items: w.items()}.filter(isWord))
}

// HasSameAgent reports whether two approvals give the same words to the same program, or both have no agent.
func (a Approval) HasSameAgent(other Approval) bool {
	if a.Agent == nil || other.Agent == nil {
		return a.Agent == other.Agent
	}
	return a.Agent.runsTheSame(*other.Agent) && sameItems(a.filter(isWord), other.filter(isWord))
}

// CoversAgent reports whether the words are approved on these terms, caps aside, with every note of an open action.
func (a Approval) CoversAgent(w Words, terms AgentTerms) bool {
	isWithheld := func(piece Piece) bool { return piece.IsNote && piece.Node.State.Open() && !a.Has(piece) }
	return a.CoversWords(w) && a.Agent.runsTheSame(terms) && !slices.ContainsFunc(w.Pieces(), isWithheld)
}

// Has reports whether a person has seen a piece.
func (a Approval) Has(piece Piece) bool {
	sum := piece.Sum()
	return slices.ContainsFunc(a.Items, func(item Item) bool { return item.Text == sum && item.isForAgent() })
}

// NotesOf returns the approved notes of a handed-over action.
func (a Approval) NotesOf(n *plan.Node) string {
	_, notes := splitNotes(n)
	return joinLines(slices.DeleteFunc(notes, func(note string) bool { return !a.Has(Piece{Text: note}) })...)
}
