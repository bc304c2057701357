package attempt

import (
	"cmp"
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
)

//go:embed step.md
var stepPrompt string

// The bounds on a prompt, in characters or items.
const (
	maxProse  = 12_000
	maxStep   = 12_000
	maxOutput = 4_000
	maxLine   = 400
	maxItems  = 30
)

// PromptInput is what a prompt is made from.
type PromptInput struct {
	Approval approval.Approval // with an agent
	Words    approval.Words
	History  *History
	Action   *plan.Node
	// Step is the action's, with this attempt counted.
	Step     Step
	Attempts int
	Copy     Copy
	// Earlier has the checks of finished steps, which must go on passing.
	Earlier []string
}

// Copy is what an agent must know of the copy in which it starts.
type Copy struct {
	// Lacks has the paths that stayed behind.
	Lacks []string
	// EarlierPatch is the step's work so far, if that conflicts with the project and so is not in the files.
	EarlierPatch string
}

// promptFields are those that step.md names.
type promptFields struct {
	Title, Within, ID, Step, Notes               string
	Prose, Done, Failures, Setbacks, Held, Lacks []string
	Earlier, Permissions                         []string
	EarlierPatch                                 string
	Check, PlanCheck, PlanCheckOutput, Output    string
	PassedBefore, IsLast                         bool
	Attempt, Attempts                            int
}

// Prompt returns what an agent is told for one attempt. Reasons come from the
// attempt history and never from the plan, where anyone may have written them.
func (b PromptInput) Prompt() string {
	n := b.Action
	fields := promptFields{
		Title: text.Line(b.Words.Plan.Title, maxLine), Prose: b.prose(), Within: b.within(),
		ID: n.ID, Step: text.Clip(approval.TaskText(n), maxStep), Notes: text.Clip(b.Step.Note, maxOutput),
		Done: b.done(), Failures: b.failures(),
		PassedBefore: b.Step.Before.Passed(), IsLast: Completes(b.Words.Plan, n),
		Attempt: b.Step.Attempts, Attempts: b.Attempts, Setbacks: b.Step.Shortfalls, Output: block(b.Step.Output),
	}
	fields.EarlierPatch = indent(text.Clip(b.Copy.EarlierPatch, maxStep))
	fields.Permissions = b.Approval.Agent.Program.Rules(b.Approval.Agent.Network)
	fields.Lacks = lines(b.Copy.Lacks)
	for _, h := range b.Step.Held[:min(len(b.Step.Held), maxItems)] {
		fields.Held = append(fields.Held, text.Line(h.Path, maxLine)+": "+h.Why.Sentence())
	}
	check, hasCheck := b.Approval.Command(n, approval.Verify)
	if hasCheck {
		fields.Check = block(check)
	}
	if b.Approval.Agent.PlanCheck != check {
		fields.PlanCheck = block(b.Approval.Agent.PlanCheck)
	}
	fields.Earlier = lines(b.Earlier)
	planCheck := b.History.PlanCheck
	isShownBelow := planCheck.Output != "" && planCheck.Output == b.Step.Output
	if b.Approval.Agent.PlanCheck != "" && planCheck.Failed() && !isShownBelow {
		fields.PlanCheckOutput = block(cmp.Or(planCheck.Output, planCheck.Failure))
	}
	return render(stepPrompt, fields)
}

func render[Fields any](source string, fields Fields) string {
	var prompt strings.Builder
	_ = template.Must(template.New("").Parse(source)).Execute(&prompt, fields) // tests fill every field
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

// prose returns the plan's own words within their bound, with the essential ones first in line for the room.
func (b PromptInput) prose() []string {
	kept := make([]string, len(b.Words.Prose))
	room := maxProse
	for _, weight := range []plan.Weight{plan.Essential, plan.Background} {
		for i, passage := range b.Words.Prose {
			if passage.Weight == weight && room > 0 {
				kept[i] = text.Clip(approval.PassageText(passage), max(room, maxLine))
				room -= len(kept[i])
			}
		}
	}
	return slices.DeleteFunc(kept, func(passage string) bool { return passage == "" })
}

func (b PromptInput) within() string {
	var labels []string
	for group := b.Action.Parent; group != nil; group = group.Parent {
		if label := b.Words.Label(group); label != "" {
			labels = append(labels, text.Line(label, maxLine))
		}
	}
	slices.Reverse(labels)
	return text.Clip(strings.Join(labels, " > "), maxOutput)
}

func (b PromptInput) name(n *plan.Node) string {
	return n.ID + " " + text.Line(cmp.Or(b.Words.Label(n), "(a step for a person)"), maxLine)
}

func (b PromptInput) done() (items []string) {
	for n := range b.Words.Plan.Actions {
		if n.State == plan.Success && !engine.IsDiscarded(n) {
			items = append(items, b.name(n))
		}
	}
	return latest(items)
}

func (b PromptInput) failures() (items []string) {
	for n := range b.Words.Plan.Actions {
		step := b.History.Of(n)
		why := "no run of this plan saw why"
		if step != nil && step.Failed {
			why = text.Line(step.Why, 2*maxLine)
		} else if n.State != plan.Failed {
			continue
		}
		line := b.name(n)
		if approach := engine.Alternative(n); approach != n && approach.IsAlternative() {
			line += ", in the approach " + b.name(approach) + ","
		}
		line += " failed: " + why
		if n.RollbackState == plan.RollbackDone || step != nil && step.Undone {
			line += " (its changes have been undone)"
		}
		items = append(items, line)
	}
	return latest(items)
}

func latest(items []string) []string {
	extra := len(items) - maxItems
	if extra <= 0 {
		return items
	}
	return append([]string{"(" + strconv.Itoa(extra) + " earlier ones are left out)"}, items[extra:]...)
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
func FirstPrompt(approved approval.Approval, w approval.Words, history *History, attempts int) string {
	w.Plan = engine.Next(w.Plan).Plan
	for n := range w.Plan.Root().Walk {
		if !n.HandedOver || !n.State.Open() || engine.IsDiscarded(n) {
			continue
		}
		b := PromptInput{Approval: approved, Words: w, History: history.CopyFor(w.Plan), Action: n, Attempts: attempts}
		if step := b.History.Of(n); step != nil && step.Phase != Over {
			b.Step = *step
		}
		b.Step.Attempts++
		b.Step.Note = approved.NotesOf(n)
		return b.Prompt()
	}
	return ""
}
