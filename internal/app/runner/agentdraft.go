package runner

import (
	"cmp"
	"context"
	"strings"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/app"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/attempt"
	workcopy "planwatchd/internal/work/copy"
)

// Draft is a plan that an agent has written.
type Draft struct {
	// Body is the plan's prose and tree.
	Body string
	// Failure says why the agent's plans could not be used. Body then has one action.
	Failure string
	Spend   headless.Spend
}

// DraftPlan has an agent write a plan, in a copy and without leave to edit, and sends its errors back to it.
func DraftPlan(
	ctx context.Context, deps *app.Deps, root string, request attempt.DraftRequest,
	program headless.Program, observer Observer,
) (draft Draft, err error) {
	err = inScratchCopy(ctx, deps, root, observer, func(sh *shell, scratch *workcopy.Copy) error {
		draft, err = askForDraft(ctx, deps, sh, scratch, request, program)
		return err
	})
	if err != nil && ctx.Err() != nil {
		return draft, draftCancelled()
	}
	return draft, err
}

func askForDraft(
	ctx context.Context, deps *app.Deps, sh *shell, scratch *workcopy.Copy,
	request attempt.DraftRequest, program headless.Program,
) (draft Draft, err error) {
	title := request.Title
	for round := 1; round <= attempt.DraftRounds; round++ {
		job := Job{
			Node: "plan", Label: title, Role: approval.Agent, Command: program.Name,
			Attempt: round, Attempts: attempt.DraftRounds, Spent: draft.Spend,
		}
		turn := sh.converse(ctx, job, Conversation{
			Program: program, Role: headless.Plan, Request: headless.Request{ReadOnly: true},
			Prompt: scratch.Translate(request.Prompt()),
			Step:   "plan", Attempt: round, Timeout: deps.Config.AgentTimeout,
		})
		sh.releaseGroups()
		draft.Spend = draft.Spend.Plus(turn.Spend)
		switch turn.Ending {
		case headless.CutOff:
			return draft, draftCancelled()
		case headless.Limited, headless.Trouble, headless.OverBudget:
			return draft, fault.New(fault.Failed, "no plan was written: %s", turn.Problem).WithHint("%s", turn.Fix)
		case headless.TimedOut, headless.Mishap:
			request.Previous = ""
			request.Errors = []string{cmp.Or(turn.Problem, "the agent timed out")}
		case headless.Answered:
			request.Previous = format.DraftBody(scratch.TranslateBack(turn.Answer))
			_, request.Errors = format.Draft(title, request.Previous, deps.Now())
		}
		if len(request.Errors) == 0 {
			draft.Body = request.Previous
			return draft, nil
		}
	}
	if request.Source != "" { // one action with only the title would drop all that the document says
		return draft, fault.New(fault.Failed, "no plan was written, since the agent's last one had errors: %s",
			text.Escape(request.Errors[0])).WithHint("try again, with another agent or a shorter document")
	}
	draft.Body = format.OneActionBody(title)
	draft.Failure = strings.TrimSuffix(request.Errors[0], ".")
	return draft, nil
}

func draftCancelled() error { return fault.New(fault.Failed, "cancelled, so no plan was written") }
