package plans

import (
	"context"
	"strings"
	"unicode/utf8"

	"planwatchd/internal/app"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/rules/timeline"
	"planwatchd/internal/view"
)

// maxAnswer is the length of the longest answer, in characters.
const maxAnswer = 8_000

// Answer settles a blocked step with a person's words, which then reach that step and later ones.
// Those words need no approval, so only a person's own surfaces may call it.
func Answer(ctx context.Context, deps *app.Deps, target app.Target, id, answer string) (view.Advice, error) {
	answer = strings.ToValidUTF8(strings.TrimSpace(answer), "\uFFFD")
	if answer == "" || utf8.RuneCountInString(answer) > maxAnswer {
		return view.Advice{}, fault.New(fault.Usage, "an answer must have 1 to %d characters", maxAnswer).
			WithHint("put a long text in a file of the project, and name that file in the answer")
	}
	var path string
	settle := func(tx *project.Tx, f *planfiles.File, record *ledger.Record) (string, error) {
		tx.NeedsState()
		path = f.Path
		n := f.Plan.Find(id)
		if n == nil || n.State != plan.Blocked && record.Attempts.QuestionOf(n) == "" {
			return "", notAsking(f.Plan, record, id)
		}
		record.SetAttempts(record.Attempts.Answering(f.Plan, n, answer))
		tx.NoteEvent(f, n, timeline.Answered, answer)
		if n.State == plan.Blocked {
			change, err := engine.RetryAt(f.Plan, id)
			if err != nil {
				return "", err
			}
			return reopenAt(ctx, deps, tx, f, change)
		}
		if tx.Project.LiveRun(f.Path) != nil { // it has other steps under way, and reads the ledger between them
			return "", nil
		}
		return "", runs.Wake(ctx, deps, tx.Files.Root, f, nil, func() error { return nil })
	}
	advice, err := reopen(ctx, deps, target, settle)
	if err != nil {
		return advice, err
	}
	if r := runs.Active(deps, target.Root, path); r != nil && r.State == run.Waiting {
		runs.Refresh(ctx, deps, r) // a change that only our state holds gives the daemon no file event
	}
	advice.Question = ""
	advice.QuestionAt = ""
	advice.Announcements = []string{"Answered. The agent at " + id + " and later ones will be told."}
	return advice, nil
}

func notAsking(p *plan.Plan, record *ledger.Record, id string) error {
	problem := fault.New(fault.Conflict, "no step %s is waiting for an answer", text.Quote(id, 40))
	for n := range p.Actions {
		if record.Attempts.QuestionOf(n) != "" {
			return problem.WithHint("%s is, so use %s", n.ID, hint.Answer.With(n.ID, "TEXT"))
		}
	}
	return problem.WithHint("%s shows any question; to tell an agent more, write it under the step", hint.Status)
}
