package ops

import (
	"context"
	"errors"
	"os/exec"
	"slices"

	"planwatchd/internal/fault"
	"planwatchd/internal/plan"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/workspace"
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
func (o *Ops) Recover(ctx context.Context, target Target, caller Caller, dryRun bool) (result Recovery, err error) {
	project := o.Project(target.Root)
	files, _, err := o.files(target.Root)
	if err != nil {
		return result, err
	}
	elsewhere, git := project.Search(ctx, files), askGit(ctx, project)
	m := explicit
	if dryRun {
		m = reading
	}
	counts := false // kept across attempts, since the first remembers the session
	result.Warnings, err = o.transact(ctx, target.Root, m, func(t *tx) error {
		for _, f := range elsewhere {
			if isOpen(f) {
				t.observe(f)
			}
		}
		files, err := scan(project, t.ledger)
		if err != nil {
			return err
		}
		t.survey(files)
		result.Missing = t.missing()
		f, err := t.toRecover(target, files)
		if fault.Is(err, fault.NoPlan) && len(result.Missing) > 0 {
			return nil
		} else if err != nil {
			return err
		}
		record := t.observe(f)
		evidence := t.evidence(f, files, git)
		if session := caller.session(t.ledger); !dryRun && f.Plan.Valid() && f.Plan.Status.Open() {
			if counts = counts || countsOnce(record, session); counts {
				next := f.Plan.Clone()
				t.countRecovery(next)
				if result.Counted, err = t.write(f, next, plan.Stages{}); err != nil {
					return err
				}
				t.observe(f)
			}
			if session.ID != "" && evidence.Verdict != recovery.Active {
				own(record, session)
			}
		}
		evidence.Plan = f.Plan
		report := recovery.Build(evidence)
		result.Report = &report
		return nil
	})
	return result, err
}

// toRecover is open, except that --plan may also be a plan's id, and that a
// finished plan does not stand in for one that is missing.
func (t *tx) toRecover(target Target, files []*workspace.File) (*workspace.File, error) {
	if target.Plan == "" {
		if len(t.missing()) > 0 {
			files = slices.DeleteFunc(slices.Clone(files), func(f *workspace.File) bool { return !isOpen(f) })
		}
		return choose(target.Root, files)
	}
	f, err := t.open(target)
	path, _ := t.project.Rel(target.Plan)
	for _, other := range files {
		if record := t.ledger.Plans[other.Path]; err != nil && (record.MovedFrom == path || other.Plan.ID == path) {
			return other, nil
		}
	}
	return f, err
}

// askGit returns nil outside a repository, and where git is not installed.
func askGit(ctx context.Context, project workspace.Project) *recovery.Git {
	if !project.InGit() {
		return nil
	}
	changes, err := project.Changes(ctx)
	if errors.Is(err, exec.ErrNotFound) {
		return nil
	}
	git := &recovery.Git{Branch: project.Branch(), Changes: append([]string{}, changes...), Commits: []string{}}
	if err != nil {
		git.Error = err.Error()
		return git
	}
	git.Commits = append(git.Commits, project.Commits(ctx)...)
	return git
}

// evidence gathers what is known about a plan that has been observed.
func (t *tx) evidence(f *workspace.File, all []*workspace.File, git *recovery.Git) recovery.Evidence {
	record := t.ledger.Plans[f.Path]
	e := recovery.Evidence{
		Path: t.project.Abs(f.Path), Plan: f.Plan, Saved: record.ChangedAt, Verdict: t.verdict(t.project.Root, f, record), Git: git,
		Files: map[string]recovery.FileState{}, MovedFrom: record.MovedFrom, Ahead: earlier(record.Ahead),
	}
	for _, other := range all {
		if other.Path != f.Path && other.Plan.ID == f.Plan.ID && f.Plan.ID != "" {
			e.Twins = append(e.Twins, other.Path)
		}
	}
	for n := range f.Plan.Actions {
		for _, path := range n.Files {
			if _, probed := e.Files[path]; probed {
				continue
			}
			if exists, modified, inside := t.project.Probe(path); inside {
				e.Files[path] = recovery.FileState{Exists: exists, Modified: modified}
			}
		}
	}
	return e
}
