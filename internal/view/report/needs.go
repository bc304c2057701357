package report

import (
	"slices"

	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/rules/timeline"
	"planwatchd/internal/view"
)

// Need is one thing that a person should look at.
type Need struct {
	Kind Kind `json:"kind"`
	// Node and Label are "" for one that is about the whole plan.
	Node  string `json:"node,omitempty"`
	Label string `json:"label,omitempty"`
	Text  string `json:"text"`
	Hint  string `json:"hint,omitempty"`
}

// Kind is a kind of Need. The values are public.
type Kind string

// The kinds.
const (
	Question     Kind = "question"
	Failure      Kind = "failure"
	Stopped      Kind = "stopped"
	ChangedTests Kind = "changed_tests"
	Claim        Kind = "claim"
	HeldBack     Kind = "held_back"
	Deleted      Kind = "deleted"
	Conflict     Kind = "conflict"
	Uncommitted  Kind = "uncommitted"
	OwnEdits     Kind = "own_edits"
)

// HoldsUp reports whether the plan goes no further until a person has seen to it.
func (k Kind) HoldsUp() bool { return k == Question || k == Failure || k == Stopped }

// Title names the kind.
func (k Kind) Title() string {
	return map[Kind]string{
		Question: "Question", Failure: "Failed", Stopped: "Stopped", ChangedTests: "Changed tests", Claim: "Only claimed",
		HeldBack: "Held back", Deleted: "Deleted", Conflict: "Conflict", Uncommitted: "Not committed",
		OwnEdits: "Your edits",
	}[k]
}

func (r *Report) needsOf(in Input) []Need {
	needs := []Need{}
	for _, s := range r.Steps {
		needs = append(needs, r.needsOfStep(s, in.Plan.Address)...)
	}
	needs = mergeClaims(needs)
	if !slices.ContainsFunc(needs, func(n Need) bool { return n.Kind.HoldsUp() }) {
		needs = append(needs, r.obstacle(in)...)
	}
	if check := r.Summary.Check; check != nil && !check.Passed && r.Status == plan.StatusCompleted {
		needs = append(needs, Need{Kind: Claim, Text: "`--check` failed when it last ran: " + check.Failure})
	}
	if r.Run != nil && r.Run.Worktree != nil && len(r.Run.Worktree.Unsaved) > 0 {
		left := r.Run.Worktree
		needs = append(needs, Need{
			Kind: Uncommitted, Text: "No commit holds " + paths(left.Unsaved) + ".", Hint: "They are in " + code(left.Top) + ".",
		})
	}
	if r.Run != nil && r.Run.Worktree != nil && len(r.Run.Worktree.OwnEdits) > 0 {
		words := "The branch has a commit of your uncommitted edits to " + paths(r.Run.Worktree.OwnEdits) + "."
		needs = append(needs, Need{Kind: OwnEdits, Text: words, Hint: view.BeforeMerging})
	}
	order := []Kind{Question, Failure, Stopped, ChangedTests, Claim, HeldBack, Deleted, Conflict, Uncommitted, OwnEdits}
	slices.SortStableFunc(needs, func(a, b Need) int { return slices.Index(order, a.Kind) - slices.Index(order, b.Kind) })
	return needs
}

// mergeClaims makes one need of many claims that have one reason, as in a list that was ticked by hand.
func mergeClaims(needs []Need) []Need {
	const mostAlike = 3
	ids := map[string][]string{}
	for _, n := range needs {
		if n.Kind == Claim {
			ids[n.Text] = append(ids[n.Text], n.Node)
		}
	}
	merged := []Need{}
	for _, n := range needs {
		switch alike := ids[n.Text]; {
		case n.Kind != Claim || len(alike) <= mostAlike:
			merged = append(merged, n)
		case n.Node == alike[0]:
			words := text.Count(len(alike), "step") + ": " + view.PathList(alike) + ". For each: " + n.Text
			merged = append(merged, Need{Kind: Claim, Text: words})
		}
	}
	return merged
}

func (r *Report) needsOfStep(s Step, address hint.Address) (needs []Need) {
	if s.Type != plan.Action {
		return nil
	}
	add := func(kind Kind, words, advice string) {
		needs = append(needs, Need{kind, s.Node, s.Label, words, advice})
	}
	switch {
	case s.Outcome == Blocked:
		add(Question, s.Question, address.Sprintf("%s settles it.", hint.Answer.With(s.Node, "TEXT")))
	case s.stopsPlan && !r.isRunning() && !r.Archived && r.Status != plan.StatusAbandoned:
		add(Failure, sentence(s.Why), address.Sprintf("%s reopens it.", hint.Retry.With(s.Node)))
	case s.HasChangedTests():
		add(ChangedTests, s.Evidence, "")
	case s.Outcome == Claimed:
		add(Claim, s.Evidence, "")
	}
	if s.Outcome == Undone {
		return needs
	}
	for _, line := range view.HeldBack(s.Held) {
		add(HeldBack, "What it changed here did not land: "+line, "")
	}
	if len(s.Conflicts) > 0 {
		add(Conflict, "It was redone after a conflict with other edits to "+paths(s.Conflicts)+".",
			address.Sprintf("%s shows whether it kept them.", hint.Diff.With(s.Node)))
	}
	if len(s.Deleted) > 0 {
		add(Deleted, "It deleted "+paths(s.Deleted)+", which no commit had.",
			"The old content is under `before/` in "+code(s.Kept)+".")
	}
	return needs
}

// obstacle says what holds up a plan, where that is no step's question or failure.
func (r *Report) obstacle(in Input) []Need {
	switch latest := r.Run; {
	case r.isRunning() || r.Archived || r.Status == plan.StatusAbandoned || r.Status == plan.StatusCompleted:
	case in.Plan.AgentForFinalChecks != "" && (latest == nil || latest.State != run.Stopped || in.hasMovedOn()):
		advice := hint.New("%s checks them.", hint.Run).WithAgent(in.Plan.AgentForFinalChecks).For(in.Plan.Address)
		const words = "Every step is done, but the final files are not checked."
		return []Need{{Kind: Stopped, Text: words, Hint: advice.String()}}
	case latest != nil && latest.State == run.Waiting && latest.Agent == "" && in.HasSession: // for that session
	case latest != nil && (latest.State.NeedsSomeone() || latest.State == run.Failed) && !in.hasMovedOn():
		return []Need{{Kind: Stopped, Text: sentence(latest.Message), Hint: sentence(latest.Hint)}}
	case r.Status == plan.StatusFailed:
		advice := in.Plan.Address.Sprintf("%s reopens it.", hint.Retry)
		return []Need{{Kind: Failure, Text: "Nothing is left to try.", Hint: advice}}
	case in.IsStale && latest == nil:
		advice := in.Plan.Address.Sprintf("%s tells the next session where to go on.", hint.Recover)
		return []Need{{Kind: Stopped, Text: "It was left unfinished, and no one is working on it.", Hint: advice}}
	}
	return nil
}

// hasMovedOn reports whether someone has dealt with the plan since its latest run, which outdates that run's words.
func (in Input) hasMovedOn() bool {
	latest := in.Runs.Latest
	return !latest.Active() && slices.ContainsFunc(in.Timeline, func(e timeline.Entry) bool {
		return e.Who.Kind != timeline.Run && e.Who.Kind != timeline.Unattended && e.Time.After(latest.Updated)
	})
}

// stopsPlan reports whether an action's failure is why the plan goes no further. One that an alternative
// has made up for is not, unless its work is still there.
func stopsPlan(p *plan.Plan, n *plan.Node, outcome Outcome) bool {
	switch {
	case n.RollbackState == plan.RollbackFailed:
		return true
	case outcome != Failed && outcome != Undone || n.State == plan.Success:
		return false
	}
	for above := n; above != nil; above = above.Parent {
		if above.IsAlternative() && above.Parent.State != plan.Failed {
			return false
		}
	}
	return p.Status == plan.StatusFailed || !engine.IsDiscarded(n)
}
