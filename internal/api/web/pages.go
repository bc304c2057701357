package web

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"planwatchd/internal/app"
	"planwatchd/internal/app/plans"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/view/report"
)

// content is what a template draws. Each page fills in the fields that it needs.
type content struct {
	Page, Title string
	// IsFile says that the page stands alone: it has its styles inside, and no script, form or link to another.
	IsFile bool
	Notice []string

	Board  plans.Board
	Report report.Report
	// Step is the one that is shown, between the actions Previous and Next. Any may be nil.
	Step, Previous, Next *report.Step
	Diff                 diff
	Diffs                map[string]diff // by step
	Logs                 runs.Logs
	Text                 string
	Problem              *fault.Error
}

func (s *Server) board(w http.ResponseWriter, r *http.Request) {
	s.write(w, http.StatusOK, content{Page: "board", Title: "Plans", Board: plans.BoardOf(r.Context(), s.deps, s.here)})
}

// page serves one page about a plan. fill adds what that needs beside the report.
func (s *Server) page(name string, fill func(*http.Request, *content) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		found, err := s.reportFor(r)
		c := content{Page: name, Title: found.Title, Report: found}
		if said, ok := s.notices.Load(r.FormValue("notice")); ok {
			c.Notice, _ = said.([]string)
		}
		if err == nil {
			err = fill(r, &c)
		}
		if err != nil {
			s.fail(w, fault.From(err), "")
			return
		}
		s.write(w, http.StatusOK, c)
	}
}

// reportFor reports on the plan that a link names.
func (s *Server) reportFor(r *http.Request) (report.Report, error) {
	query := r.URL.Query()
	target := app.Target{Root: query.Get("root"), Plan: query.Get("path")}
	if !slices.Contains(plans.Projects(s.deps, s.here), target.Root) {
		return report.Report{}, fault.New(fault.NotFound, "planwatchd does not know that project").
			WithHint("`planwatchd add DIR` adds one")
	}
	return plans.FollowReport(r.Context(), s.deps, target, plan.Key(query.Get("key")))
}

func (s *Server) overview(*http.Request, *content) error { return nil }

func (s *Server) step(r *http.Request, c *content) error {
	id := r.FormValue("id")
	c.Step = c.Report.Find(id)
	if c.Step == nil || c.Step.Type != plan.Action {
		return fault.New(fault.NotFound, "the plan has no step %s", text.Quote(id, 40)).WithHint("it may have been edited")
	}
	c.Title = c.Step.Node + " " + c.Step.Label
	isPast := false
	for i, other := range c.Report.Steps {
		switch {
		case other.Node == id:
			isPast = true
		case other.Type != plan.Action || other.Outcome == report.Skipped:
		case !isPast:
			c.Previous = &c.Report.Steps[i]
		case c.Next == nil:
			c.Next = &c.Report.Steps[i]
		}
	}
	c.Diff = diffOf(r.Context(), s.deps, c.Report, id, r.Header.Get(shownDiff))
	return nil
}

// shownDiff is the header in which a page that is refreshing names the diff that it has.
const shownDiff = "X-Shown-Diff"

func (s *Server) changes(r *http.Request, c *content) error {
	c.Diff = diffOf(r.Context(), s.deps, c.Report, "", r.Header.Get(shownDiff))
	return nil
}

func (s *Server) log(r *http.Request, c *content) error {
	const limit = 256 << 10
	if c.Report.Run == nil {
		return nil
	}
	f := form{report: c.Report, id: r.FormValue("run")}
	if f.id == "" {
		f.id = strconv.Itoa(c.Report.Run.ID)
	}
	id, err := f.runID()
	if err != nil {
		return err
	}
	c.Logs, err = runs.LogsOf(r.Context(), s.deps, c.Report.Root, id, limit)
	if c.Logs.Truncated {
		_, c.Logs.Output, _ = strings.Cut(c.Logs.Output, "\n")
	}
	return err
}

func (s *Server) recovery(r *http.Request, c *content) error {
	if c.Report.Archived {
		return nil
	}
	found, err := plans.Recover(r.Context(), s.deps, app.Target{Root: c.Report.Root, Plan: c.Report.Path}, true)
	if err == nil && found.Report != nil {
		c.Text = found.Text(recovery.Full)
	}
	return err
}

// fail shows an error with its fix, and the words that the person had typed.
func (s *Server) fail(w http.ResponseWriter, problem *fault.Error, typed string) {
	status := http.StatusConflict
	if problem.Code == fault.NotFound || problem.Code == fault.NoPlan {
		status = http.StatusNotFound
	}
	s.write(w, status, content{Page: "error", Title: "That did not work", Problem: problem, Text: typed})
}

func (s *Server) write(w http.ResponseWriter, status int, c content) {
	page, err := s.pages.render(c)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(page) // the browser has gone
}

// WriteReport writes a report with each step's diff, as one HTML file that needs nothing else.
func WriteReport(ctx context.Context, deps *app.Deps, r report.Report, w io.Writer) error {
	c := content{Page: "file", Title: r.Title, IsFile: true, Report: r, Diffs: map[string]diff{}}
	for _, step := range r.Steps {
		if step.Type == plan.Action {
			c.Diffs[step.Node] = diffOf(ctx, deps, r, step.Node, "")
		}
	}
	page, err := parsePages().render(c)
	if err == nil {
		_, err = w.Write(page)
	}
	return err
}
