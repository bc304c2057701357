package runner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"strings"

	"planwatchd/internal/project/worklog"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/proof"
	"planwatchd/internal/rules/run"
	workcopy "planwatchd/internal/work/copy"
)

// checkKey names a command on some files.
type checkKey struct {
	files          workcopy.Fingerprint
	command, fence string
	outside        string // as in proof.Findings
}

// checkCache has the results of a run's checks, so that none is run twice on the same files.
type checkCache map[checkKey]proof.Result

// dropFailures is for work outside the files, such as starting a server, that may make a check pass.
func (c checkCache) dropFailures(isAffected func(checkKey) bool) {
	maps.DeleteFunc(c, func(key checkKey, result proof.Result) bool { return result.Failed() && isAffected(key) })
}

// lab runs one directive's checks in the copy. Once it is cut off or has met an error, it runs no more.
type lab struct {
	runner *runner
	work   *worklog.Writer
	d      run.Directive
	// run and mix are bound to the directive's context.
	run func(Job, proof.Check) Exit
	mix func(proof.Mix) error

	hasRun, isCutOff bool
	err              error
}

func (r *runner) newLab(ctx context.Context, d run.Directive, work *worklog.Writer) *lab {
	return &lab{
		runner: r, work: work, d: d,
		mix: func(m proof.Mix) error { return work.Mix(ctx, d.Node.Key, m) },
		run: func(job Job, check proof.Check) Exit {
			defer r.shell.enter(work.Copy())()
			defer r.confineChecks(work.Copy())()
			return r.check(ctx, job, check)
		},
	}
}

func (r *runner) check(ctx context.Context, job Job, check proof.Check) Exit {
	defer r.shell.endGroups() // what a check leaves running would be there for the next one
	capped, cancel := context.WithDeadline(ctx, r.exec.Run.Deadline())
	defer cancel()
	return r.shell.run(capped, job, cmp.Or(check.Timeout, r.timeout))
}

func (l *lab) key(m proof.Mix, check proof.Check) checkKey {
	key := checkKey{command: check.Command, fence: check.Fence, outside: l.outside(check)}
	switch c := l.work.Copy(); {
	case m.Purpose == proof.BeforeWork || l.d.Kind != run.Judge && m.Purpose != proof.OriginalChecks:
		key.files = c.Synced()
	case m.Purpose == proof.OriginalChecks:
		key.files, l.err = l.work.OriginalsFingerprint(m.Old)
	default:
		key.files = c.Captured(m.Old)
	}
	return key
}

// Run implements proof.Lab.
func (l *lab) Run(m proof.Mix, check proof.Check) proof.Result {
	if check.Command == "" || l.isCutOff || l.err != nil {
		return proof.Result{}
	}
	key := l.key(m, check)
	if result, found := l.runner.checks[key]; found && m.Purpose != proof.SecondTry && l.err == nil {
		return result
	}
	if m.Purpose != proof.AsLeft && m.Purpose != proof.SecondTry && l.err == nil {
		l.err = l.mix(m)
	}
	if l.err != nil {
		return proof.Result{}
	}
	l.hasRun = true
	job := l.jobInCopy(m, check)
	job.LikelyNext = new(l.jobInCopy(m, l.d.Checks.LikelyAfter(check)))
	exit := l.run(job, check)
	if exit.Cancelled {
		l.isCutOff = true
		return proof.Result{}
	}
	result := resultOf(exit)
	l.runner.checks[key] = result
	return result
}

func resultOf(exit Exit) proof.Result {
	return proof.Result{
		Ran: true, Failure: exit.Failure, Output: strings.Join(exit.Tail, "\n"), Took: exit.Took,
		Refused: exit.Refused,
		Missing: exit.Signs.Missing, NoTests: exit.Signs.NoTests, TestFailed: exit.Signs.TestFailed,
	}
}

func (l *lab) job(m proof.Mix, check proof.Check) Job {
	d := l.d
	job := Job{
		Node: d.Node.ID, Label: d.Node.Text, Role: approval.Verify, Progress: d.Plan.Progress(),
		Command: l.runner.translate(check.Command), Fence: check.Fence, Purpose: m.Purpose,
	}
	switch check.Step {
	case "":
		job.Role = approval.PlanCheck
	case d.Node.ID:
	default:
		job.Of = check.Step
	}
	if d.Kind == run.Trial || d.Kind == run.Baseline {
		job.Purpose = proof.BeforeWork
	}
	job.IsRoutine = job.Of != "" || d.Kind == run.Judge && m.Purpose == proof.BeforeWork
	return job
}

func (l *lab) jobInCopy(m proof.Mix, check proof.Check) Job {
	job := l.job(m, check)
	job.Command = l.work.Copy().Translate(job.Command)
	return job
}

// project says how the checks' files are to be sorted.
func (l *lab) project() proof.Project {
	c := l.work.Copy()
	follow := func(file string) string {
		file = filepath.Join(c.WorkDir(), file)
		target, _ := filepath.EvalSymlinks(file) // most words name no file
		if inCopy, found := strings.CutPrefix(target, c.CopyTop()+"/"); found && target != file {
			return inCopy
		}
		return ""
	}
	project := proof.NewProject(strings.TrimPrefix(c.WorkDir()[len(c.CopyTop()):], "/"), l.d.Checks, follow)
	project.Conflicted = l.d.Conflicted
	return project
}

// result reports the findings, unless something kept the checks from being made.
func (l *lab) result(found proof.Findings) (run.Result, error) {
	switch {
	case l.isCutOff:
		return run.Result{Status: run.CutOff}, nil
	case errors.Is(l.err, worklog.ErrNoMix):
		found.Doubt = "its checks could not be tried on the old files, which something else has changed"
	case l.err != nil:
		return run.Result{}, l.err
	}
	return run.Result{Findings: found}, nil
}
