package runs

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

// summarize says where the run leaves its plan. It is nil for a run without an agent.
// It works from memory, since the ledger has forgotten a plan that the run has archived.
func (x *Execution) summarize() *run.Summary {
	switch {
	case x.Run.Agent == "":
		return nil
	case x.file == nil:
		return summarizeStored(x.deps, x.Run, x.deps.Now())
	}
	s := view.SummarizeRun(x.Plan(), x.Run.WithoutUnusedCheck(x.Attempts()), x.evidence, x.deps.Now().Sub(x.Run.Began()))
	return withRemoved(s, x.project, x.file)
}

func withRemoved(s *run.Summary, p *project.Project, f *planfiles.File) *run.Summary {
	for _, n := range p.RemovedSteps(f) {
		s.Removed = append(s.Removed, n.ID)
	}
	return s
}

// summarizeStored is summarize from the files, for a run whose process could not do it.
func summarizeStored(deps *app.Deps, r *run.Record, ended time.Time) *run.Summary {
	f, isOwn := planOf(deps, r)
	if !isOwn || !f.Plan.Valid() {
		return view.SummarizeRun(nil, storedAttempts(deps, r), nil, max(0, ended.Sub(r.Submitted)))
	}
	p := deps.Project(r.Root)
	return withRemoved(view.SummarizeRun(f.Plan, storedAttempts(deps, r), p.Evidence(f), ended.Sub(r.Submitted)), p, f)
}

func storedAttempts(deps *app.Deps, r *run.Record) *attempt.History {
	record := deps.Project(r.Root).StoredLedger().Plans[r.Plan]
	if record == nil || record.Key != r.PlanKey {
		return nil
	}
	return r.WithoutUnusedCheck(record.Attempts.AfterKill())
}

// summarizeDead is summarize for a run whose process has died. Its time ends with its log.
func summarizeDead(deps *app.Deps, r *run.Record) *run.Summary {
	if r.Agent == "" {
		return nil
	}
	ended := r.Updated
	if log, err := os.Stat(r.Log); err == nil {
		ended = log.ModTime()
	}
	return summarizeStored(deps, r, ended)
}

// saveEnding is saveTransition for the ending of a run's own process. The summary and the worktree may be nil.
func saveEnding(
	ctx context.Context, deps *app.Deps, id int, ending run.Transition, s *run.Summary, worktree *run.Worktree,
) (*run.Record, error) {
	return updateRun(ctx, deps, id, func(r *run.Record) bool {
		if !apply(r, ending) {
			return false
		}
		r.Worktree = worktree
		keepSummary(deps, r, s)
		return true
	})
}

// keepSummary puts a summary, which may be nil, in the record of a run that has just ended, and at the end of its log.
// The record is to be saved afterwards, so that whoever follows the log until the run ends gets all of it.
func keepSummary(deps *app.Deps, r *run.Record, s *run.Summary) {
	if s == nil && r.Worktree == nil {
		return
	}
	r.Summary = s
	log, err := os.OpenFile(r.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return // as with any write to a log, this fails nothing else
	}
	defer log.Close()
	_, _ = log.WriteString("\n" + strings.Join(show(deps, r).SummaryLines(), "\n") + "\n")
}

// summaryAddress returns what `diff` and `timeline` must be given to mean the plan of a run that has a summary.
func summaryAddress(deps *app.Deps, r *run.Record) hint.Address {
	p := deps.Project(r.Root)
	if f, isOwn := planOf(deps, r); isOwn {
		return p.AddressOf(f)
	}
	archived := p.ArchiveOf(r.PlanKey, r.Created)
	if archived == nil {
		return p.FullAddress(r.Plan)
	}
	others, err := p.Plans(p.StoredLedger())
	isRival := func(f *planfiles.File) bool { return f.IsOpen() || f.ModTime.After(archived.ModTime) }
	latest := p.Files.Archived("", time.Time{})
	isLatest := err == nil && latest != nil && latest.Path == archived.Path && !slices.ContainsFunc(others, isRival)
	if isLatest && !p.RequestedFromOutside() {
		return ""
	}
	return p.FullAddress(archived.Path)
}
