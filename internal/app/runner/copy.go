package runner

import (
	"context"
	"slices"
	"strings"

	"planwatchd/internal/project/worklog"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
	workcopy "planwatchd/internal/work/copy"
)

// workExecutor is an executor that needs the plan's work log.
type workExecutor func(context.Context, run.Directive, *worklog.Writer) (run.Result, error)

// withWork makes an executor of one. An error of its own says that the work was not done.
func (r *runner) withWork(execute workExecutor) executor {
	return func(ctx context.Context, d run.Directive) (result run.Result) {
		work, err := r.exec.WorkLog(ctx)
		if err == nil {
			result, err = execute(ctx, d, work.Lane(d.Lane))
			r.sayLeftBehind(work)
		}
		switch {
		case err != nil && ctx.Err() != nil:
			return run.Result{Directive: d, Status: run.NotBegun}
		case err != nil:
			return run.Result{Directive: d, Status: run.NotBegun, Err: err}
		}
		result.Directive = d
		return result
	}
}

// sayLeftBehind names, once, each thing that the copy lacks.
func (r *runner) sayLeftBehind(work *worklog.Writer) {
	for _, left := range work.LeftBehind() {
		if !slices.Contains(r.leftBehind, left.Path) && r.exec.Run.Agent != "" {
			r.leftBehind = append(r.leftBehind, left.Path)
			r.shell.say(view.LeftOutOfCopy(left.Path, left.Why == workcopy.Unreadable))
		}
	}
}

// repositoryVariables would lead git from the copy to the user's own repository.
var repositoryVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
}

// enter has the shell start its jobs in the copy, until leave is called. Their environment names the copy wherever
// it named the checkout, as that of an activated virtualenv does.
func (sh *shell) enter(c *workcopy.Copy) (leave func()) {
	dir := sh.dir
	env := sh.env
	sh.dir = c.WorkDir()
	sh.env = translated(env, c.Translate)
	sh.env = append(sh.env, "GIT_CEILING_DIRECTORIES="+c.Dir()) // the agent may delete the copy's .git
	return func() {
		sh.dir = dir
		sh.env = env
	}
}

// translated returns an environment for work in a copy or a worktree, whose paths translate gives.
func translated(env []string, translate func(string) string) (result []string) {
	for _, variable := range env {
		switch name, _, _ := strings.Cut(variable, "="); {
		case name == "HOME" || strings.HasPrefix(name, "PLANWATCHD_"):
			result = append(result, variable)
		case !slices.Contains(repositoryVariables, name):
			result = append(result, translate(variable))
		}
	}
	return result
}

// inWorkFolder keeps a directive that spells out the checkout's path from leaving a branch's worktree.
func (r *runner) inWorkFolder(d run.Directive) run.Directive {
	d.Command = r.translate(d.Command)
	return d
}

// recorded has the work log note what an executor changes in the checkout, in a run with an agent or a branch.
func (r *runner) recorded(execute executor) executor {
	if r.exec.Run.Agent == "" && r.exec.Run.Branch == "" {
		return execute
	}
	return func(ctx context.Context, d run.Directive) run.Result {
		isRollback := d.Kind == run.RollBack || d.Kind == run.Restore
		work, err := r.exec.WorkLog(ctx)
		if err == nil {
			err = work.BeginCommand(ctx, d.Node.Key, isRollback)
		}
		// Only a commit needs the changes. A rollback may be what frees a full disk.
		if err != nil && ctx.Err() == nil && d.Kind == run.Act && r.exec.Run.Branch != "" {
			return run.Result{Directive: d, Status: run.NotBegun, Err: err}
		}
		result := execute(ctx, d)
		if err == nil && (!d.VerifyFollows || result.Status != run.Succeeded) {
			err = work.Capture(context.WithoutCancel(ctx))
		}
		r.warnOfWorkLog(d.Node.ID, err)
		return result
	}
}

// watchPerson has the work log note what a person changes in a branch's worktree while the run waits for them.
func (r *runner) watchPerson(ctx context.Context, ending run.Transition) {
	if r.exec.Run.Branch == "" || !ending.Cause.LeavesWorkToPerson() {
		return
	}
	work, err := r.exec.WorkLog(ctx)
	if err == nil {
		err = work.BeginCommand(ctx, ending.Node.Key, ending.Node.RollbackState.IsUnfinished())
	}
	r.warnOfWorkLog(ending.Node.ID, err)
}
