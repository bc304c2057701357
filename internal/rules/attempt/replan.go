package attempt

import (
	_ "embed"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
)

//go:embed replan.md
var replanPrompt string

// Redraft is a proposal that could not be used, with what was wrong. The zero value is the first round's.
type Redraft struct {
	Previous string
	Errors   []string
}

// ReplanPrompt asks for one more alternative to an action that has failed.
// mayAddCommands says that a person will see the proposal before it runs.
func (b PromptInput) ReplanPrompt(mayAddCommands bool, last Redraft) string {
	fields := struct {
		promptFields
		Why, Closing, Previous   string
		Errors                   []string
		MayAddCommands, IsUndone bool
		MostNodes, MostDepth     int
	}{
		promptFields: b.fields(), Why: block(b.Step.Why), Closing: indent(b.Step.Closing),
		Previous: indent(text.Clip(last.Previous, maxProse)), Errors: lines(last.Errors), MayAddCommands: mayAddCommands,
		IsUndone:  b.Step.Undone || b.Step.Phase == Failing,
		MostNodes: plan.MaxSubtreeNodes, MostDepth: plan.MaxSubtreeDepth,
	}
	return render(replanPrompt, fields)
}
