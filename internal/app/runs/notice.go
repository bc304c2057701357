package runs

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"planwatchd/internal/app"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/host/notify"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

// NewNotice words a notice of an event. Its title names the project and what has happened. Empty lines are left out.
func NewNotice(e app.Event, what string, lines ...string) notify.Notice {
	project := "planwatchd"
	if e.Root != "" {
		project = text.Line(filepath.Base(e.Root), 60)
	}
	return notify.Notice{
		Event: string(e.Type), Time: e.Time, Root: e.Root, Path: e.Path, Run: e.Run, Node: e.Node,
		Title:  project + ": " + what,
		Body:   strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n"),
		Urgent: e.Type == app.PlanFailed || e.Type == app.RunEventType(run.Failed),
	}
}

// NoticeOf words the notice of a run that has ended or needs someone.
func NoticeOf(deps *app.Deps, r *run.Record) notify.Notice {
	e := EventOf(deps, r)
	what := "run " + string(r.State)
	if r.State == run.Waiting || r.State == run.Held {
		what = "run is " + string(r.State)
	}
	var summary string
	if r.Summary != nil {
		summary = view.SummaryBrief(r.Summary)
	}
	message := text.Line(r.Message, 300)
	if r.Question != "" {
		message = text.EscapeLines(r.Message)
	}
	fix := view.RunOf(r, e.Address()).Hint
	if r.PlanFailed {
		message = text.Line(e.Message, 300)
		fix = strings.TrimSuffix(MendAndRetry(e)+" Or "+fix, " Or ")
	}
	fix = text.Escape(fix) // clipping could cut off --plan
	return NewNotice(e, what, text.Line(r.Title, 100), summary, message, fix)
}

// MendAndRetry is what a notice says to do about a plan that has failed.
func MendAndRetry(e app.Event) string {
	return e.Address().Sprintf("Mend the cause, then run %s.", hint.Retry)
}

// SendOwnNotice gives on_notice the ending of a run that this process has made in a terminal,
// if it had an agent. No daemon does that for it, and its person may have walked away.
func SendOwnNotice(ctx context.Context, deps *app.Deps, id int) error {
	if len(deps.Config.OnNotice) == 0 {
		return nil
	}
	r, err := deps.Store.Run(id)
	if err != nil || !r.SendsOwnNotice() {
		return err
	}
	return notify.SendCommand(context.WithoutCancel(ctx), deps.Config.OnNotice, NoticeOf(deps, r))
}

// ReportsFailure reports whether a plan's failure is in the notice of a run with an agent, and so needs no other.
func ReportsFailure(deps *app.Deps, e app.Event) bool {
	return slices.ContainsFunc(OfRoot(deps, e.Root), func(r *run.Record) bool {
		return r.ReportsFailure(e.Saved) && r.Title == e.Title && deps.Files(r.Root).Abs(r.Plan) == e.Path
	})
}

// EventOf returns the event that follows a change of a run's state.
func EventOf(deps *app.Deps, r *run.Record) app.Event {
	return app.Event{
		Type: app.RunEventType(r.State), Root: r.Root, Time: deps.Now(), Path: deps.Files(r.Root).Abs(r.Plan),
		Title: r.Title, Run: r.ID, Node: r.Node, Message: view.BriefOf(r),
	}
}

// HeldUpNotice returns what tells a person of a step that waits for them, and may be called from any goroutine.
// The daemon cannot do that, since the run's state stays as it is.
func (x *Execution) HeldUpNotice(ctx context.Context, ending run.Transition) (send func() error) {
	e := EventOf(x.deps, x.Run)
	e.Type = app.StepWaiting
	e.Node = ending.Node.ID
	message, fix := view.HeldUpNotice(ending)
	notice := NewNotice(e, "a step is waiting", text.Line(x.Run.Title, 100), text.EscapeLines(message),
		text.Escape(fix.For(e.Address()).String()))
	settings := x.deps.Config
	isAway := !x.Run.Foreground
	return func() error {
		if settings.Notify && isAway {
			_ = notify.Send(ctx, notice) // there may be no desktop
		}
		if len(settings.OnNotice) == 0 {
			return nil
		}
		return notify.SendCommand(ctx, settings.OnNotice, notice)
	}
}
