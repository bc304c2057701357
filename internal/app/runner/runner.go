// Package runner executes one run. It is a loop: runs.Execution records the last result and has
// run.Decide pick a directive, and an executor carries that out. The same code serves `run` in a
// terminal and the process that the daemon starts for a queued run.
package runner

import (
	"context"
	"runtime"
	"sync"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/app/sandbox"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
	workcopy "planwatchd/internal/work/copy"
)

// midEditWait is how long a run waits for a plan that is invalid or missing in the middle of an edit.
const midEditWait = 10 * time.Second

// Foreground runs an approved plan in this process. Cancelling ctx ends the
// command and leaves the plan ready to resume.
func Foreground(
	ctx context.Context, deps *app.Deps, target runs.Submission, machine sandbox.Machine, observer Observer,
) (view.Run, error) {
	x, err := runs.StartForeground(ctx, deps, target, SearchPath(machine.Env))
	if err != nil {
		return view.Run{}, err
	}
	defer runs.Sweep(ctx, deps, target.Root) // there may be no daemon to do it
	return x.End(ctx, execute(ctx, deps, x, machine, observer))
}

// Queued runs a run from the daemon's queue in this process. It does nothing if the run is no longer queued.
func Queued(ctx context.Context, deps *app.Deps, id int, env []string) error {
	x, err := runs.StartQueued(ctx, deps, id)
	if x != nil {
		machine := sandbox.On(context.WithoutCancel(ctx), deps, env)
		_, err = x.End(ctx, execute(ctx, deps, x, machine, nil))
	}
	return err
}

// SearchPath returns the PATH of an environment.
func SearchPath(env []string) string { return sandbox.Getenv(env)("PATH") }

// runner is one run in this process.
type runner struct {
	exec       *runs.Execution
	shell      *shell
	timeout    time.Duration // for a command whose action states none
	advanced   bool          // the plan has been read
	leftBehind []string      // what the copy lacks, as far as that has been said
	checks     checkCache
	socket     string // the daemon's
	machine    sandbox.Machine
	lanes      *lanes
	notices    sync.WaitGroup
	// translate makes a text name the run's work folder wherever it names the root.
	translate func(string) string
}

func execute(
	ctx context.Context, deps *app.Deps, x *runs.Execution, machine sandbox.Machine, observer Observer,
) run.Transition {
	// Each directive leaves garbage beside a small heap. This block, whose pages are never touched, makes collections
	// rarer. A higher GC percent would too, but would multiply the large heap of a large project's copy.
	defer runtime.KeepAlive(make([]byte, 16<<20))
	if err := x.Begin(); err != nil {
		return x.Progress.BrokenBy(err)
	}
	if terms := x.Run.Approval.Agent; x.Run.Agent != "" {
		if err := machine.Keeps(*terms); err != nil {
			problem := fault.From(err)
			return run.Transition{Cause: run.AgentTrouble, Detail: problem.Message, Fix: problem.Hint.String()}
		}
	}
	if err := x.PrepareWork(ctx); err != nil && ctx.Err() != nil {
		return run.Transition{Cause: run.Cancel}
	} else if err != nil {
		return run.Transition{Cause: run.CopyFailed, Err: err}
	}
	env := machine.Env
	translate := x.Worktree().Translator()
	if x.Run.Branch != "" {
		env = translated(env, translate)
	}
	sh, err := openShell(x.Run.WorkDir, x.Run.Log, env, observer, x.NoteGroups)
	if err != nil {
		return x.Progress.BrokenBy(err)
	}
	defer sh.close()
	if x.Run.Agent != "" {
		defer sh.shareActivity(x.NoteActivities)()
	}
	for _, left := range x.Worktree().LeftBehind() {
		sh.say(view.LeftOutOfWorktree(left.Path, left.Why == workcopy.Unreadable))
	}
	r := &runner{exec: x, shell: sh, timeout: deps.Config.Timeout, translate: translate}
	r.checks = checkCache{}
	r.lanes = newLanes()
	r.socket = deps.Paths.Socket
	r.machine = machine
	ending := r.loop(ctx)
	r.notices.Wait()
	sh.log.note(string(ending.Cause.State()) + ": " + view.Transition(ending).Message)
	return ending
}

func (r *runner) loop(ctx context.Context) run.Transition {
	var last run.Result
	for {
		directive := r.inWorkFolder(r.nextDirective(ctx))
		if directive.Kind == run.End {
			r.lanes.endAll()
			r.pause(ctx, directive.Ending, last)
			r.watchPerson(ctx, directive.Ending)
			r.exec.SavePatches(ctx)
			r.finishMove(ctx, directive.Ending)
			return directive.Ending
		}
		r.warnOfSnapshot(r.exec.SetOnShift(ctx, directive.WorksInCheckout()))
		last = r.executor(directive)(ctx, directive)
		if !directive.VerifyFollows {
			r.shell.releaseGroups()
		}
		r.exec.Progress.Record(last)
	}
}

// nextDirective records the last result and returns what to do next. It waits a while for a plan that is in mid-edit.
func (r *runner) nextDirective(ctx context.Context) run.Directive {
	if directive, found := r.exec.Progress.Immediate(); found {
		return directive
	}
	for deadline := time.Now().Add(midEditWait); ; time.Sleep(50 * time.Millisecond) {
		r.exec.HasTurnToCollect = r.lanes.firstEnded() != 0
		decision, warnings, err := r.exec.Advance(ctx, func(d run.Directive) { r.prepare(ctx, r.inWorkFolder(d)) })
		if err == nil {
			r.advanced = true
			r.announce(ctx, decision, warnings)
			return decision.Directive
		}
		givingUp := time.Now().After(deadline) || ctx.Err() != nil || !r.advanced && r.exec.Run.Foreground
		if ending, ends := r.endingFor(err, givingUp); ends {
			return run.Directive{Kind: run.End, Ending: ending}
		}
	}
}

// endingFor says how a failed Advance ends the run, unless it is worth trying again.
func (r *runner) endingFor(err error, givingUp bool) (run.Transition, bool) {
	if fault.Is(err, fault.NoPlan) {
		ending, sure := r.exec.Lost()
		return ending, sure || givingUp
	}
	temporary := fault.Is(err, fault.InvalidPlan) || fault.Is(err, fault.Busy)
	return r.exec.Progress.BrokenBy(err), givingUp || !temporary
}

func (r *runner) announce(ctx context.Context, d run.Decision, warnings []string) {
	for _, unrecorded := range d.Unrecorded {
		warnings = append(warnings, view.Unrecorded(unrecorded))
	}
	for _, warning := range warnings {
		r.shell.say("warning: " + text.Escape(warning))
	}
	for _, event := range d.Events {
		if line := view.AgentEvent(event); line != "" {
			r.shell.say(line)
		}
		if event.Kind == run.HeldUp {
			r.notify(r.exec.HeldUpNotice(context.WithoutCancel(ctx), event.Ending))
		}
	}
	for _, line := range view.Announcements(d.Announcements) {
		r.shell.say(line)
	}
}

// notify sends a notice without holding up the lanes.
func (r *runner) notify(send func() error) {
	r.notices.Go(func() {
		if err := send(); err != nil {
			r.shell.say("warning: " + text.Escape(err.Error()))
		}
	})
}
