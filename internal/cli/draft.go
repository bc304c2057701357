package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/app/plans"
	"planwatchd/internal/app/runner"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/view"
)

// draftPlan is `new --agent`. source is the zero one without --from.
func (c *call) draftPlan(
	title string, source plans.Source, kind plan.FormatName, agentName string, yes bool,
) (plans.FileResult, error) {
	if format.New(kind, title, "", c.deps.Now()).Plan.Format.Shape != plan.Tree {
		return plans.FileResult{}, fault.New(fault.Usage, "an agent writes only AND/OR plans").
			WithHint("leave out --format or --agent")
	}
	program, err := c.deps.Config.Agent(agentName)
	if err != nil {
		return plans.FileResult{}, err
	}
	title, err = plans.CheckNew(c.ctx, c.deps, c.target, cmp.Or(title, source.Title), kind)
	if err != nil {
		return plans.FileResult{}, err
	}
	survey, err := runs.SurveyCopy(c.ctx, c.deps, c.target.Root)
	if err != nil {
		return plans.FileResult{}, err
	}
	description := c.describeDraft(program, title, survey)
	if source.Path != "" {
		description = append(description, "It will be given all of "+text.Escape(source.Path)+", which stays as it is.")
	}
	if err := c.approveDraft(description, yes); err != nil {
		return plans.FileResult{}, err
	}
	ctx, stop := interruptible(c.ctx)
	defer stop()
	request := attempt.DraftRequest{Title: title, Source: source.Text}
	draft, err := runner.DraftPlan(ctx, c.deps, c.target.Root, request, program, term.NewProgress(c.progressScreen()))
	if spent := view.SpentSoFar(draft.Spend); spent != "" {
		c.progressScreen().Printf("Planning: %s.", spent)
	}
	if err != nil {
		return plans.FileResult{}, err
	}
	filed, err := plans.NewDrafted(c.ctx, c.deps, c.target, title, kind, draft.Body)
	switch {
	case err != nil:
		c.err.Lines("The plan could not be saved. It was:\n\n" + text.EscapeLines(draft.Body))
	case draft.Failure != "":
		filed.Warnings = append(filed.Warnings,
			"⚠ AND/OR tree generation failed: "+draft.Failure+". Falling back to linear execution.")
	}
	return filed, err
}

func (c *call) approveDraft(description []string, yes bool) error {
	fmt.Fprintln(c.err, strings.Join(description, "\n"))
	switch {
	case yes:
		return nil
	case !term.IsTerminal(os.Stdin):
		return fault.New(fault.NotApproved, "starting the agent is not approved, and there is no terminal to ask at").
			WithHint("a person can give this command in a terminal, or pass --yes")
	case !c.confirm(bufio.NewReader(os.Stdin), "Start the agent?"):
		return fault.New(fault.NotApproved, "not approved, so nothing ran").
			WithHint("leave out --agent for a template to fill in")
	}
	return nil
}

func (c *call) describeDraft(program headless.Program, title string, survey view.Copy) []string {
	var words []string
	for _, word := range program.CommandLine(headless.Request{ReadOnly: true}) {
		words = append(words, text.ShellWord(word))
	}
	lines := []string{
		fmt.Sprintf("%s will read a copy of %s and plan %s, in up to 3 turns:",
			program.Name, text.Escape(survey.Of), text.Quote(title, 200)),
		"  " + strings.Join(words, " "),
	}
	lines = append(lines, survey.LeftBehind()...)
	lines = append(lines, program.ReadOnlyLimits()...)
	if key := program.KeyIn(os.Getenv); key != "" {
		lines = append(lines, view.KeyNotice(program.Name, key))
	}
	for _, path := range program.ProjectSettings() {
		if _, err := os.Stat(filepath.Join(c.target.Root, path)); err == nil {
			lines = append(lines, "It will load the project's "+path+", which can start programs as you.")
		}
	}
	return append(lines, "None of the plan will run. Once you approve it, its commands run as you, outside any sandbox.")
}
