package attempt

// This file is the harness: it builds the package's inputs and prints its outputs.
// When a type is renamed or reshaped, change this file and leave the tables alone.

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/landing"
	"planwatchd/internal/rules/proof"
)

// fixture is a plan in memory, with its approval and the effort on it.
type fixture struct {
	t                  *testing.T
	src                string
	outline            plan.Outline
	words              approval.Words
	terms              approval.AgentTerms
	commands, approved approval.Approval
	effort             *History
}

// approve parses the sample plan, and approves its commands and its words.
func approve(t *testing.T, guard string) *fixture {
	t.Helper()
	f := &fixture{t: t, terms: approval.AgentTerms{Program: headless.Program{Name: "mine", Command: []string{"mine"}}, PlanCheck: guard}}
	f.parse(sample)
	f.approved = f.withAgent()
	return f
}

func (f *fixture) parse(src string) {
	f.t.Helper()
	doc := format.ParseFile("plan.md", []byte(src))
	if !doc.Plan.Valid() {
		f.t.Fatalf("%+v\n%s", doc.Plan.Diagnostics, src)
	}
	f.outline = doc.Plan.Follow(f.outline)
	f.commands = approval.Standing(doc.Plan)
	f.src = src
	f.words = f.commands.WordsOf(doc.Plan, doc.Prose())
	f.effort = f.effort.CopyFor(f.words.Plan)
}

// do applies events that are separated by semicolons. Those about an action name its id first.
func (f *fixture) do(events string) *fixture {
	f.t.Helper()
	for event := range strings.SplitSeq(events, ";") {
		verb, arg, _ := strings.Cut(strings.TrimSpace(event), " ")
		id, detail, _ := strings.Cut(arg, " ")
		p := f.words.Plan
		switch verb {
		case "":
		case "edit":
			old, replacement, _ := strings.Cut(arg, " => ")
			if !strings.Contains(f.src, old) {
				f.t.Fatalf("no %q in\n%s", old, f.src)
			}
			f.parse(strings.Replace(f.src, old, replacement, 1))
		case "use-guard":
			f.terms.PlanCheck = arg
		case "use-command":
			f.terms.Program.Command = strings.Fields(arg)
		case "use-caps":
			f.terms.Caps = approval.Caps{MaxTime: time.Hour, MaxCost: 5}
		case "guard-fails":
			f.effort.PlanCheck = proof.Result{Ran: true, Failure: "exit 1", Output: arg}
		case "passed-before":
			f.step(id).Before = proof.Result{Ran: true}
		case "attempt":
			f.step(id).StartAttempt("mine")
		case "setback":
			f.step(id).NoteShortfall(detail, "printed "+detail)
		case "failed", "undone":
			step := f.step(id)
			step.Failed = true
			step.Undone = verb == "undone"
			step.Why = detail
			step.Close(1)
		case "person-marks-done":
			changes, _, err := engine.Apply(p, engine.Mark{ID: id, Outcome: engine.Done})
			if err != nil {
				f.t.Fatal(err)
			}
			f.effort = f.effort.Marked(p, changes)
			f.words.Plan = p.With(changes)
		case "closed":
			f.step(id).Closing = detail
			f.step(id).Files = []string{"parser.go"}
		case "answer":
			f.step(id).Question = "Which one?"
			f.effort = f.effort.Answering(p, p.Find(id), detail)
		case "held":
			f.step(id).NoteHeld([]landing.Held{{Path: detail}})
		case "replanned":
			f.effort = f.effort.Replanning(p, p.Find(id), headless.Spend{})
		case "retry":
			f.effort = f.effort.Retrying(p)
		default:
			f.endTurn(verb, arg)
		}
	}
	return f
}

// endTurn ends the attempt under way. Every turn costs a dollar.
func (f *fixture) endTurn(how, answer string) {
	f.t.Helper()
	ending, known := map[string]headless.Ending{
		"says": headless.Answered, "timeout": headless.TimedOut, "limit": headless.Limited,
		"trouble": headless.Trouble, "over-budget": headless.OverBudget, "cut-off": headless.CutOff,
	}[how]
	if !known {
		f.t.Fatalf("unknown event %q", how)
	}
	var action plan.NodeKey
	if step := f.effort.find(func(s Step) bool { return s.Phase == Working }); step != nil {
		action = step.Action
	}
	f.effort = f.effort.After(action, headless.Turn{Ending: ending, Answer: answer, Spend: headless.Spend{USD: 1}})
}

func (f *fixture) step(id string) *Step {
	action := f.words.Plan.Find(id)
	if step := f.effort.Of(action); step != nil {
		return step
	}
	return f.effort.Begin(action)
}

func (f *fixture) withAgent() approval.Approval {
	return f.commands.WithAgent(f.terms, f.words.Plan, f.words.Prose)
}

func (f *fixture) prompt() string {
	return FirstPrompt(f.withAgent(), f.words, f.effort, Place{Path: "specs/a/tasks.md", Beside: []string{"specs/a/design.md"}}, 3)
}

// promptWithApprovedNotes is the first action's prompt in a run that is pinned to the fixture's approval.
func (f *fixture) promptWithApprovedNotes() string {
	action := f.words.Plan.Find("1.1")
	return PromptInput{Approval: f.approved, Words: f.words, History: f.effort, Action: action, Step: Step{Note: f.approved.NotesOf(action)}}.Prompt()
}

func (f *fixture) promptInput(id string) PromptInput {
	return PromptInput{Approval: f.withAgent(), Words: f.words, History: f.effort, Action: f.words.Plan.Find(id), Step: *f.step(id)}
}

func (f *fixture) hasBegun() bool { return f.effort.HasBegun() }

// printApproval says how much of the words and terms, as they are now, the approval covers.
func (f *fixture) printApproval() string {
	switch {
	case f.approved.CoversAgent(f.words, f.terms):
		return "covered"
	case f.approved.HasSameAgent(f.withAgent()):
		return "note withheld"
	}
	return "void"
}

func (f *fixture) printEffort() string {
	parts := []string{fmt.Sprint("$", f.effort.Spend.USD)}
	for _, s := range f.effort.Steps {
		part := fmt.Sprintf("%s %s used=%d $%v", f.words.Plan.Node(s.Action).ID, s.Phase, s.Attempts, s.Spend.USD)
		if s.Answer.Outcome != NoOutcome {
			part += " claim=" + string(s.Answer.Outcome)
		}
		if s.Answer.TimedOut {
			part += " timed-out"
		}
		if s.Before.Passed() {
			part += " passed-before"
		}
		if s.Submission != 0 {
			part += " no-repeat"
		}
		parts = append(parts, strings.Join(append([]string{part}, s.Shortfalls...), " "))
	}
	return strings.Join(parts, " | ")
}

// printVerdict judges an attempt. check and guard are two letters, for before and after: p passes, f fails, - not run,
// 0 runs no test, m lacks its program.
func printVerdict(said, check, guard, also string) string {
	checks := map[byte]proof.Result{'-': {}, 'p': {Ran: true}, 'f': {Ran: true, Failure: "exit 1", Output: "log"},
		'0': {Ran: true, NoTests: true}, 'm': {Ran: true, Failure: "exit 127", Missing: "jest"}}
	a := Findings{
		Answer: ReadAnswer(said), PlanBefore: checks[guard[0]],
		Findings:      proof.Findings{Before: checks[check[0]], Own: checks[check[1]], Plan: checks[guard[1]]},
		IsLastAttempt: strings.Contains(also, "last attempt"), IsLastAction: strings.Contains(also, "last action"),
	}
	a.Answer.TimedOut = strings.Contains(also, "timed out")
	a.HasAlternative = strings.Contains(also, "alternative")
	if strings.Contains(also, "refused") {
		a.Own.Refused = "/home/x"
	}
	if strings.Contains(also, "denied") {
		a.Answer.Denied = []string{"Bash"}
	}
	failure := proof.Outcome{Check: proof.Check{Step: "1.1"}, Result: checks['f']}
	for word, found := range map[string]**proof.Reliance{"rewrote": &a.NeedsRewrite, "either": &a.NeedsEither, "earlier": &a.NeedsEarlier} {
		if strings.Contains(also, word) {
			*found = &proof.Reliance{Files: []string{"F"}, Failures: []proof.Outcome{failure}}
		}
	}
	if strings.Contains(also, "breaks") {
		a.Broken = &failure
	}
	if _, result, found := strings.Cut(also, "old work "); found {
		a.OnOldWork = checks[result[0]]
	}
	a.ChangedNothing = strings.Contains(also, "no change")
	a.OnlyCheckFiles = strings.Contains(also, "only tests")
	if strings.Contains(also, "conflict") {
		a.Conflicts = []string{"a.go"}
	}
	a.IsLost = strings.Contains(also, "lost")
	a.HasHeld = strings.Contains(also, "held")
	a.WasTold = strings.Contains(also, "told")
	v := Judge(a)
	line := map[Ruling]string{
		Verified: "verified", Claimed: "claimed", Again: "again", Fails: "fails", NeedsPerson: "waits", WasDenied: "denied",
		CheckRefused: "refused",
		WasHeldBack:  "held", Conflicts: "conflicts", Weakened: "weakened", BreaksEarlier: "stops", CannotCheck: "trouble",
	}[v.Ruling]
	return strings.Join(strings.Fields(line+" "+v.Why+" "+strings.ToUpper(v.Output)), " ")
}

// printCaps gives the caps for a run of an agent, after `approve` set 1h and $5 for claude.
func printCaps(agent string, maxTime time.Duration, maxCost float64) string {
	programs := map[string]headless.Program{
		"claude": {Name: "claude", Preset: "claude"}, "codex": {Name: "codex", Preset: "codex"},
		"gemini": {Name: "gemini", Preset: "gemini"}, "mine": {Name: "mine"},
	}
	last := &approval.AgentTerms{Program: programs["claude"], Caps: approval.Caps{MaxTime: time.Hour, MaxCost: 5}, CapsStand: true}
	terms, err := approval.AgentRequest{Name: agent, Caps: approval.Caps{MaxTime: maxTime, MaxCost: maxCost}}.Terms(always(programs[agent]), last)
	if err != nil {
		return "refused"
	}
	return fmt.Sprintf("%v $%v stand=%v", terms.MaxTime, terms.MaxCost, terms.CapsStand)
}

func draftPrompt(title, previous string, errors ...string) string {
	return DraftRequest{Title: title, Previous: previous, Errors: errors}.Prompt()
}

// printTerms gives the guard and the cap on time for a command, after last (if any) set "make test" and 1h.
func printTerms(last, command string) string {
	program := headless.Program{Name: "mine"}
	var approved *approval.AgentTerms
	if last != "" {
		approved = &approval.AgentTerms{Program: program, PlanCheck: "make test", Caps: approval.Caps{MaxTime: time.Hour}, CapsStand: last == "approve"}
	}
	request := map[string]approval.AgentRequest{
		"approve":                    {CapsStand: true},
		"run --check= --max-time=1m": {PlanCheck: new(""), Caps: approval.Caps{MaxTime: time.Minute}},
	}[command]
	request.Name = program.Name
	terms, err := request.Terms(always(program), approved)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%q %v", terms.PlanCheck, terms.MaxTime)
}

func always(program headless.Program) func(string) (headless.Program, error) {
	return func(string) (headless.Program, error) { return program, nil }
}
