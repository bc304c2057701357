package api

import (
	"context"

	"planwatchd/internal/app"
	"planwatchd/internal/app/plans"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/engine"
	"planwatchd/internal/view"
)

type markParams struct {
	Place
	ID      NodeID         `json:"id" jsonschema:"such as 1.2, or a step's number"`
	Outcome engine.Outcome `json:"outcome"`
	Reason  string         `json:"reason,omitempty" jsonschema:"why, or a note for the next session"`
	// Verify has the daemon run an approved check first, in Env or else in its own environment.
	Verify bool     `json:"verify,omitempty"`
	Env    []string `json:"env,omitempty"`
}

func mark(ctx context.Context, b Backend, t app.Target, p markParams) (view.Advice, error) {
	request := plans.MarkRequest{Mark: engine.Mark{ID: string(p.ID), Outcome: p.Outcome, Reason: p.Reason}}
	switch {
	case p.Verify && b.IsMCP:
		return view.Advice{}, fault.New(fault.Usage, "the tool mark runs nothing").
			WithHint("the tool finish runs the check, and then marks the action done")
	case p.Verify:
		request.Checker = b.Checker(p.Env)
	}
	return plans.Mark(ctx, b.Deps, t, request)
}

type finishParams struct {
	Place
	ID     NodeID `json:"id"`
	Reason string `json:"reason,omitempty" jsonschema:"a note for the next session"`
}

// finishOperation is a tool of its own, so that a user can allow mark and still be asked about this.
func finishOperation() Operation {
	const description = "Run an action's Verify command, if the user approved it; mark it done if it passes."
	op := define("finish", description, Executes,
		func(ctx context.Context, b Backend, t app.Target, p finishParams) (view.Advice, error) {
			done := engine.Mark{ID: string(p.ID), Outcome: engine.Done, Reason: p.Reason}
			return plans.Mark(ctx, b.Deps, t, plans.MarkRequest{Mark: done, Checker: b.Checker(nil)})
		})
	op.OnlyMCP = true
	return op
}
