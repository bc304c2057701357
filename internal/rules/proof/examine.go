package proof

import (
	"cmp"
	"slices"
)

// Findings is what the checks have shown of some work.
type Findings struct {
	// Own and Plan are the results of those checks on the files as they were left.
	Own, Plan Result
	// Before is the step's own check ahead of the work.
	Before Result
	// Broken is another step's check that the work has turned to failing, or nil.
	Broken *Outcome
	// ChangedNothing says that the agent changed no file, and OnlyCheckFiles that it changed no work.
	ChangedNothing, OnlyCheckFiles bool
	// NeedsRewrite is set if checks fail with the check files as they were before the step, and NeedsEither if they do
	// with files that may be work too. NeedsEarlier is set if they do with the check files from before the plan.
	NeedsRewrite, NeedsEither, NeedsEarlier *Reliance
	// OnOldWork is the step's check, or else --check, with its new tests and the old work.
	OnOldWork Result
	// Changed has the files, less dependencies.
	Changed []string
	// CheckFiles has those that were there before, and have been changed.
	CheckFiles []string
	// Marked is as in Changes.
	Marked []string
	// Slow has the commands that took longer than SlowCheck.
	Slow []string
	// Outside is a digest of the scripts outside the project that Own and Plan run, or "".
	Outside string
	// Doubt says why the checks cannot be trusted, or is "".
	Doubt string

	passed []Check
	failed []Outcome // among Checks.Others
}

// Outcome is a check with its result.
type Outcome struct {
	Check  Check
	Result Result
}

// Reliance says that checks pass only because some files were changed.
type Reliance struct {
	Files    []string
	Failures []Outcome
}

// Commands returns those of the checks. r may be nil.
func (r *Reliance) Commands() (commands []string) {
	if r == nil {
		return nil
	}
	for _, f := range r.Failures {
		commands = append(commands, f.Check.Command)
	}
	return commands
}

// Refused returns a path that confinement kept one of the checks from writing, or "".
func (f *Findings) Refused() string {
	return cmp.Or(f.Own.Refused, f.Plan.Refused, cmp.Or(f.Broken, &Outcome{}).Result.Refused)
}

// Passed returns the checks that have passed on the files as they were left.
func (f *Findings) Passed() []Check { return f.passed }

// AfterAttempt runs the checks on the files as an agent left them. before is its own check ahead of the work.
func AfterAttempt(lab Lab, checks Checks, before Result, changes Changes) Findings {
	f := Findings{Before: before, ChangedNothing: !changes.Any}
	f.Own = f.run(lab, checks.Own)
	f.Plan = f.run(lab, checks.Plan)
	if f.Own.Failed() {
		return f
	}
	for _, check := range checks.Others {
		// A gutted test must not land because its check is slow.
		if !check.IsSlow || len(changes.Rewritten)+len(changes.Settings) > 0 {
			f.rerun(lab, check)
		}
	}
	return f
}

// run runs a check, if there is one, on the files as they were left.
func (f *Findings) run(lab Lab, check Check) Result {
	if check.Command == "" {
		return Result{}
	}
	return f.note(check, lab.Run(Mix{}, check))
}

func (f *Findings) note(check Check, result Result) Result {
	if result.Took > SlowCheck {
		f.Slow = append(f.Slow, check.Command)
	}
	if result.Passed() && !slices.ContainsFunc(f.passed, func(c Check) bool { return c.Command == check.Command }) {
		f.passed = append(f.passed, check)
	}
	return result
}

// rerun runs another step's check. It gets a second try before anyone is blamed.
func (f *Findings) rerun(lab Lab, check Check) {
	if !f.run(lab, check).Failed() {
		return
	}
	if result := f.note(check, lab.Run(Mix{Purpose: SecondTry}, check)); result.Failed() {
		f.failed = append(f.failed, Outcome{check, result})
	}
}

// Experiment goes on from AfterAttempt, with the changes as the checks left them. earlier is what the plan has
// changed so far, this step included, in the files that its earlier steps changed.
func (f *Findings) Experiment(lab Lab, checks Checks, changes, earlier Changes) {
	f.NoteFiles(changes)
	if f.Own.Failed() {
		return
	}
	hasNewTests := len(changes.Added)+len(changes.Rewritten) > 0
	// An install, or another step's work, may be what makes it pass.
	if f.Before.Failed() && f.Own.Passed() && (f.Before.Missing != "" || f.Before.IsOutdated && !hasNewTests) {
		f.Before = lab.Run(Mix{Purpose: BeforeWork}, checks.Own)
	}
	for _, failure := range f.failed {
		if f.Broken == nil && lab.Run(Mix{Purpose: BeforeWork}, failure.Check).Passed() {
			f.Broken = &failure
		}
	}
	f.NeedsRewrite, f.NeedsEither = reliance(lab, OldChecks, f.passed, changes)
	if f.NeedsRewrite != nil || f.NeedsEither != nil {
		return
	}
	oldWork := slices.Concat(changes.Work, changes.Either)
	f.OnlyCheckFiles = len(oldWork) == 0 && (hasNewTests || len(changes.Settings) > 0)
	proving := checks.Own
	result := f.Own
	if proving.Command == "" {
		proving = checks.Plan
		result = f.Plan
	}
	if !result.Passed() || result.NoTests || f.OnlyCheckFiles {
		return
	}
	if hasNewTests {
		f.OnOldWork = lab.Run(Mix{OldWork, oldWork}, proving)
	}
	if f.IsProved() {
		f.NeedsEarlier = onOriginals(lab, []Check{proving}, earlier)
	}
}

// NoteFiles takes in which files the work has changed.
func (f *Findings) NoteFiles(c Changes) {
	f.CheckFiles = c.Existing
	f.Marked = c.Marked
	f.Changed = slices.Concat(c.Work, c.Either, c.Added, c.Rewritten, c.Settings)
}

// IsProved reports whether a check that passes with the work fails without it.
func (f *Findings) IsProved() bool {
	if f.OnOldWork.Ran {
		return f.OnOldWork.Failed()
	}
	return f.Before.Failed() && f.Own.Passed() && !f.ChangedNothing
}

// reliance runs checks with changed check files as they were. It returns the failures that accuse the work, and
// those that only leave a doubt.
func reliance(lab Lab, purpose Purpose, checks []Check, c Changes) (rewrite, doubt *Reliance) {
	all := slices.Concat(c.Rewritten, c.Settings, c.Added)
	var accusing []Outcome
	var undecided []Check
	for _, failure := range failures(lab, Mix{purpose, all}, checks) {
		if failure.Result.TestFailed {
			accusing = append(accusing, failure)
		} else {
			undecided = append(undecided, failure.Check)
		}
	}
	// A check that fails with no failing test may only ask for a test that was not there yet.
	for _, failure := range failures(lab, Mix{purpose, c.Rewritten}, undecided) {
		if !failure.Result.NoTests {
			accusing = append(accusing, failure)
		}
	}
	if len(accusing) > 0 {
		rewrite = &Reliance{all, accusing}
	}
	if len(c.Either) == 0 {
		checks = undecided
	}
	isAccusing := func(c Check) bool { return slices.Contains(rewrite.Commands(), c.Command) }
	checks = slices.DeleteFunc(slices.Clone(checks), isAccusing)
	unclear := slices.Concat(c.Either, c.Settings)
	if failed := failures(lab, Mix{purpose, unclear}, checks); len(failed) > 0 {
		return rewrite, &Reliance{unclear, failed}
	}
	if len(c.Either) == 0 || len(c.Rewritten) == 0 {
		return rewrite, nil
	}
	// A failure that is hidden in a test and in a manifest too shows only with both as they were.
	both := slices.Concat(all, c.Either)
	failed := slices.DeleteFunc(failures(lab, Mix{purpose, both}, checks), func(o Outcome) bool {
		return !o.Result.TestFailed
	})
	if len(failed) > 0 {
		doubt = &Reliance{both, failed}
	}
	return rewrite, doubt
}

// onOriginals returns the failures of checks with the check files from before the plan, or nil.
func onOriginals(lab Lab, checks []Check, earlier Changes) *Reliance {
	rewrite, doubt := reliance(lab, OriginalChecks, checks, earlier.existingOnly())
	if rewrite == nil || doubt == nil {
		return cmp.Or(rewrite, doubt)
	}
	return &Reliance{earlier.Existing, slices.Concat(rewrite.Failures, doubt.Failures)}
}

// failures runs checks on a mix. One with no old file is known to pass.
func failures(lab Lab, mix Mix, checks []Check) (failed []Outcome) {
	if len(mix.Old) == 0 {
		return nil
	}
	for _, check := range checks {
		if result := lab.Run(mix, check); result.Failed() {
			failed = append(failed, Outcome{check, result})
		}
	}
	return failed
}

// AtEnd runs all checks on a plan's final files. Broken is then the first step's check that fails.
// If all pass, NeedsEarlier has those that fail with the check files from before the plan.
func AtEnd(lab Lab, checks Checks, earlier Changes) (f Findings) {
	f.Plan = f.run(lab, checks.Plan)
	for _, check := range checks.Others {
		f.rerun(lab, check)
		if len(f.failed) > 0 {
			f.Broken = &f.failed[0]
			return f
		}
	}
	if f.Plan.Failed() {
		return f
	}
	for _, check := range checks.OfCommands {
		f.run(lab, check)
	}
	f.NeedsEarlier = onOriginals(lab, f.passed, earlier)
	return f
}
