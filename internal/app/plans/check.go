package plans

import (
	"cmp"
	"context"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/evidence"
)

// CheckJob is an approved Verify command, to be run outside a run.
type CheckJob struct {
	WorkDir  planfiles.WorkDir
	Action   *plan.Node
	Command  string
	Timeout  time.Duration
	Progress plan.Progress
	// Translate makes a text name WorkDir wherever it names the root. It is nil if they are the same.
	Translate func(string) string
}

// CheckOutcome is how a check ended. It has passed if Failure is "".
type CheckOutcome struct {
	Failure   string
	Cancelled bool
	Took      time.Duration
	Output    []string // the lines that best show the failure
	NoTests   bool     // it passed, but was a test run in which no test ran
}

// known returns what the outcome shows of the action.
func (o CheckOutcome) known() evidence.Kind {
	if o.Failure != "" {
		return evidence.None
	}
	return evidence.OfPass(o.NoTests)
}

// Checker runs a check. Nothing is locked meanwhile.
type Checker func(context.Context, CheckJob) CheckOutcome

// dueCheck is a check, and the plan that it comes from.
type dueCheck struct {
	CheckJob
	target app.Target
	plan   plan.Key
}

// checkOf returns the check of an action, or nil if it has none that is approved.
func checkOf(deps *app.Deps, tx *project.ReadTx, f *planfiles.File, action *plan.Node) *dueCheck {
	if !action.Verify.Declared() {
		return nil
	}
	command, approved := tx.Project.ApprovedCheck(tx.Ledger, f, action)
	if !approved {
		return nil
	}
	check := CheckJob{
		WorkDir: tx.Project.WorkDirOf(f), Action: action, Command: command,
		Timeout: cmp.Or(action.Timeout, deps.Config.Timeout), Progress: f.Plan.Progress(),
	}
	if w := tx.Project.WorktreeOf(f.Plan.Key); w.IsMade() {
		check.Translate = w.Translator()
	}
	return &dueCheck{check, app.Target{Root: tx.Files.Root, Plan: f.Path}, f.Plan.Key}
}

// run runs the check in its plan's work folder, which may have to be made again first.
func (c *dueCheck) run(ctx context.Context, deps *app.Deps, checker Checker) (CheckOutcome, error) {
	if err := runs.OpenWorktree(ctx, deps, c.target.Root, c.plan); err != nil {
		return CheckOutcome{}, err
	}
	return checker(ctx, c.CheckJob), nil
}

// actionIn finds the check's action in the plan as it is now, unless it has been edited into something else.
func (c *dueCheck) actionIn(p *plan.Plan) (*plan.Node, error) {
	n := p.Node(c.Action.Key)
	if p.Key != c.plan || n == nil || n.Verify != c.Action.Verify {
		return nil, fault.New(fault.Conflict, "%s was edited or removed during its check, so nothing was recorded",
			c.Action.ID).WithHint("%s shows the plan as it is now", hint.Status)
	}
	return n, nil
}
