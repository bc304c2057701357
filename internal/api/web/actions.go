package web

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"planwatchd/internal/app"
	"planwatchd/internal/app/plans"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/view/report"
)

// form is what a button has sent about a plan.
type form struct {
	report report.Report
	target app.Target
	// id is a step's or a run's.
	id, text string
}

// action does what a button asks for, and then shows the plan with what that said.
func (s *Server) action(do func(context.Context, form) (said []string, err error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		f := form{id: r.PostFormValue("id"), text: strings.ReplaceAll(r.PostFormValue("text"), "\r\n", "\n")}
		var said []string
		var err error
		f.report, err = s.reportFor(r)
		f.target = app.Target{Root: f.report.Root, Plan: f.report.Path}
		if step := f.report.Find(f.id); err == nil && r.PostForm.Has("label") && markOf(step) != r.PostFormValue("label") {
			err = fault.New(fault.Conflict, "the plan was edited, and %s is no longer the step that you saw", f.id).
				WithHint("nothing was changed; look at the plan again")
		}
		if err == nil {
			said, err = do(context.WithoutCancel(r.Context()), f) // closing the tab must not leave it half done
		}
		if err != nil {
			s.fail(w, fault.From(err).For(hint.Address(f.report.Path)), f.text)
			return
		}
		id := rand.Text()
		s.notices.Store(id, said)
		w.Header().Set("Location", link("plan", f.report, "notice", id))
		w.WriteHeader(http.StatusSeeOther)
	}
}

// markOf stands for a step's label in a form. It is "" for nil.
func markOf(step *report.Step) string {
	if step == nil {
		return ""
	}
	return strconv.QuoteToASCII(step.Label)
}

func (s *Server) answer(ctx context.Context, f form) ([]string, error) {
	advice, err := plans.Answer(ctx, s.deps, f.target, f.id, f.text)
	return append(advice.Announcements, advice.Warnings...), err
}

func (s *Server) reject(ctx context.Context, f form) ([]string, error) {
	rejected, err := plans.Reject(ctx, s.deps, f.target, f.id, f.text)
	return append(rejected.Announcements, rejected.Warnings...), err
}

func (s *Server) cancel(ctx context.Context, f form) ([]string, error) {
	id, err := f.runID()
	if err != nil {
		return nil, err
	}
	ended, err := runs.Cancel(ctx, s.deps, f.target.Root, id)
	return []string{fmt.Sprintf("Run %d is %s.", ended.ID, ended.State), ended.Hint}, err
}

// runID returns the run that the form names, if it is one of the plan's.
func (f form) runID() (int, error) {
	for _, id := range f.report.Runs {
		if strconv.Itoa(id) == f.id {
			return id, nil
		}
	}
	return 0, fault.New(fault.NotFound, "the plan has no such run").WithHint("`planwatchd queue --all` lists the runs")
}
