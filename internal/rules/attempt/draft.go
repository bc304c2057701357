package attempt

import (
	_ "embed"
	"strings"
	"text/template"

	"planwatchd/internal/base/text"
)

//go:embed draft.md
var draftTemplate string

// DraftRounds is how often an agent is asked for a plan: once, and twice more with its errors.
const DraftRounds = 3

// DraftRequest is what the prompt for a new plan is made from.
type DraftRequest struct {
	Title string
	// Source is the document to make the plan of, or "".
	Source string
	// Errors are what was wrong with Previous, the last round's plan.
	Errors   []string
	Previous string
}

// Prompt asks an agent for the plan.
func (r DraftRequest) Prompt() string {
	var prompt strings.Builder
	r.Source = text.EscapeLines(indent(r.Source))
	_ = template.Must(template.New("draft").Parse(draftTemplate)).Execute(&prompt, r) // a Builder takes every write
	return prompt.String()
}
