package plans

import (
	"context"
	"slices"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/app/roots"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/rules/timeline"
	"planwatchd/internal/view"
	"planwatchd/internal/view/report"
	"planwatchd/internal/work/change"
)

// ReportOf gives the account of a plan's work. With no open plan, it means the latest.
func ReportOf(ctx context.Context, deps *app.Deps, target app.Target) (report.Report, error) {
	runs.ReapDead(ctx, deps, target.Root)
	p := deps.Project(target.Root)
	f, err := locateValid(ctx, p, target.Plan)
	if err != nil {
		return report.Report{}, err
	}
	return reportOn(ctx, deps, p, f, runs.OfRoot(deps, target.Root)), nil
}

// FollowReport is ReportOf for a reader that asks again and again, and so takes no lock. It finds the plan by its key,
// wherever that has gone. The target names one that has no key yet.
func FollowReport(ctx context.Context, deps *app.Deps, target app.Target, key plan.Key) (_ report.Report, err error) {
	p := deps.Project(target.Root).Cached()
	var f *planfiles.File
	if key == "" {
		f, err = p.Find(target.Plan)
	} else {
		f = p.ByKey(key)
	}
	if f == nil && err == nil {
		err = fault.New(fault.NoPlan, "that plan is no longer in %s", target.Root).
			WithHint("%s lists finished and deleted ones", hint.History)
	}
	if err == nil {
		_, err = nodeToDiff(f, "")
	}
	if err != nil {
		return report.Report{}, err
	}
	return reportOn(ctx, deps, p, f, runs.OfRoot(deps, target.Root)), nil
}

func reportOn(
	ctx context.Context, deps *app.Deps, p *project.Project, f *planfiles.File, stored []*run.Record,
) report.Report {
	archived := p.Files.InHistory(f.Path)
	address := p.FullAddress(f.Path)
	if !archived {
		address = p.AddressOf(f)
	}
	in := report.Input{
		Plan: p.ForDisplayAt(address, f), Root: p.Files.Root, Path: p.Files.Abs(f.Path), Archived: archived,
		Modified: f.ModTime, Evidence: p.Evidence(f),
	}
	in.Attempts = p.AttemptsOf(f.Plan.Key)
	in.Runs = runs.OfPlan(deps, stored, f.Plan.Key)
	if log := timeline.Parse(p.StateOf(f).Timeline().Read()); log != nil {
		in.Timeline = log.Entries
	}
	verdict := p.Verdict(f, p.StoredLedger().Plans[f.Path])
	in.HasSession = verdict == recovery.Active
	in.IsStale = verdict == recovery.Stale
	stats, err := p.WorkLog(f).Stats(ctx, p.Files.Root, f.Plan)
	if stats == nil {
		stats = savedStats(p, f)
	}
	in.Stats = stats
	in.Work, _ = p.WorkLog(f).Work(f.Plan) // Stats has met the same error
	r := report.Build(in)
	if err != nil {
		r.Warnings = []string{"some of the changes cannot be shown: " + project.ErrorWithHint(err)}
	}
	return r
}

// savedStats sums up the patches that outlast the work log.
func savedStats(p *project.Project, f *planfiles.File) map[plan.NodeKey]change.Stat {
	stats := map[plan.NodeKey]change.Stat{}
	for n := range f.Plan.Actions {
		if n.State == plan.Pending {
			continue
		}
		if saved, err := savedPatch(p.StateOf(f), n); err == nil {
			stats[n.Key] = saved.Stat()
		}
	}
	return stats
}

// Board is the plans of all projects, the last changed first.
type Board struct {
	Reports []report.Report
	// Invalid has the plans that have errors, and Errors names the projects that could not be read.
	Invalid []Listed
	Errors  []string
}

// Projects returns the roots that are registered or have had a run, and the one here.
func Projects(deps *app.Deps, here string) []string {
	dirs, _ := roots.All(deps) // `doctor` reports what cannot be read
	for _, r := range runs.OfRoot(deps, "") {
		dirs = append(dirs, r.Root)
	}
	return slices.Compact(slices.Sorted(slices.Values(append(dirs, here))))
}

// BoardOf reports on the plans that are in place in every project, and on the last few that each has archived.
func BoardOf(ctx context.Context, deps *app.Deps, here string) (board Board) {
	const mostArchived = 5
	stored := runs.OfRoot(deps, "")
	for _, root := range Projects(deps, here) {
		listing, _ := ListAtWork(deps, here, root) // it has the error
		board.Errors = append(board.Errors, listing.Errors...)
		p := deps.Project(root).Cached()
		var files []*planfiles.File
		for _, listed := range slices.Concat(listing.Plans, listing.OtherPlans) {
			if listed.Valid {
				f, _ := p.Find(listed.Path) // one that has just gone is left out
				files = append(files, f)
			} else {
				board.Invalid = append(board.Invalid, listed)
			}
		}
		keys := p.LastEnded(mostArchived)
		for _, r := range stored { // another tool's finished list stays in place, and is in no listing
			if r.Root == root && p.StoredLedger().PathOf(r.PlanKey) != "" && !slices.Contains(keys, r.PlanKey) {
				keys = append(keys, r.PlanKey)
			}
		}
		for _, key := range keys {
			files = append(files, p.ByKey(key))
		}
		seen := map[string]bool{}
		for _, f := range files {
			if f != nil && f.Plan.Valid() && !seen[f.Path] {
				seen[f.Path] = true
				board.Reports = append(board.Reports, reportOn(ctx, deps, p, f, stored))
			}
		}
	}
	slices.SortStableFunc(board.Reports, func(a, b report.Report) int { return b.Updated.Compare(a.Updated) })
	return board
}

// WithLastEnded adds what ended last to an error which says that a root has no plan. It returns any other as it is.
func WithLastEnded(deps *app.Deps, target app.Target, err error) error {
	if target.Plan != "" || !fault.Is(err, fault.NoPlan) {
		return err
	}
	p := deps.Project(target.Root)
	f := p.Files.Archived("", time.Time{})
	if f == nil || !f.Plan.Valid() {
		return err
	}
	p.Identify(f)
	var summary string
	latest := runs.OfPlan(deps, runs.OfRoot(deps, target.Root), f.Plan.Key).Latest
	if latest != nil && latest.Summary != nil {
		summary = " (" + view.SummaryBrief(latest.Summary) + ")"
	}
	ended := "was " + string(f.Plan.Status)
	if f.Plan.Status != plan.StatusCompleted && f.Plan.Status != plan.StatusAbandoned {
		ended = "was archived unfinished"
	}
	return fault.New(fault.NoPlan, "%s. The last one, %s, %s on %s%s", fault.From(err).Message,
		text.Quote(f.Plan.Title, 80), ended, f.ModTime.Local().Format("Mon 2 Jan at 15:04"), summary).
		WithHint("%s tells what it did, and `planwatchd web` shows that; %s", hint.Report, fault.From(err).Hint)
}
