package project

import (
	"cmp"
	"context"
	"errors"
	"os/exec"

	"planwatchd/internal/project/planfiles"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/work/git"
)

// ReportInput gathers what is known about a plan that has been seen, less what git
// says: AskGit can take long, and should not hold the lock. all is the root's plans.
func (tx *ReadTx) ReportInput(f *planfiles.File, all []*planfiles.File) recovery.Input {
	record := tx.Ledger.Plans[f.Path]
	e := recovery.Input{
		Path:      tx.Files.Abs(f.Path),
		Plan:      tx.Project.ForDisplay(f),
		Prose:     f.Prose(),
		Saved:     record.EditedAt,
		Changed:   record.ChangedAt,
		Verdict:   tx.Project.Verdict(f, record),
		Files:     map[string]recovery.FileState{},
		MovedFrom: record.MovedFrom,
		Ahead:     recovery.EarlierOf(record.Ahead),
	}
	for _, other := range all {
		if other.Path != f.Path && other.Plan.ID == f.Plan.ID && f.Plan.ID != "" {
			e.Twins = append(e.Twins, other.Path)
		}
	}
	workDir := tx.Project.WorkDirOf(f)
	for n := range f.Plan.Actions {
		for _, path := range n.Produces() {
			if _, probed := e.Files[path]; probed {
				continue
			}
			if exists, modified, inside := workDir.Probe(path); inside {
				e.Files[path] = recovery.FileState{Exists: exists, Modified: modified}
			}
		}
	}
	return e
}

// AskGit returns the state of the repository in a plan's worktree, or with "" in the root.
// It is nil outside one, and where git is not installed.
func (p *Project) AskGit(ctx context.Context, worktree string) *recovery.Git {
	repo := git.Repo{Dir: cmp.Or(worktree, p.Files.Root)}
	if !repo.Exists() {
		return nil
	}
	changes, err := repo.Changes(ctx)
	if errors.Is(err, exec.ErrNotFound) {
		return nil
	}
	state := &recovery.Git{Branch: repo.Branch(), Changes: append([]string{}, changes...), Commits: []string{}}
	if err != nil {
		state.Error = err.Error()
		return state
	}
	state.Commits = append(state.Commits, repo.Commits(ctx)...)
	return state
}
