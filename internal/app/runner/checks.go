package runner

import (
	"cmp"
	"context"
	"time"

	"planwatchd/internal/project/worklog"
	"planwatchd/internal/rules/proof"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

// trialTime is how long the checks of later steps are tried for, all together.
const trialTime = time.Minute

func (r *runner) trial(ctx context.Context, d run.Directive, work *worklog.Writer) (run.Result, error) {
	if err := work.Fresh(ctx, d.Node.Key); err != nil {
		return run.Result{}, err
	}
	defer work.Leave()
	l := r.newLab(ctx, d, work)
	result, err := l.result(proof.Findings{Plan: l.Run(proof.Mix{}, d.Checks.Plan)})
	if result.Findings.Plan.Failed() {
		job := l.job(proof.Mix{}, d.Checks.Plan)
		job.Purpose = proof.InCheckout
		result.PassesInCheckout = r.check(ctx, job, d.Checks.Plan).Failure == ""
		result.Copy.Lacks = lacking(work)
		return result, err
	}
	tried := []proof.Outcome{{Check: d.Checks.Own, Result: l.Run(proof.Mix{}, d.Checks.Own)}}
	began := time.Now()
	for _, check := range d.Checks.Others {
		left := trialTime - time.Since(began)
		if left <= 0 {
			break
		}
		check.Timeout = min(left, cmp.Or(check.Timeout, r.timeout))
		tried = append(tried, proof.Outcome{Check: check, Result: l.Run(proof.Mix{}, check)})
		if time.Since(began) >= trialTime {
			delete(r.checks, l.key(proof.Mix{}, check)) // it did not get its time
		}
	}
	notes := view.TrialNotes(tried)
	for _, note := range notes {
		r.shell.say(note)
	}
	r.exec.NoteTrial(ctx, notes)
	return l.result(result.Findings)
}

func (r *runner) baseline(ctx context.Context, d run.Directive, work *worklog.Writer) (run.Result, error) {
	r.warnOfSnapshot(r.exec.UndoLog().EndWork(ctx, d.Plan))
	err := work.Fresh(ctx, d.Node.Key)
	if err == nil && d.IsNew {
		err = work.Forget(d.Node.Key)
	}
	if err != nil {
		return run.Result{}, err
	}
	l := r.newLab(ctx, d, work)
	found := proof.Findings{Own: l.Run(proof.Mix{}, d.Checks.Own), Plan: l.Run(proof.Mix{}, d.Checks.Plan)}
	if !d.IsNew {
		work.Leave() // the copy is made anew, with any saved work
	} else if l.hasRun {
		work.Tidy(ctx)
	}
	return l.result(found)
}

func (r *runner) judge(ctx context.Context, d run.Directive, work *worklog.Writer) (run.Result, error) {
	action := d.Node.Key
	text := d.LandingText()
	l := r.newLab(ctx, d, work)
	if len(d.Checks.Commands()) == 0 {
		changes, err := work.Changes(action, l.project())
		found := proof.Findings{ChangedNothing: !changes.Any}
		found.NoteFiles(changes)
		return run.Result{Findings: found}, err
	}
	conflicts, err := work.Resume(ctx, action)
	if err != nil || len(conflicts) > 0 {
		return run.Result{Status: run.Contested, Paths: conflicts}, err
	}
	if err := work.SaveResumed(ctx, action, text); err != nil {
		return run.Result{}, err
	}
	asLeft := work.Copy().Captured(nil)
	r.checks.dropFailures(func(key checkKey) bool { return key.files == asLeft })
	var changes, earlier proof.Changes
	changes, l.err = work.Changes(action, l.project())
	found := proof.AfterAttempt(l, d.Checks, d.Before, changes)
	if l.hasRun && !l.isCutOff && l.err == nil {
		l.err = work.SaveChecked(ctx, action, text)
	}
	if l.hasRun && !l.isCutOff && l.err == nil {
		for key, result := range r.checks { // they hold for the files as the checks have left them
			if key.files == asLeft {
				key.files = work.Copy().Captured(nil)
				r.checks[key] = result
			}
		}
		changes, l.err = work.Changes(action, l.project())
	}
	if l.err == nil {
		earlier, l.err = work.EarlierChanges(ctx, action, l.project())
	}
	found.Experiment(l, d.Checks, changes, earlier)
	return l.result(found)
}

func (r *runner) finalChecks(ctx context.Context, d run.Directive, work *worklog.Writer) (run.Result, error) {
	if err := work.Fresh(ctx, d.Node.Key); err != nil {
		return run.Result{}, err
	}
	defer work.Leave()
	l := r.newLab(ctx, d, work)
	var earlier proof.Changes
	earlier, l.err = work.EarlierChanges(ctx, d.Node.Key, l.project())
	return l.result(proof.AtEnd(l, d.Checks, earlier))
}
