package recovery

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/view"
)

// page collects the lines of a report.
type page struct {
	Layout
	lines []string
}

func (p *page) add(format string, args ...any) {
	p.lines = append(p.lines, fmt.Sprintf(format, args...))
}

// list adds a heading and the first items of count.
func (p *page) list(heading string, count int, item func(int) string) {
	p.listUpTo(p.Items, heading, count, item)
}

func (p *page) listUpTo(most int, heading string, count int, item func(int) string) {
	if count == 0 {
		return
	}
	p.add("%s", heading)
	for i := range min(count, most) {
		p.add("- %s", item(i))
	}
	if count > most {
		p.add("- and %d more", count-most)
	}
}

// Text returns the report in words, with the next action first.
func (r Report) Text(layout Layout) string {
	p := &page{Layout: layout}
	if r.OtherChat {
		p.add("Another chat of this program was working on this plan. It is between turns, and may still be open.")
	}
	if r.Taken && (r.Next == nil || r.Next.Run == 0) {
		p.add("Another live session or run is working on this plan. Leave it to them: it needs no recovery.")
	}
	if r.Valid {
		r.addSummary(p)
		r.addContext(p)
	} else {
		r.addErrors(p)
	}
	p.list("Failed approaches:", len(r.Failed), func(i int) string {
		return r.Failed[i].Name(p.Style) + " — " + p.Text(r.Failed[i].Reason)
	})
	p.list("Blocked steps:", len(r.Blocked), func(i int) string {
		return r.Blocked[i].Name(p.Style) + " — " + p.Text(cmp.Or(r.Blocked[i].Reason, "no blocker recorded"))
	})
	r.addRuns(p)
	if r.Valid {
		pending := append(append([]view.Task{}, r.Next.Rollbacks...), r.Next.Unconfirmed...)
		p.list("Cleanup owed:", len(pending), func(i int) string {
			return pending[i].Name(p.Style) + " — " + pending[i].HowToRollBack(p.Style)
		})
		p.list("Unmet depends-on:", len(r.Next.WaitsFor), func(i int) string { return p.Text(r.Next.WaitsFor[i]) })
	}
	p.list("Plan and workspace disagree:", len(r.Findings), func(i int) string {
		return r.Findings[i].text(p.Style, r.Git)
	})
	if r.Valid {
		r.addWorkLists(p)
	}
	r.Git.addTo(p)
	return strings.Join(p.lines, "\n")
}

func (r Report) addErrors(p *page) {
	var errors []plan.Diagnostic
	for _, d := range r.Diagnostics {
		if d.Severity == plan.Error {
			errors = append(errors, d)
		}
	}
	p.list("The plan "+p.Text(r.Path)+" cannot be resumed until it is valid:", len(errors), func(i int) string {
		return fmt.Sprintf("line %d: %s. Fix: %s", errors[i].Line, errors[i].Message, errors[i].Hint)
	})
}

func (r Report) addSummary(p *page) {
	if from := r.Next.Node; r.Status == plan.StatusInProgress && !r.Taken {
		if len(r.Next.Rollbacks) > 0 {
			from = &r.Next.Rollbacks[0]
		}
		if from != nil {
			p.add("%s", view.Resuming(r.Format, p.Text(from.Text)))
		}
	}
	next := r.Next
	lines := r.nextLines(p)
	if r.Format.Shape == plan.Tree {
		p.lines = append(p.lines, lines...)
		p.add("Plan: %s in %s", p.Text(r.Title), p.Text(r.Path))
		p.add("Status: %s | Completed: %s", r.Status, r.Count())
		return
	}
	if next.Node != nil && next.Run == 0 {
		lines[0] = "Next step: " + next.Headline(p.Style)
	}
	p.lines = append(p.lines, lines...)
	p.add("Plan: %s", p.Text(r.Path))
	if r.Title != r.ID {
		p.add("Title: %s", p.Text(r.Title))
	}
	if r.Author != "" {
		p.add("Author: %s", p.Text(r.Author))
	}
	if !r.Format.CountsRecoveries { // the rest is the crash-proof format's own block
		p.add("Completed: %s", r.Count())
		return
	}
	p.add("%s", p.identifier(r.ID))
	status := strings.ReplaceAll(string(r.Status), "_", "-")
	checkpoint := p.identifier(cmp.Or(r.Checkpoint, "none"))
	p.add("Status: %s | Checkpoint: %s | Recovery: %d", status, checkpoint, r.RecoveryCount)
	p.add("Completed: %s", r.Count())
	p.add("In-progress: %s", p.stepNames(r.InProgress))
	p.add("Blocked: %s", p.stepNames(r.Blocked))
	switch {
	case next.Run != 0:
	case r.NextAction != "":
		p.add("Next: %s", p.Text(r.NextAction))
	case next.Node != nil:
		p.add("Next: %s", p.Text(next.Node.Text))
	}
}

// nextLines is Next.Lines, less what has a list of its own, and with the body cut to the layout.
func (r Report) nextLines(p *page) []string {
	next := *r.Next
	next.Rollbacks = next.Rollbacks[:min(1, len(next.Rollbacks))]
	next.Unconfirmed = nil
	question := next.QuestionLines(view.Style{Quoted: p.Quoted, Limit: max(p.Limit, p.Essential)})
	next.Question = ""
	if next.Node == nil || len(next.Rollbacks) > 0 {
		return append(next.Lines(p.Style), question...)
	}
	bare := *next.Node
	bare.Body = ""
	bare.Reason = ""
	next.Node = &bare
	return slices.Concat(next.Lines(p.Style), r.Next.Node.BodyLines(p.Style, p.Essential), question)
}

// identifier formats an identifier, which needs no quotes if it is one short word.
func (p *page) identifier(s string) string {
	if plain := text.Line(s, p.Limit); len(s) <= 48 && !strings.ContainsAny(plain, " \"\\<>") {
		return plain
	}
	return p.Text(s)
}

func (p *page) stepNames(tasks []view.Task) string {
	var names []string
	for _, t := range tasks[:min(len(tasks), p.Items+2)] {
		names = append(names, "step-"+t.ID)
	}
	if len(names) < len(tasks) {
		names = append(names, fmt.Sprintf("and %d more", len(tasks)-len(names)))
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

func (f Finding) text(s view.Style, git *Git) string {
	paths := s.Text(strings.Join(f.Paths, ", "))
	switch f.Kind {
	case FilesMissing:
		return f.Node + " is marked done, but its files are missing: " + paths
	case FilesChanged:
		return f.Node + " is not started, but its files have changed: " + paths
	case CheckpointDrift:
		return fmt.Sprintf("line %d: %s", f.Line, f.Detail)
	case Moved:
		return "the plan was moved here from " + paths
	case DuplicateID:
		return "the same plan-id is also in " + paths
	default:
		return f.Earlier.Text(s, cmp.Or(git, &Git{}).Branch)
	}
}

// Text says what was lost and how to get it back. branchNow may be "".
func (e *Earlier) Text(s view.Style, branchNow string) string {
	if e.Replaced {
		return fmt.Sprintf("the unfinished plan %s was replaced by this one (%s); "+
			"`planwatchd restore %s --plan FILE` brings it back",
			s.Text(e.Title), e.cause(s, branchNow, "written over"), e.Version)
	}
	return fmt.Sprintf("the plan went backwards (%s): "+
		"an earlier version had %d finished, and `planwatchd restore %s` brings it back",
		e.cause(s, branchNow, "a stash, a checkout or an overwrite with a stale copy"), e.Outcomes, e.Version)
}

func (e *Earlier) cause(s view.Style, branchNow, otherwise string) string {
	if e.Branch != "" && branchNow != "" && e.Branch != branchNow {
		return "the branch changed from " + s.Text(e.Branch) + " to " + s.Text(branchNow)
	}
	return otherwise
}

// Text says what is gone and how to get it back.
func (m Missing) Text(s view.Style) string {
	return fmt.Sprintf("The unfinished plan %s is missing from %s (%s). "+
		"`planwatchd restore %s` brings back its last version; `planwatchd new` starts again from the template.",
		s.Text(m.Title), s.Text(m.Path), m.cause(s, m.BranchNow, "deleted, or put away by git stash"), m.Version)
}

func (g *Git) branchName(p *page) string { return p.identifier(cmp.Or(g.Branch, "(detached)")) }

func (g *Git) addTo(p *page) {
	switch {
	case g == nil:
		return
	case g.Error != "":
		p.add("Git did not answer: %s", p.Text(g.Error))
		return
	case len(g.Changes) == 0:
		p.add("Git: branch %s, no uncommitted changes", g.branchName(p))
	case p.Git == 0:
		p.add("Git: branch %s, %s", g.branchName(p), text.Count(len(g.Changes), "uncommitted change"))
	}
	if p.Git == 0 {
		return
	}
	p.listUpTo(p.Git, "Git: branch "+g.branchName(p)+", uncommitted changes:", len(g.Changes), func(i int) string {
		return p.Text(g.Changes[i])
	})
	p.list("Last commits:", min(len(g.Commits), p.Git), func(i int) string { return p.Text(g.Commits[i]) })
}
