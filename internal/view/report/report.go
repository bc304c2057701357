// Package report is the account of a plan's work: one model, which Markdown, JSON and the page all show.
// It sorts the actions as the summary at the end of a run does, and adds what stands behind each. It does no I/O.
package report

import (
	"cmp"
	"slices"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/evidence"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/rules/timeline"
	"planwatchd/internal/view"
	"planwatchd/internal/work/change"
)

// Report is what has become of a plan. Its JSON is public, and its texts are not safe for a terminal.
type Report struct {
	Root     string        `json:"root"`
	Path     string        `json:"path"`
	Key      plan.Key      `json:"-"`
	Title    string        `json:"title"`
	Archived bool          `json:"archived"`
	Status   plan.Status   `json:"status"`
	Stage    Stage         `json:"stage"`
	Progress plan.Progress `json:"progress"`
	Branch   string        `json:"branch,omitempty"`
	Updated  time.Time     `json:"updated"`
	// Needs is what a person should look at, the most urgent first.
	Needs []Need `json:"needs"`
	// Steps has every node, groups too, in the order of the file. A task of another tool's list is one of them.
	Steps   []Step      `json:"steps"`
	Changes change.Stat `json:"changes"`
	// Summary is as at the end of a run, but its time is the sum of the steps'.
	Summary *run.Summary `json:"summary"`
	// Run is the latest of Runs, or nil.
	Run  *view.Run `json:"run,omitempty"`
	Runs []int     `json:"runs,omitempty"`
	// Hint says how a plan goes on that nothing holds up, and that no one is working on.
	Hint     string   `json:"hint,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Stage sorts plans by what they need from a person. The values are public.
type Stage string

// The stages.
const (
	Stuck     Stage = "stuck"   // it goes no further until a person steps in
	Working   Stage = "working" // a run or a session is at it
	Finished  Stage = "finished"
	Idle      Stage = "idle"
	Abandoned Stage = "abandoned"
)

// Outcome is what has become of a node. The values are public.
type Outcome string

// The outcomes.
const (
	Verified   Outcome = "verified"
	Claimed    Outcome = "claimed"
	Undone     Outcome = "undone"
	Failed     Outcome = "failed"
	Rejected   Outcome = "rejected"
	Blocked    Outcome = "blocked" // by a question
	Running    Outcome = "running"
	Unfinished Outcome = "unfinished"
	Pending    Outcome = "pending"
	Skipped    Outcome = "skipped" // or an alternative that was not needed
)

// Step is one node, with what stands behind its outcome.
type Step struct {
	run.Tally
	Type    plan.Kind `json:"type"`
	Depth   int       `json:"depth"`
	Outcome Outcome   `json:"outcome"`
	// Boxes is how many of the steps that progress counts it stands for. Only a task has several.
	Boxes int `json:"boxes,omitempty"`
	// Evidence says in words what the checks showed.
	Evidence string        `json:"evidence,omitempty"`
	Proof    attempt.Proof `json:"proof,omitzero"`
	// Agent made its last attempt. Answers are what a person has told that agent.
	Agent   string   `json:"agent,omitempty"`
	Answers []Answer `json:"answers,omitempty"`
	// Note is what the agent said at the end, or what whoever marked it did.
	Note       string   `json:"note,omitempty"`
	Question   string   `json:"question,omitempty"`
	Rejections []string `json:"rejections,omitempty"`
	// IsInPlace says that an agent's work for it is in the project.
	IsInPlace bool        `json:"in_place,omitempty"`
	MayReject bool        `json:"may_reject,omitempty"`
	Changes   change.Stat `json:"changes,omitzero"`
	Millis    int64       `json:"duration_ms,omitempty"`
	// Verify and Body are as in the plan.
	Verify string `json:"verify,omitempty"`
	Body   string `json:"-"`

	stopsPlan bool
}

// HasBegun reports whether anyone has worked on the step.
func (s Step) HasBegun() bool { return s.Outcome != Pending && s.Outcome != Skipped }

// Answer is a question that has been settled.
type Answer struct {
	Question string `json:"question,omitempty"`
	Text     string `json:"text"`
}

// Input is what a report is made from.
type Input struct {
	// Plan is valid, and has its address and its branch.
	Plan       *plan.Plan
	Root, Path string
	Archived   bool
	Modified   time.Time
	Attempts   *attempt.History // or nil
	Evidence   evidence.Facts
	Timeline   []timeline.Entry
	// Stats has those of the actions, and under 0 that of the whole plan.
	Stats map[plan.NodeKey]change.Stat
	Work  map[plan.NodeKey]run.Work
	Runs  view.PlanRuns
	// HasSession says that a live session owns the plan, and IsStale that its owner has left it unfinished.
	HasSession, IsStale bool
}

// Build makes the report.
func Build(in Input) Report {
	p := engine.Next(in.Plan).Plan.Clone() // its groups have the states that follow from their children
	run.StandingEvidence(p, in.Attempts, in.Evidence).Show(p)
	if p.AgentForFinalChecks != "" {
		p.Status = plan.StatusInProgress
	}
	in.Plan = p
	r := Report{
		Root: in.Root, Path: in.Path, Key: in.Plan.Key, Title: p.Title, Archived: in.Archived, Status: p.Status,
		Progress: p.Progress(), Branch: in.Plan.Branch, Updated: in.Modified, Changes: in.Stats[0],
		Run: in.Runs.Latest, Runs: in.Runs.IDs, Summary: view.SummarizeRun(in.Plan, in.Attempts, in.Evidence, 0),
	}
	if r.Run != nil && r.Run.Updated.After(r.Updated) {
		r.Updated = r.Run.Updated
	}
	r.Steps = r.stepsOf(in)
	var spent headless.Spend
	for _, s := range r.Steps {
		r.Summary.Millis += s.Millis
		spent = spent.Plus(s.Spend)
	}
	if spent.USD > r.Summary.Spend.USD || spent.Tokens > r.Summary.Spend.Tokens { // `retry` has set the plan's back
		r.Summary.Spend = spent
	}
	r.Needs = r.needsOf(in)
	r.Stage = r.stageOf(in)
	if r.Stage == Idle {
		r.Hint = hint.New("%s goes on from here.", in.Runs.Again).For(in.Plan.Address).String()
	}
	return r
}

func (r *Report) isRunning() bool { return r.Run != nil && r.Run.State.InFlight() }

func (r *Report) stageOf(in Input) Stage {
	switch {
	case slices.ContainsFunc(r.Needs, func(n Need) bool { return n.Kind.HoldsUp() }):
		return Stuck
	case r.isRunning():
		return Working
	case r.Status == plan.StatusCompleted:
		return Finished
	case r.Status == plan.StatusAbandoned || r.Archived:
		return Abandoned
	case in.HasSession:
		return Working
	}
	return Idle
}

func (r *Report) stepsOf(in Input) []Step {
	s := r.Summary
	// A task that took several sessions is in several lists. The later list has the lesser outcome.
	outcomes := []Outcome{Verified, Claimed, Undone, Failed, Unfinished}
	tallied := map[string]Step{}
	for i, list := range [][]run.Tally{s.Verified, s.Claimed, s.Undone, s.Failed, s.Unfinished} {
		for _, tally := range list {
			tallied[tally.Node] = Step{Tally: tally, Outcome: outcomes[i]}
		}
	}
	attempts := map[plan.NodeKey]attempt.Step{}
	history := in.Attempts.CopyFor(in.Plan)
	for _, step := range history.Steps {
		attempts[step.Action] = step
	}
	answers := map[plan.NodeKey][]Answer{}
	for _, reply := range history.Replies {
		answers[reply.Action] = append(answers[reply.Action], Answer{reply.Question, reply.Answer})
	}
	took := durations(in.Timeline)
	steps := make([]Step, 0, len(in.Plan.Nodes))
	for _, n := range rowsOf(in.Plan, attempts) {
		step := tallied[n.ID]
		if step.Outcome == "" || n.State == plan.Pending && step.Outcome != Undone {
			step = Step{Outcome: outcomeOf(n)}
		}
		step.Node = n.ID
		step.Label = n.Text
		step.Type = n.Kind
		step.Depth = n.Depth
		if n.Kind == plan.Action {
			step.Boxes = len(in.Plan.Named(n, n.ID))
			step.Changes = in.Stats[n.Key]
			step.IsInPlace = in.Work[n.Key].Landed
			step.Answers = answers[n.Key]
			step.Millis = cmp.Or(took[n.ID], took[in.Plan.Nodes[n.Index].ID])
			step.stopsPlan = stopsPlan(in.Plan, n, step.Outcome)
			r.addWork(&step, n, attempts[n.Key])
		}
		steps = append(steps, step)
	}
	return steps
}

// rowsOf returns the nodes that a report shows. A task is one row, under its own name: the step that it has come to or,
// once it is finished, the one that led its last session.
func rowsOf(p *plan.Plan, attempts map[plan.NodeKey]attempt.Step) (rows []*plan.Node) {
	seen := map[*plan.Task]bool{}
	for _, n := range p.Nodes {
		switch {
		case n.Kind != plan.Action && p.Format.Shape == plan.List, seen[n.Task]:
		case n.Task == nil:
			rows = append(rows, n)
		default:
			seen[n.Task] = true
			row := *p.Lead(n.Task)
			for _, step := range p.StepsOf(n.Task) {
				if row.State.Finished() && step.State == plan.Success && attempts[step.Key].Attempts > 0 {
					row = *step
				}
			}
			row.ID = n.Task.ID
			row.Text = n.Task.Text
			rows = append(rows, &row)
		}
	}
	return rows
}

// outcomeOf is for the nodes that a summary leaves out: groups, and actions that have not begun.
func outcomeOf(n *plan.Node) Outcome {
	switch {
	case n.State == plan.Success && n.Evidence == plan.Verified:
		return Verified
	case n.State == plan.Success:
		return Claimed
	case n.State == plan.Failed && n.IsAlternative():
		return Undone
	case n.State == plan.Failed:
		return Failed
	case n.State == plan.InProgress:
		return Unfinished
	case n.State == plan.Pending && !engine.IsDiscarded(n):
		return Pending
	}
	return Skipped
}

// addWork adds what an action's attempts have left. work is the zero one if it has had none.
func (r *Report) addWork(s *Step, n *plan.Node, work attempt.Step) {
	s.Verify = n.Verify.Text
	s.Body = n.Body
	s.MayReject = engine.MayReject(n)
	s.Rejections = work.Rejections
	s.Spend = work.Spend
	s.Agent = work.Agent
	if n.Reason.Label.IsNote() || n.State == plan.Skipped {
		s.Note = n.Reason.Text
	}
	isOutdated := work.Phase == attempt.Over && work.Submission == 0 && !work.Failed // someone else gave the outcome
	if !isOutdated {
		s.Proof = work.ProofSoFar()
		s.Note = cmp.Or(work.Closing, s.Note)
	}
	if n.State == plan.Blocked && n.Reason.Label == plan.LabelBlocked {
		s.Question = n.Reason.Text
	} else if n.State.Open() {
		s.Question = work.Question
	}
	switch {
	case s.Question != "" && !r.Status.Over() && !r.Archived:
		s.Outcome = Blocked
		s.Why = ""
	case s.Outcome == Skipped && n.State == plan.Pruned && len(s.Changes.Files) > 0 && !s.IsInPlace:
		s.Outcome = Undone
		s.Why = "another alternative was chosen"
	case !n.State.Open():
	case r.isRunning() && n.State == plan.InProgress:
		s.Outcome = Running
	case work.IsRejected:
		s.Outcome = Rejected
		s.Why = work.Rejections[len(work.Rejections)-1]
	}
	s.Evidence = s.evidence()
}

// durations adds up the time that has gone into each action, by its id.
func durations(entries []timeline.Entry) map[string]int64 {
	took := map[string]int64{}
	began := map[string]time.Time{}
	for _, e := range entries {
		since, isUnderWay := began[e.Node]
		switch e.What {
		case timeline.Started:
			began[e.Node] = e.Time
		case timeline.Waiting, timeline.Reopened: // the wait for a person is no work
			delete(began, e.Node)
		case timeline.Done, timeline.Failed, timeline.Blocked:
			delete(began, e.Node)
			if isUnderWay && e.Attempts > 0 {
				e.Millis = max(e.Millis, e.Time.Sub(since).Milliseconds())
			}
			took[e.Node] += e.Millis
		default:
		}
	}
	return took
}

// Actions returns the actions that have one of some outcomes.
func (r Report) Actions(outcomes ...Outcome) (steps []Step) {
	for _, s := range r.Steps {
		if s.Type == plan.Action && slices.Contains(outcomes, s.Outcome) {
			steps = append(steps, s)
		}
	}
	return steps
}

// Find returns the node with an id, or nil.
func (r Report) Find(id string) *Step {
	if i := slices.IndexFunc(r.Steps, func(s Step) bool { return s.Node == id }); i >= 0 {
		return &r.Steps[i]
	}
	return nil
}
