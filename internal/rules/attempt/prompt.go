package attempt

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"
	"text/template"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
)

//go:embed step.md
var stepPrompt string

//go:embed parts.md
var sharedParts string

// The bounds on a prompt, in characters or items.
const (
	maxProse   = 12_000
	maxSection = 40_000
	maxNotes   = 8_000
	maxOutput  = 4_000
	maxLine    = 400
	maxItems   = 30
)

// PromptInput is what a prompt is made from.
type PromptInput struct {
	Approval approval.Approval // with an agent
	Agent    headless.Program  // the one that gets the prompt
	Words    approval.Words
	History  *History
	Action   *plan.Node
	// Step is the action's, with this attempt counted.
	Step     Step
	Attempts int
	Place    Place
	Copy     Copy
	// Earlier has the checks of finished steps, which must go on passing.
	Earlier []string
}

// Copy is what an agent must know of the copy in which it starts.
type Copy struct {
	// Lacks has the paths that stayed behind.
	Lacks []string
	// HasEdits says that it holds the work of earlier attempts.
	HasEdits bool
	// EarlierPatch is the step's work so far, if that conflicts with the project and so is not in the files.
	EarlierPatch string
}

// promptFields are those that the templates name.
type promptFields struct {
	Title, Within, ID, Step, Notes, StandsIn      string
	Place                                         Place
	Prose, Section, Failures, ToCome, Held, Lacks []string
	Done                                          []finished
	Replies                                       []reply
	Earlier, Setbacks, Permissions                []string
	Check, PlanCheck, PlanCheckOutput, Output     string
	EarlierPatch                                  string
	PassedBefore, IsLast, HasEdits, MayReplan     bool
	HasClosings, PlanCheckFails                   bool
	Attempt, Attempts                             int
}

// Prompt returns what an agent is told for one attempt. Reasons come from the
// attempt history and never from the plan, where anyone may have written them.
func (b PromptInput) Prompt() string { return render(stepPrompt, b.fields()) }

func (b PromptInput) fields() promptFields {
	n := b.Action
	f := promptFields{
		Title: text.Line(b.Words.Plan.Title, maxLine), Within: b.within(), ID: idOf(n),
		Place: Place{text.Line(b.Place.Path, maxLine), lines(b.Place.Beside)},
		Step:  b.task(), StandsIn: b.standsIn(), Notes: text.Clip(b.Step.Note, maxOutput),
		Done: b.done(), Failures: b.failures(), ToCome: b.toCome(), Replies: b.replies(),
		Earlier: lines(b.Earlier), Lacks: lines(b.Copy.Lacks), EarlierPatch: indent(text.Clip(b.Copy.EarlierPatch, maxProse)),
		Attempt: b.Step.Attempts, Attempts: b.Attempts, Output: block(b.Step.Output),
		Setbacks: slices.Compact(slices.Clone(b.Step.Shortfalls)), HasEdits: b.Copy.HasEdits,
		IsLast: Completes(b.Words.Plan, n), MayReplan: b.Words.Plan.Format.Shape == plan.Tree,
	}
	f.Prose, f.Section = b.prose()
	f.HasClosings = slices.ContainsFunc(f.Done, func(step finished) bool { return step.Closing != "" })
	f.PassedBefore = b.Step.Before.Passed() && !f.HasEdits
	f.Permissions = b.Agent.Rules(b.Approval.Agent.Network)
	for _, h := range b.Step.Held[:min(len(b.Step.Held), maxItems)] {
		f.Held = append(f.Held, text.Line(h.Path, maxLine)+": "+h.Why.Sentence())
	}
	check, hasCheck := b.Approval.Command(n, approval.Verify)
	if hasCheck {
		f.Check = block(check)
		f.Step = strings.TrimSuffix(f.Step, "\nVerify: "+check)
	}
	if b.Approval.Agent.PlanCheck != check {
		f.PlanCheck = block(b.Approval.Agent.PlanCheck)
	}
	planCheck := b.History.PlanCheck
	f.PlanCheckFails = planCheck.Failed()
	isShownBelow := planCheck.Output != "" && planCheck.Output == b.Step.Output
	if b.Approval.Agent.PlanCheck != "" && planCheck.Failed() && !f.HasEdits && !isShownBelow {
		f.PlanCheckOutput = block(cmp.Or(planCheck.Output, planCheck.Failure))
	}
	return f
}

func render[Fields any](source string, fields Fields) string {
	var prompt strings.Builder
	_ = template.Must(template.New("").Parse(source+sharedParts)).Execute(&prompt, fields) // tests fill every field
	return text.EscapeLines(prompt.String())
}

// lines makes the first of some texts fit a list.
func lines(texts []string) (fitted []string) {
	for _, s := range texts[:min(len(texts), maxItems)] {
		fitted = append(fitted, text.Line(s, maxLine))
	}
	return fitted
}

// Completes reports whether the success of an open action would complete its plan.
func Completes(p *plan.Plan, action *plan.Node) bool {
	changes, _, err := engine.Apply(p, engine.Mark{ID: action.ID, Outcome: engine.Done})
	return err == nil && engine.Next(p.With(changes)).Need == engine.Completed
}

func block(s string) string { return indent(text.Clip(strings.TrimRight(s, "\n"), maxOutput)) }

// indent keeps each line of a text from passing for a heading or a rule of ours.
func indent(s string) string {
	if s == "" {
		return ""
	}
	return "    " + strings.ReplaceAll(strings.TrimRight(s, "\n"), "\n", "\n    ")
}

// FirstPrompt returns the prompt for the next action that is handed over, as far as it is known before
// any check has run. It is "" if there is none. history may be nil.
func FirstPrompt(approved approval.Approval, w approval.Words, history *History, place Place, attempts int) string {
	w.Plan = engine.Next(w.Plan).Plan
	for n := range w.Plan.Root().Walk {
		if !n.HandedOver || !n.State.Open() || engine.IsDiscarded(n) {
			continue
		}
		b := PromptInput{Approval: approved, Words: w, History: history.CopyFor(w.Plan), Action: n, Attempts: attempts}
		b.Place = place
		b.Agent = approved.Agent.Program
		if step := b.History.Of(n); step != nil && step.Phase != Over {
			b.Step = *step
		}
		b.Step.Attempts++
		b.Step.Note = approved.NotesOf(n)
		return b.Prompt()
	}
	return ""
}
