package run_test

// This file is the harness: it builds the package's inputs and prints its outputs.
// When a type is renamed or reshaped, change this file and leave the transcripts alone.

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/evidence"
	"planwatchd/internal/rules/landing"
	"planwatchd/internal/rules/proof"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// world plays the part of package runs and the executors, with a plan in memory and no processes.
type world struct {
	t            *testing.T
	doc          *format.Document
	outline      plan.Outline
	record       *run.Record
	memory       *run.Progress
	situation    run.Input
	directive    run.Directive
	unrecorded   []run.Unrecorded
	failedVerify plan.NodeKey
	now          time.Time
	incidents    []run.Event
	// effort is the stored one, and priorEffort is what was stored before the last decision.
	effort, priorEffort *attempt.History
	// work is the work log. Directives of the hidden kinds just succeed.
	work   map[plan.NodeKey]run.Work
	hidden map[run.Kind]bool
	// launched has the latest turn in a lane of each action, by its id.
	launched map[string]run.Directive
}

func start(t *testing.T, src string) *world {
	t.Helper()
	w := &world{t: t, now: epoch, work: map[plan.NodeKey]run.Work{}}
	w.launched = map[string]run.Directive{}
	w.hidden = map[run.Kind]bool{run.EnterCopy: true, run.Trial: true, run.FinalChecks: true}
	w.parse(src)
	return w.runAgain()
}

func tree(t *testing.T, body string) *world {
	return start(t, "Status: in_progress\n- AND: all\n"+body)
}

func steps(t *testing.T, body string) *world {
	return start(t, "---\nplan-id: P\ncreated: x\nstatus: in-progress\ncheckpoint: none\ntotal-steps: 1\n---\n"+body)
}

func (w *world) parse(src string) {
	w.t.Helper()
	w.doc = format.ParseFile("plan.md", []byte(src))
	if !w.doc.Plan.Valid() {
		w.t.Fatalf("%+v\n%s", w.doc.Plan.Diagnostics, src)
	}
	w.outline = w.doc.Plan.Follow(w.outline)
}

// runAgain begins a new run, with the plan approved as it is.
func (w *world) runAgain() *world {
	w.record = &run.Record{}
	w.record.PinTo(w.doc.Plan, run.Pin{Approval: approval.Propose(w.doc.Plan, func(string) bool { return false }).Approve(false)})
	w.situation = run.Input{Evidence: evidence.Facts{}.Trust(w.doc.Plan)}
	return w.wake()
}

// wake gives the run a new process.
func (w *world) wake() *world {
	w.memory = run.NewProgress(w.record)
	return w
}

func (w *world) edit(old, replacement string) *world {
	w.t.Helper()
	w.has(old)
	stored := w.situation.Evidence.Lines(w.doc.Plan)
	w.outline = w.outline.WithProgressOf(w.doc.Plan)
	w.parse(strings.Replace(string(w.doc.Data), old, replacement, 1))
	w.situation.Evidence = evidence.Read(stored, w.doc.Plan)
	return w
}

func (w *world) has(text string) *world {
	w.t.Helper()
	if !strings.Contains(string(w.doc.Data), text) {
		w.t.Fatalf("no %q in\n%s", text, w.doc.Data)
	}
	return w
}

func (w *world) decide() {
	w.t.Helper()
	if directive, found := w.memory.Immediate(); found {
		w.directive = directive
		w.incidents = nil
		return
	}
	w.situation.Plan = w.doc.Plan
	w.situation.Approved = w.record.Approval.Covers(w.doc.Plan, w.doc.Prose())
	w.situation.FailedVerify = w.failedVerify
	w.situation.Now = w.now
	w.situation.Prose = w.doc.Prose()
	w.situation.Attempts = w.effort
	w.situation.Work = w.work
	input := printed(w.situation.Attempts, w.situation.Evidence, w.situation.Plan.Outline(), w.record)
	d := run.Decide(w.memory, w.situation)
	if after := printed(w.situation.Attempts, w.situation.Evidence, w.situation.Plan.Outline(), w.record); after != input {
		w.t.Fatalf("Decide has changed its input from\n%s\nto\n%s", input, after)
	}
	w.memory.NoteDecision(d)
	w.priorEffort = w.effort
	w.effort = d.Attempts
	w.incidents = d.Events
	doc, err := w.doc.Rewrite(d.Changes, plan.Stages{Spelling: true, Consequences: true})
	if err != nil {
		w.t.Fatal(err)
	}
	w.doc, w.directive, w.unrecorded = doc, d.Directive, d.Unrecorded
	w.situation.Evidence = w.situation.Evidence.With(evidence.After(d.Changes, d.Evidence))
	if d.Directive.Kind == run.Attempt {
		w.changeWork(func(work *run.Work) {
			*work = run.Work{Attempted: true, Unlanded: true, Landed: work.Landed, Uncommitted: work.Uncommitted}
		})
	}
	if d.FailedVerify != 0 {
		w.failedVerify = d.FailedVerify
	}
}

// does expects the next directive, and reports its result.
func (w *world) does(kind run.Kind, id string, status run.Status) *world {
	w.t.Helper()
	return w.doesWith(kind, id, run.Result{Status: status, Failure: map[run.Status]string{bad: "boom"}[status]})
}

func (w *world) doesWith(kind run.Kind, id string, result run.Result) *world {
	w.t.Helper()
	w.decide()
	if d := w.directive; d.Kind != kind || d.Node.ID != id {
		w.t.Fatalf("got kind %d for %+v (%q), want %d for %s in\n%s", d.Kind, d.Node, fmt.Sprint(d.Ending.Cause), kind, id, w.doc.Data)
	}
	result.Directive = w.directive
	w.memory.Record(result)
	return w
}

func (w *world) ends(cause run.Cause) *world {
	w.t.Helper()
	w.decide()
	ending := w.directive.Ending
	if w.directive.Kind != run.End || ending.Cause != cause || view.Transition(ending).Message == "" {
		w.t.Fatalf("got kind %d, cause %d (%q), want cause %d in\n%s", w.directive.Kind, ending.Cause, ending.Detail, cause, w.doc.Data)
	}
	w.record.Executed = ending.Executed
	return w
}

func printed(values ...any) string {
	data, _ := json.Marshal(values)
	return string(data)
}

// acts is does for an action in an alternative, which has a snapshot first.
func (w *world) acts(id string, status run.Status) *world {
	w.t.Helper()
	return w.does(run.Snapshot, id, ok).does(run.Act, id, status)
}

func (w *world) cancel() { w.situation.Cancelled = true }

func (w *world) noteOnlyRestoreLeft() {
	w.situation.Rollbacks = map[plan.NodeKey]run.RollbackProgress{}
	for n := range w.doc.Plan.Actions {
		w.situation.Rollbacks[n.Key] = run.OnlyRestoreLeft
	}
}

func (w *world) knows(id string, want evidence.Kind) {
	w.t.Helper()
	if got := w.situation.Evidence[w.doc.Plan.Find(id).Index]; got != want {
		w.t.Errorf("the evidence of %s is %q, want %q", id, got, want)
	}
}

func (w *world) hasTurn(approved bool) bool {
	return w.record.HasTurn(run.Input{Plan: w.doc.Plan, Approved: approved})
}

func recordWithMaxTime(maxTime time.Duration) *run.Record {
	r := &run.Record{}
	r.Approval.Agent = &approval.AgentTerms{Caps: approval.Caps{MaxTime: maxTime}}
	return r
}

// play runs a transcript, in which each line is one of these:
//
//	EVENT; EVENT -> OUTPUT | OUTPUT    the events happen, the run decides once, and this is all that it does
//	prompt has TEXT, prompt lacks TEXT    about the last directive's prompt
//	plan has TEXT                      about the plan's file
//
// See apply and report for the events. The outputs are the incidents, the marks, and then the directive or ending.
func (w *world) play(transcript string) {
	w.t.Helper()
	var played strings.Builder
	for line := range strings.Lines(transcript) {
		line = strings.TrimSpace(line)
		fmt.Fprintln(&played, line)
		if events, want, found := strings.Cut(line, " -> "); found {
			if got := w.step(events); got != want {
				w.t.Fatalf("%s\n got: %s\nwant: %s", &played, got, want)
			}
		} else if text, found := strings.CutPrefix(line, "plan has "); found {
			w.has(text)
		} else if line != "" && !w.promptMatches(line) {
			w.t.Fatalf("%s\nthe prompt is:\n%s", &played, w.prompt())
		}
	}
}

func (w *world) prompt() string {
	switch w.directive.Kind {
	case run.Attempt:
		return w.directive.Prompt.Prompt()
	case run.Review:
		return w.directive.Prompt.ReviewPrompt("+the patch", nil)
	case run.Replan:
		return w.directive.Prompt.ReplanPrompt(false, attempt.Redraft{})
	default:
		return ""
	}
}

func (w *world) promptMatches(line string) bool {
	prompt := w.prompt()
	if text, found := strings.CutPrefix(line, "prompt lacks "); found {
		return prompt != "" && !strings.Contains(prompt, text)
	}
	text, found := strings.CutPrefix(line, "prompt has ")
	return found && strings.Contains(prompt, text)
}

func (w *world) step(events string) string {
	w.t.Helper()
	var result *run.Result
	for event := range strings.SplitSeq(events, ";") {
		verb, arg, _ := strings.Cut(strings.TrimSpace(event), " ")
		if verb == "lane" { // the turn of this action ends, as the events after it say
			result = &run.Result{Directive: w.launched[arg]}
		} else if !w.apply(verb, arg) {
			result = cmp.Or(result, &run.Result{Directive: w.directive})
			w.report(result, verb, arg)
		}
	}
	if result != nil {
		w.remember(*result)
	}
	before := w.doc.Plan
	w.decide()
	for w.hidden[w.directive.Kind] {
		incidents := w.incidents
		w.memory.Record(run.Result{Directive: w.directive, Findings: proof.Findings{Plan: proof.Result{Ran: w.directive.Checks.Plan.Command != ""}}})
		w.decide()
		w.incidents = append(incidents, w.incidents...)
	}
	if w.directive.Ending.Cause.State() == run.Waiting && w.directive.Kind == run.End {
		w.record.Executed = w.directive.Ending.Executed
	}
	return strings.Join(append(w.printChanges(before), w.printDirective()), " | ")
}

func (w *world) remember(result run.Result) {
	w.t.Helper()
	if found := result.Findings; found.Own.Ran != (result.Checks.Own.Command != "") || found.Plan.Ran != (result.Checks.Plan.Command != "") {
		if (result.Kind == run.Baseline || result.Kind == run.Judge) && result.Status == run.Succeeded {
			w.t.Fatalf("the results are not those of the checks in %q", w.printDirective())
		}
	}
	if result.Status == run.Launched {
		w.launched[result.Node.ID] = result.Directive
		w.memory.Record(result)
		return
	}
	result.Findings.Before = result.Before
	result.Ended = w.now
	if result.Kind == run.Attempt || result.Kind == run.Review || result.Kind == run.Replan {
		w.effort = w.effort.After(result.Node.Key, result.Turn)
	}
	if result.Status == run.Succeeded {
		w.logWork(result.Directive)
	}
	w.memory.Record(result)
}

// logWork notes what a directive has done, as the work log would.
func (w *world) logWork(d run.Directive) {
	work := w.work[d.Node.Key]
	switch d.Kind {
	case run.Land:
		work = run.Work{Landed: true, Uncommitted: true}
	case run.TakeOut:
		if work.Landed {
			work = run.Work{TakenOut: true, Uncommitted: true}
		}
	case run.Baseline:
		work.Unlanded = work.Unlanded && !d.IsNew
	case run.Act:
		work.Uncommitted = true
	case run.Commit:
		work.Uncommitted = false
	default:
	}
	w.work[d.Node.Key] = work
}

// changeWork changes what the work log has on the last directive's action.
func (w *world) changeWork(change func(*run.Work)) {
	work := w.work[w.directive.Node.Key]
	change(&work)
	w.work[w.directive.Node.Key] = work
}

// apply carries out an event that is not part of a directive's result, and reports whether it was one.
func (w *world) apply(verb, arg string) bool {
	w.t.Helper()
	switch verb {
	case "run": // a new run with an agent, of the plan approved as it is
		w.submit(arg)
	case "run-without-agent":
		w.runAgain()
	case "restart": // the same run in a new process
		w.wake()
	case "lose-last-state-write":
		w.effort = w.priorEffort
	case "show":
		delete(w.hidden, map[string]run.Kind{"enter": run.EnterCopy, "trial": run.Trial, "final": run.FinalChecks}[arg])
	case "copy-lost":
		w.changeWork(func(work *run.Work) { work.IsLost = true })
	case "held":
		w.changeWork(func(work *run.Work) { work.Held = []landing.Held{{Path: arg}} })
	case "answer":
		id, words, _ := strings.Cut(arg, " ")
		w.effort = w.effort.Answering(w.doc.Plan, w.doc.Plan.Find(id), words)
	case "grafts":
		grafted, problems := w.doc.Graft(w.doc.Plan.Node(w.directive.Node.Key), arg)
		if len(problems) > 0 {
			w.t.Fatal(problems)
		}
		w.edit(string(w.doc.Data), string(grafted.Data))
		w.record.Approval = w.record.Approval.Extended(w.doc.Plan, w.doc.Prose())
	case "cancel":
		w.cancel()
	case "after":
		w.now = w.now.Add(parsed(w, time.ParseDuration, arg))
	case "edit":
		old, replacement, _ := strings.Cut(strings.NewReplacer("'", "`", `\n`, "\n").Replace(arg), " =>")
		w.edit(old, strings.TrimPrefix(replacement, " "))
	case "retry":
		doc, err := w.doc.Rewrite(engine.Retry(w.doc.Plan).Changes, plan.Stages{Spelling: true, Consequences: true})
		if err != nil {
			w.t.Fatal(err)
		}
		w.doc = doc
		w.effort = w.effort.Retrying(doc.Plan)
	default:
		return false
	}
	return true
}

func (w *world) submit(options string) {
	w.t.Helper()
	terms := approval.AgentTerms{Program: headless.Program{Name: "mine"}}
	attempts := 3
	branch := ""
	jobs := 3
	for option := range strings.FieldsSeq(options) {
		switch name, value, _ := strings.Cut(option, "="); name {
		case "attempts":
			attempts = parsed(w, strconv.Atoi, value)
		case "fallback":
			terms.Fallbacks = []headless.Program{{Name: value}}
		case "replans":
			terms.Replans = parsed(w, strconv.Atoi, value)
		case "jobs":
			jobs = parsed(w, strconv.Atoi, value)
		case "review":
			terms.Reviewer = headless.Program{Name: value}
		case "branch":
			branch = value
		case "guard":
			terms.PlanCheck = value
		case "max-time":
			terms.MaxTime = parsed(w, time.ParseDuration, value)
		case "max-cost":
			terms.MaxCost = float64(parsed(w, strconv.Atoi, value))
		default:
			w.t.Fatalf("unknown option %q", option)
		}
	}
	submitted := w.record.Submitted
	w.runAgain()
	w.record.Submitted = w.now
	if !w.now.After(submitted) { // each submission is known by its time
		w.record.Submitted = submitted.Add(time.Nanosecond)
	}
	w.record.PinTo(w.doc.Plan, run.Pin{Approval: w.record.Approval.WithAgent(terms, w.doc.Plan, w.doc.Prose()), MaxAttempts: attempts, Jobs: jobs})
	w.record.Branch = branch
}

func parsed[T any](w *world, parse func(string) (T, error), s string) T {
	w.t.Helper()
	value, err := parse(s)
	if err != nil {
		w.t.Fatal(err)
	}
	return value
}

// report adds an event to the result of the last directive.
func (w *world) report(r *run.Result, verb, arg string) {
	w.t.Helper()
	statuses := map[string]run.Status{"ok": run.Succeeded, "fails": run.Unsuccessful, "work-gone": run.LacksSnapshot, "stale": run.Stale, "launched": run.Launched}
	endings := map[string]headless.Ending{
		"mishap": headless.Mishap, "timeout": headless.TimedOut, "limit": headless.Limited, "trouble": headless.Trouble, "over-budget": headless.OverBudget,
	}
	check := proof.Result{Ran: true}
	if arg != "passes" {
		check.Failure = "exit 1"
		check.Output = "printed by the " + verb
	}
	switch verb {
	case "ok", "fails", "work-gone", "stale", "launched":
		r.Status = statuses[verb]
		r.Failure = arg
	case "conflict":
		r.Status = run.Contested
		r.Paths = []string{arg}
	case "merged":
		r.Unchecked = true
	case "earlier-patch":
		r.Copy.EarlierPatch = arg
	case "lacks":
		r.Copy.Lacks = []string{arg}
	case "error":
		r.Status = run.NotBegun
		r.Err = errors.New(arg)
	case "cut-off":
		r.Status = run.CutOff
		r.Turn.Ending = headless.CutOff
	case "check":
		r.Findings.Own = check
	case "guard":
		r.Findings.Plan = check
	case "missing":
		r.Findings.Own = proof.Result{Ran: true, Failure: "exit 127", Missing: arg}
	case "breaks":
		r.Findings.Broken = &proof.Outcome{Check: w.checkOf(arg), Result: check}
	case "rewrote-check-of":
		r.Findings.NeedsRewrite = &proof.Reliance{Files: []string{"a_test.go"}, Failures: []proof.Outcome{{Check: w.checkOf(arg)}}}
	case "original-fails":
		r.Findings.NeedsEarlier = &proof.Reliance{Files: []string{"a_test.go"}, Failures: []proof.Outcome{{Check: w.checkOf(arg)}}}
	case "no-change":
		r.Findings.ChangedNothing = true
	case "slow":
		r.Findings.Slow = []string{arg}
	case "passes-in-checkout":
		r.PassesInCheckout = true
	case "says":
		r.Turn.Answer = arg
	case "mishap", "timeout", "limit", "trouble", "over-budget":
		r.Turn.Ending = endings[verb]
		r.Turn.Problem = arg
	case "fix":
		r.Turn.Fix = arg
	case "resets-in":
		r.Turn.ResetAt = w.now.Add(parsed(w, time.ParseDuration, arg))
	case "costs":
		r.Turn.Spend.USD = float64(parsed(w, strconv.Atoi, arg))
	case "denied":
		r.Turn.Denied = []string{arg}
		r.Turn.Allow = "allow " + arg
	default:
		w.t.Fatalf("unknown event %q", verb)
	}
}

// printChanges lists the last decision's incidents, and the marks that it wrote on actions.
func (w *world) printChanges(before *plan.Plan) (lines []string) {
	incidents := map[run.EventKind]string{
		run.Stranded: "stranded", run.Reopened: "reopened", run.Reviewed: "reviewed", run.AgentIsOut: "agent is out", run.Replanned: "replanned", run.HeldUp: "held up", run.Races: "races", run.WillFail: "will fail",
		run.FellShort: "fell short", run.Waits: "waits", run.OnlyClaimed: "only claimed",
	}
	proofs := map[evidence.Kind]string{evidence.Seen: " verified", evidence.Unproven: " claimed", evidence.Weakened: " weakened"}
	for _, incident := range w.incidents {
		lines = append(lines, incident.Node.ID+" "+incidents[incident.Kind]+optional(": ", incident.Detail))
	}
	for n := range w.doc.Plan.Actions {
		was := before.Nodes[n.Index]
		if n.State != was.State {
			lines = append(lines, n.ID+" "+string(n.State)+proofs[w.situation.Evidence[n.Index]])
		}
		if n.RollbackState != was.RollbackState {
			lines = append(lines, n.ID+" cleanup "+cmp.Or(string(n.RollbackState), "removed"))
		}
	}
	return lines
}

func (w *world) printDirective() string {
	kinds := map[run.Kind]string{
		run.Snapshot: "snapshot", run.Act: "act", run.Restore: "restore", run.Baseline: "baseline",
		run.EnterCopy: "enter", run.Attempt: "attempt", run.Judge: "judge", run.Land: "land", run.Sleep: "sleep",
		run.RollBack: "roll back", run.TakeOut: "take out", run.Commit: "commit", run.Trial: "trial", run.Review: "review", run.Replan: "replan",
		run.Collect: "collect", run.EndLane: "end lane of", run.GiveUp: "give up", run.FinalChecks: "final checks",
	}
	d := w.directive
	if d.Kind == run.End {
		return printEnding(d.Ending)
	}
	line := cmp.Or(kinds[d.Kind], fmt.Sprint("kind ", d.Kind)) + optional(" ", d.Node.ID)
	switch d.Kind {
	case run.Attempt:
		return fmt.Sprintf("%s #%d/%d", line, d.Attempt, d.Attempts) + optional(" by ", strings.TrimPrefix(d.Agent.Name, "mine")) +
			optional(" in lane ", strings.TrimPrefix(fmt.Sprint(d.Lane), "0")) + optional(" for $", strings.TrimPrefix(fmt.Sprint(d.Budget), "0"))
	case run.Commit:
		return line + " " + cmp.Or(string(d.Evidence), "undo")
	case run.RollBack:
		return line + " run=" + d.Command + map[bool]string{true: " in the copy"}[d.InCopy]
	case run.Land:
		return line + map[bool]string{false: " as it merges"}[d.OnlyIfFresh]
	case run.Sleep:
		return fmt.Sprint(line, " ", d.Until.Sub(w.now))
	default:
		line += optional(" run=", d.Command+d.Checks.Own.Command) + optional(" guard=", d.Checks.Plan.Command)
		for _, check := range d.Checks.Others {
			line += " also=" + check.Command + map[bool]string{true: "(slow)"}[check.IsSlow]
		}
		return line
	}
}

// printEnding gives the state that the run is left in, and why.
func printEnding(e run.Transition) string {
	causes := map[run.Cause]string{
		run.PlanCompleted: "plan done", run.PlanFailed: "plan failed", run.StepFailed: "step failed", run.Cancel: "cancel",
		run.ApprovalVoid: "approval void", run.AgentTrouble: "trouble", run.CallsDenied: "calls denied",
		run.OutOfTime: "out of time", run.OutOfMoney: "out of money", run.LimitOutlastsCap: "limit outlasts max-time",
		run.AgentBlocked: "blocked", run.AttemptInterrupted: "interrupted", run.PlanNeeds: "plan needs someone",
		run.PlanCheckFailsAtStart: "guard fails at start", run.PlanCheckFailsAtEnd: "guard fails at end",
		run.ProseAction: "for a person", run.ProseInProgress: "started by someone", run.ProseRollback: "prose rollback",
		run.AlreadyExecuted: "already executed", run.RollbackInterrupted: "rollback interrupted", run.HeldBack: "held back",
		run.CopyFailed: "copy failed", run.CommitFailed: "commit failed", run.LandingConflict: "conflict",
		run.EditedSinceLanding: "edited since", run.CheckCannotStart: "check cannot start", run.BreaksEarlier: "breaks earlier",
		run.FinalCheckFails: "final check fails", run.CopyFailsPlanCheck: "guard fails in the copy",
	}
	line := string(e.Cause.State()) + ": " + cmp.Or(causes[e.Cause], fmt.Sprint("cause ", e.Cause))
	if e.Node != nil {
		line += " at " + e.Node.ID
	}
	line += optional(": ", e.Detail) + optional(", names ", strings.Join(e.Paths, " ")) + optional(", fix: ", e.Fix)
	if e.Spend.USD > 0 {
		line += fmt.Sprint(", spent ", e.Spend.USD)
	}
	if e.FilesAreBack {
		line += ", files are back"
	}
	return line
}

func optional(prefix, s string) string {
	if s == "" {
		return ""
	}
	return prefix + s
}

func (w *world) checkOf(id string) proof.Check {
	return proof.Check{Step: id, Command: w.doc.Plan.Find(id).Verify.Text}
}
