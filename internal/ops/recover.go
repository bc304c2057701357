package ops

import (
	"context"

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
func (o *Ops) Recover(ctx context.Context, target Target, dryRun bool) (Recovery, error) {
	p := o.project(target.Root)
	known, err := p.Plans(p.StoredLedger())
	if err != nil {
		return Recovery{}, err
	}
	r := recoverer{target: o.Resolved(target), elsewhere: p.Search(ctx, known)}
	git := p.AskGit(ctx)
	if dryRun {
		r.result.Warnings, err = p.Read(ctx, r.gather)
	} else {
		r.result.Warnings, err = p.Update(ctx, project.Requested, func(t *project.Tx) error {
			if err := r.gather(t.ReadTx); err != nil {
				return err
			}
			return r.count(t, t.Session())
		})
	}
	if err == nil && r.file != nil {
		r.evidence.Plan = p.ForDisplay(r.file)
		r.evidence.Runs = o.runHistory(o.runsOf(p.Root), r.file.Plan.Key)
		r.evidence.Git = git
		r.result.Report = new(recovery.Build(r.evidence))
	}
	return r.result, err
}

// recoverer is one call of Recover.
type recoverer struct {
	target    Target
	elsewhere []*planfiles.File // plans outside the watched places
	file      *planfiles.File   // nil if the only plans are missing ones
	evidence  recovery.Input
	result    Recovery
}

func (r *recoverer) gather(v *project.ReadTx) error {
	for _, f := range project.OpenOnly(r.elsewhere) {
		v.See(f)
	}
	files, err := v.SeeAll()
	if err != nil {
		return err
	}
	r.result.Missing = v.Missing()
	r.file, err = r.choose(v, files)
	switch {
	case fault.Is(err, fault.NoPlan) && len(r.result.Missing) > 0:
		return nil
	case err != nil:
		return err
	}
	v.See(r.file)
	v.TellNext(r.file, v.Session())
	r.evidence = v.ReportInput(r.file, files)
	r.evidence.Ownership = v.OwnershipFor(v.Session(), r.file)
	return nil
}

// choose is Project.Find, except that the name may also be a plan's id or its
// path before a move, and that a closed plan does not stand in for a missing one.
func (r *recoverer) choose(v *project.ReadTx, files []*planfiles.File) (*planfiles.File, error) {
	if r.target.Plan == "" {
		if len(r.result.Missing) > 0 {
			return v.Choose(project.OpenOnly(files))
		}
		return v.Current(files)
	}
	f, err := v.Find(r.target.Plan)
	if err == nil {
		return f, nil
	}
	name, _ := v.Rel(r.target.Plan)
	for _, other := range files {
		if name != "" && (other.Path == v.Ledger.MovedTo(name) || other.Plan.ID == name) {
			return other, nil
		}
	}
	return nil, err
}

// count records the recovery of an open plan, and makes the session its owner.
// A plan that someone else is working on is not being recovered, and is left alone.
func (r *recoverer) count(t *project.Tx, session ledger.Session) error {
	f := r.file
	if f == nil || !f.Plan.Valid() || !f.Plan.Status.Open() || r.evidence.IsTaken() {
		return nil
	}
	record := t.Ledger.Plans[f.Path]
	record.Own(session)
	if !record.CountRecovery(session) {
		return nil
	}
	counted, err := f.Rewrite(engine.CountRecovery(f.Plan, t.Now), plan.Stages{})
	if err != nil {
		return err
	}
	r.result.Counted = counted != f.Document
	return t.Replace(f, counted)
}
