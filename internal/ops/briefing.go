package ops

import (
	"context"
	"os"
	"slices"

	"planwatchd/internal/engine"
	"planwatchd/internal/ledger"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/run"
	"planwatchd/internal/view"
	"planwatchd/internal/workspace"
)

// Briefing is what a starting session should know about its project.
type Briefing struct {
	// Reports are of the session's own plans, stale ones and those with news, the most pressing first.
	Reports []recovery.Report
	Taken   []view.Summary // plans that another live session or a run is working on
	Missing []recovery.Missing
}

// StartSession registers the root and briefs the session. It changes no plan.
// continued says that the session goes on from one in the same process, as after a clear.
func (o *Ops) StartSession(ctx context.Context, root string, session ledger.Session, continued bool) (Briefing, error) {
	var b Briefing
	var evidence []recovery.Evidence
	p := o.project(root)
	_, err := p.Annotate(ctx, func(v *project.View) error {
		files, err := v.SeeAll()
		if err != nil || len(v.Ledger.Plans) == 0 && !v.Git().Exists() {
			return err
		}
		v.Register()
		v.RememberSession(session)
		files = append(files, findMoved(ctx, v, files)...)
		b.Missing = v.Missing()
		var runs []*run.Record
		if len(project.OpenOnly(files)) > 0 {
			runs = o.runsOf(root)
		}
		for _, f := range files {
			record := v.Ledger.Plans[f.Path]
			unattended := engine.SettledStatus(f.Plan) == plan.StatusInProgress && v.LiveRun(f.Path) == nil
			record.StartSession(session, continued, unattended)
			history := o.runHistory(runs, f.Path, f.Plan.ID)
			holder := v.HolderFor(session, f)
			var news ledger.News
			if holder != recovery.Theirs && f.IsOpen() {
				news = record.TakeNews(recovery.StopKey(history.Latest))
			}
			switch recovery.MentionAtStart(f.Plan, v.Verdict(f, record), holder, news) {
			case recovery.OneLine:
				b.Taken = append(b.Taken, view.Summarize(f.Path, v.Shown(f)))
			case recovery.WholeReport:
				e := v.Evidence(f, files)
				e.Path = f.Path
				e.Holder = holder
				e.Runs = history
				if !news.RunStopped {
					e.Runs.Latest = nil
				}
				evidence = append(evidence, e)
				v.TellNext(f, session)
			case recovery.Silence:
			}
		}
		return nil
	})
	if len(evidence) == 0 {
		return b, err
	}
	slices.SortStableFunc(evidence, recovery.MorePressing)
	git := p.AskGit(ctx)
	for _, e := range evidence {
		e.Git = git
		b.Reports = append(b.Reports, recovery.Build(e))
	}
	return b, err
}

// runHistory picks from a root's runs those of one plan.
func (o *Ops) runHistory(runs []*run.Record, path, planID string) (history recovery.Runs) {
	for _, r := range slices.Backward(runs) {
		if r.Plan != path || r.PlanID != planID {
			continue
		}
		if history.Latest == nil || r.Submitted.After(history.Latest.Submitted) {
			history.Latest = r
		}
		if log, err := os.Stat(r.Log); err == nil && log.Size() > 0 {
			history.Logs = append(history.Logs, recovery.Log{Run: r.ID, Path: r.Log})
		}
	}
	if history.Latest != nil {
		history.Latest = o.asItStands(history.Latest)
	}
	return history
}

// findMoved searches the whole project for open plans, if one has gone missing.
func findMoved(ctx context.Context, v *project.View, known []*workspace.File) []*workspace.File {
	if len(v.Ledger.Missing()) == 0 {
		return nil
	}
	moved := project.OpenOnly(v.Search(ctx, known))
	for _, f := range moved {
		v.See(f)
	}
	return moved
}
