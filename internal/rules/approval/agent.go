package approval

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
)

// DefaultMaxTime is how long a run with an agent may take, waits included, unless --max-time says otherwise.
const DefaultMaxTime = 8 * time.Hour

// AgentTerms say who does a plan's prose actions, and within what bounds.
type AgentTerms struct {
	Program headless.Program `json:"program"`
	// Fallbacks are the agents that follow it in --agent.
	Fallbacks []headless.Program `json:"fallbacks,omitempty"`
	// Replans is how often a run may add an agent's subtree to the plan.
	Replans int `json:"replans,omitempty"`
	// PlanCheck is --check, or "".
	PlanCheck string `json:"check,omitempty"`
	// Reviewer is the agent that --review names, or the zero Program.
	Reviewer headless.Program `json:"reviewer,omitzero"`
	// Network is --network.
	Network bool `json:"network,omitempty"`
	// Unconfined says that checks get no sandbox. Writable has the further paths that they and the agent may write.
	Unconfined bool     `json:"unconfined,omitempty"`
	Writable   []string `json:"writable,omitempty"`
	Caps
	// IsDefaultCost says that nobody gave --max-cost, so that a later default replaces this one.
	IsDefaultCost bool `json:"default_cost,omitempty"`
	// CapsStand says that `approve` set the caps, which then hold for a run that names none.
	CapsStand bool `json:"caps_stand,omitempty"`
}

// Caps bound a run. Zero means the default, which for cost is none.
type Caps struct {
	MaxTime time.Duration `json:"max_time,omitempty"`
	MaxCost float64       `json:"max_cost,omitempty"`
	// Jobs is how many agents may work at once.
	Jobs int `json:"jobs,omitempty"`
}

// runsTheSame reports whether two sets of terms start the same programs and check, within the same limits.
func (t AgentTerms) runsTheSame(other AgentTerms) bool {
	return slices.EqualFunc(t.Workers(), other.Workers(), headless.Program.RunsAs) && t.Reviewer.RunsAs(other.Reviewer) &&
		t.PlanCheck == other.PlanCheck && t.Replans == other.Replans &&
		t.Network == other.Network && t.Unconfined == other.Unconfined && slices.Equal(t.Writable, other.Writable)
}

// keyedMaxCost is the default cap, in dollars, where an agent has an API key.
const keyedMaxCost = 25.0

// WithDefaultCost caps the cost where no flag has, and an agent reports it. configured is max_cost: 0 for none, or nil.
func (t AgentTerms) WithDefaultCost(configured *float64) AgentTerms {
	for _, p := range t.Programs() {
		if t.MaxCost == 0 && p.ReportsCost() && (configured != nil || p.APIKey != "") {
			t.MaxCost = *cmp.Or(configured, new(keyedMaxCost))
			t.IsDefaultCost = true
		}
	}
	return t
}

// Gaps say where a machine's sandboxes fall short of some terms. Each error has a cause and a fix.
type Gaps struct {
	// Agents has, by name, why an agent's sandbox is not to be had, and Unconfined why that of the checks is not.
	Agents     map[string]error
	Unconfined error
	// Exposed has the paths that a sandbox should protect, but that lie in a writable folder.
	Exposed []string
}

// Workers returns the agents that may be handed a step, in the order in which they are asked.
func (t AgentTerms) Workers() []headless.Program {
	return append([]headless.Program{t.Program}, t.Fallbacks...)
}

// Programs returns the workers, and the reviewer if there is one.
func (t AgentTerms) Programs() []headless.Program {
	if t.Reviewer.Name == "" {
		return t.Workers()
	}
	return append(t.Workers(), t.Reviewer)
}

// Name returns the workers' names, as --agent takes them.
func (t AgentTerms) Name() string {
	var names []string
	for _, worker := range t.Workers() {
		names = append(names, worker.Name)
	}
	return strings.Join(names, ",")
}

// AgentRequest is what a command line says about handing prose to an agent. The zero value hands over nothing.
type AgentRequest struct {
	Name string
	// PlanCheck and Reviewer are nil where --check and --review were not given.
	PlanCheck, Reviewer *string
	// Network is nil where --network was not given.
	Network *bool
	// Replans is nil where --replans was not given.
	Replans *int
	Caps    Caps
	// CapsStand keeps the caps for later runs that name none.
	CapsStand bool
}

// Terms fills in what a request leaves out from the last terms, which may be nil. Their check, reviewer,
// --replans and --network stay, so that none is dropped by an oversight. So do the caps that `approve` set for
// the same agent.
// find gives the program that the config has under a name.
func (r AgentRequest) Terms(find func(name string) (headless.Program, error), last *AgentTerms) (AgentTerms, error) {
	last = cmp.Or(last, &AgentTerms{})
	terms := AgentTerms{PlanCheck: *cmp.Or(r.PlanCheck, &last.PlanCheck), Caps: r.Caps, CapsStand: r.CapsStand}
	terms.Network = *cmp.Or(r.Network, &last.Network)
	var err error
	terms.Replans = *cmp.Or(r.Replans, &last.Replans)
	terms.Program, terms.Fallbacks, err = findAll(find, r.Name)
	if reviewer := *cmp.Or(r.Reviewer, &last.Reviewer.Name); err == nil && reviewer != "" {
		terms.Reviewer, err = find(reviewer)
	}
	if err != nil {
		return terms, err
	}
	if last.CapsStand && last.Name() == terms.Name() && !r.CapsStand {
		terms.MaxTime = cmp.Or(terms.MaxTime, last.MaxTime)
		if !last.IsDefaultCost {
			terms.MaxCost = cmp.Or(terms.MaxCost, last.MaxCost)
		}
		terms.Jobs = cmp.Or(terms.Jobs, last.Jobs)
		terms.CapsStand = true
	}
	for _, p := range terms.Programs() {
		if terms.MaxCost > 0 && !p.ReportsCost() {
			return terms, fault.New(fault.Usage, "--max-cost needs an agent that reports money, and %s does not", p.Name).
				WithHint("bound it with --max-time, and with attempts and agent_timeout in the config")
		}
	}
	return terms, nil
}

// findAll gives the programs for names that are separated by commas.
func findAll(
	find func(name string) (headless.Program, error), names string,
) (first headless.Program, rest []headless.Program, err error) {
	var programs []headless.Program
	for name := range strings.SplitSeq(names, ",") {
		name = strings.TrimSpace(name)
		if name == "" || slices.ContainsFunc(programs, func(p headless.Program) bool { return p.Name == name }) {
			return first, nil, fault.New(fault.Usage, "--agent %s has a name that is empty or repeated", text.Quote(names, 80)).
				WithHint("name each agent once, as in --agent claude,codex")
		}
		program, err := find(name)
		if err != nil {
			return first, nil, err
		}
		programs = append(programs, program)
	}
	return programs[0], append(rest, programs[1:]...), nil
}

// WithAgent returns an approval that also lets an agent have the words of a plan whose commands a covers.
func (a Approval) WithAgent(terms AgentTerms, p *plan.Plan, prose []plan.Passage) Approval {
	seen := map[string]bool{}
	for _, item := range a.filter(Item.isForAgent) {
		seen[item.Text] = seen[item.Text] || !item.Unseen
	}
	items := a.WordsOf(p, prose).items()
	for i := range items {
		items[i].Unseen = items[i].Unseen && !seen[items[i].Text]
	}
	return a.WithAgentOf(&Approval{Agent: &terms, Items: items})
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
	return a.Agent.Name()
}

func isWord(item Item) bool { return item.Role == Word }

// CoversWords reports whether the words are still those that were approved for an agent.
func (a Approval) CoversWords(w Words) bool {
	approved := a.filter(isWord)
	now := Approval{Items: w.items()}.filter(isWord)
	return a.Agent != nil && sameItems(approved, now) &&
		slices.EqualFunc(approved, now, func(was, is Item) bool { return !was.Unseen || is.Unseen })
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
	isWithheld := func(piece Piece) bool {
		return piece.IsNote && !piece.IsIdle && piece.Node.State.Open() && !a.Has(piece)
	}
	return a.CoversWords(w) && a.Agent.runsTheSame(terms) && !slices.ContainsFunc(w.Pieces(), isWithheld)
}

// Has reports whether a person has seen a piece.
func (a Approval) Has(piece Piece) bool {
	sum := piece.Sum()
	return slices.ContainsFunc(a.Items,
		func(item Item) bool { return item.Text == sum && item.isForAgent() && !item.Unseen })
}

// NotesOf returns the approved notes of a handed-over action.
func (a Approval) NotesOf(n *plan.Node) string {
	_, notes := splitNotes(n)
	return joinLines(slices.DeleteFunc(notes, func(note string) bool { return !a.Has(Piece{Text: note}) })...)
}
