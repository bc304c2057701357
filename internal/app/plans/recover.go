package plans

import (
	"context"

	"planwatchd/internal/app"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/rules/ledger"
)

// Recovery is the result of Recover.
type Recovery struct {
	*recovery.Report // nil if the only plans are missing ones
	// Missing lists the unfinished plans whose files are gone.
	Missing []recovery.Missing `json:"missing"`
	// Counted says that recovery-count and last-modified were written.
	Counted  bool     `json:"counted"`
	Warnings []string `json:"warnings,omitempty"`
}

// Recover reports on a plan, which it looks for in the whole project. Unless
// this is a dry run it counts the recovery, once for each agent session.
func Recover(ctx context.Context, deps *app.Deps, target app.Target, dryRun bool) (Recovery, error) {
	p := deps.Project(target.Root)
	known, err := p.Plans(p.StoredLedger())
	if err != nil {
		return Recovery{}, err
	}
	r := recoverer{target: deps.Resolved(target), elsewhere: p.Files.Search(ctx, known)}
	git := p.AskGit(ctx, "")
	if dryRun {
		r.result.Warnings, err = p.Read(ctx, r.gather)
	} else {
		r.result.Warnings, err = p.Update(ctx, project.Requested, func(tx *project.Tx) error {
			if err := r.gather(tx.Read); err != nil {
				return err
			}
			return r.count(tx, tx.Read.Session())
		})
	}
	if err == nil && r.file != nil {
		r.input.Plan = p.ForDisplay(r.file)
		r.input.Runs = runs.HistoryOf(deps, runs.OfRoot(deps, p.Files.Root), r.file.Plan.Key)
		r.input.Git = git
		if worktree := r.input.Plan.Worktree; worktree != "" {
			r.input.Git = p.AskGit(ctx, worktree)
		}
		r.result.Report = new(recovery.Build(r.input))
	}
	return r.result, err
}

// recoverer is one call of Recover.
type recoverer struct {
	target    app.Target
	elsewhere []*planfiles.File // plans outside the watched places
	file      *planfiles.File   // nil if the only plans are missing ones
	input     recovery.Input
	result    Recovery
}

func (r *recoverer) gather(tx *project.ReadTx) error {
	for _, f := range project.OpenOnly(r.elsewhere) {
		tx.See(f)
	}
	seen, err := tx.LoadUrgentFirst(tx.Session(), ledger.Predecessors{})
	if err != nil {
		return err
	}
	files := seen.All
	r.result.Missing = tx.Missing()
	r.file, err = r.choose(tx, files)
	switch {
	case fault.Is(err, fault.NoPlan) && len(r.result.Missing) > 0:
		return nil
	case err != nil:
		return err
	}
	tx.See(r.file)
	tx.TellNext(r.file, tx.Session())
	r.input = tx.ReportInput(r.file, files)
	r.input.Ownership = tx.OwnershipFor(tx.Session(), r.file)
	return nil
}

// choose is Project.Find, except that the name may also be a plan's id or its
// path before a move, and that a closed plan does not stand in for a missing one.
func (r *recoverer) choose(tx *project.ReadTx, files []*planfiles.File) (*planfiles.File, error) {
	if r.target.Plan == "" {
		if len(r.result.Missing) > 0 {
			return tx.Project.Choose(project.OpenOnly(files))
		}
		return tx.Project.Current(files)
	}
	f, err := tx.Project.Find(r.target.Plan)
	if err == nil {
		return f, nil
	}
	name, _ := tx.Files.Rel(r.target.Plan)
	for _, other := range files {
		if name != "" && (other.Path == tx.Ledger.MovedTo(name) || other.Plan.ID == name) {
			return other, nil
		}
	}
	return nil, err
}

// count records the recovery of an open plan, and makes the session its owner.
// A plan that someone else is working on is not being recovered, and is left alone.
func (r *recoverer) count(tx *project.Tx, session ledger.Session) error {
	f := r.file
	if f == nil || !f.Plan.Valid() || !f.Plan.Status.Open() || r.input.IsTaken() {
		return nil
	}
	record := tx.Ledger.Plans[f.Path]
	record.Own(session)
	if !record.CountRecovery(session) {
		return nil
	}
	counted, err := f.Rewrite(engine.CountRecovery(f.Plan, tx.Now), plan.Stages{})
	if err != nil {
		return err
	}
	r.result.Counted = counted != f.Document
	return tx.Replace(f, counted)
}
