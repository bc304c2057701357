package term

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"planwatchd/internal/app/runner"
	"planwatchd/internal/base/text"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/view"
)

// Progress shows a run as it goes. On a terminal one line is kept up to date
// with the running command and its latest output.
type Progress struct {
	screen Screen

	mu        sync.Mutex
	latest    string
	doings    *doings // nil except during an agent's job off a terminal
	stop      chan struct{}
	animation sync.WaitGroup
}

// NewProgress returns an observer that prints to s.
func NewProgress(s Screen) *Progress { return &Progress{screen: s} }

func describe(job runner.Job) string {
	role := view.JobRole(job.Activity(time.Time{}))
	switch job.Role {
	case approval.Run:
		return firstLine(job.Command)
	case approval.Agent, approval.Review, approval.Replan:
		return role + ": " + text.Line(job.Label, 200)
	default:
		return role + ": " + firstLine(job.Command)
	}
}

// Begin shows that a command has started.
func (p *Progress) Begin(job runner.Job) {
	if p.screen.Width == 0 {
		p.beginPlain(job)
		return
	}
	if job.Role.IsAgent() { // the line below it has no room for the label
		p.screen.Lines(p.screen.Fit("▶ " + job.Node + " " + describe(job)))
	}
	p.Output("")
	p.stop = make(chan struct{})
	p.animation.Go(func() { p.animate(job) })
}

func (p *Progress) beginPlain(job runner.Job) {
	if job.Of != "" { // there may be hundreds of these
		return
	}
	line := "▶ " + job.Node + " " + describe(job)
	if job.Role.IsAgent() {
		p.followDoings(&doings{})
		if spent := view.SpentSoFar(job.Spent); spent != "" {
			line += " (" + spent + ")"
		}
	}
	p.screen.Lines(line)
}

func (p *Progress) followDoings(d *doings) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.doings = d
}

func (p *Progress) animate(job runner.Job) {
	s := p.screen
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	began := time.Now()
	s.Width-- // the last column may wrap
	ticker := time.NewTicker(80 * time.Millisecond)
	defer ticker.Stop()
	for frame := 0; ; frame++ {
		spinner := s.Paint(Yellow, string(frames[frame%len(frames)]))
		line := fmt.Sprintf("%s %s %s ", spinner, s.Bar(job.Progress, 10), Fraction(job.Progress))
		p.mu.Lock()
		fmt.Fprint(s, "\r"+s.Fit(line+s.running(job, began, p.latest))+ansi.EraseLineRight)
		p.mu.Unlock()
		select {
		case <-p.stop:
			fmt.Fprint(s, "\r"+ansi.EraseLineRight)
			return
		case <-ticker.C:
		}
	}
}

// running describes a job that is under way, with its latest line of output.
func (s Screen) running(job runner.Job, began time.Time, latest string) string {
	if job.Role.IsAgent() {
		activity := job.Activity(began)
		activity.Doing = latest
		return view.ActivityLine(activity, time.Now())
	}
	command := describe(job)
	if latest != "" {
		command = ansi.Truncate(command, s.Width/3, "…") + s.Paint(Faint, " │ "+strings.TrimSpace(latest))
	}
	return s.Paint(Faint, time.Since(began).Round(time.Second).String()) + " " + job.Node + " " + command
}

// Output notes the job's latest line. Off a terminal, it prints what an agent does.
func (p *Progress) Output(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest = line
	if p.doings != nil && strings.TrimSpace(line) != "" {
		p.screen.Lines(p.doings.lines(line, time.Now())...)
	}
}

// End shows how the command ended, with the lines that tell why if it failed.
func (p *Progress) End(job runner.Job, exit runner.Exit) {
	s := p.screen
	if p.stop != nil {
		close(p.stop)
		p.animation.Wait()
		p.stop = nil
	}
	p.followDoings(nil)
	mark := s.Paint(Green, "✓")
	what := describe(job)
	took := exit.Took.Round(10 * time.Millisecond).String()
	hasFailed := exit.Failure != "" && (!job.IsExperiment() || exit.Cancelled)
	switch {
	case job.Of != "" && !hasFailed:
		return
	case hasFailed && job.Role.IsAgent():
		mark = s.Paint(Red, "✗")
		what = view.JobRole(job.Activity(time.Time{})) + ": " + text.Line(exit.Failure, 300)
	case hasFailed:
		mark = s.Paint(Red, "✗")
	case exit.Failure != "":
		mark = s.Paint(Faint, "·")
		took = view.ExperimentFails(job.Purpose) + ", " + took
	case job.IsExperiment():
		mark = s.Paint(Faint, "·")
		took = "passes, " + took
	case job.Role.IsAgent(): // the end of a turn says nothing of the work
		mark = s.Paint(Faint, "·")
		what = text.Line(job.Command, 40) + " ended its turn"
	case job.Role == approval.Rollback:
		mark = s.Paint(Yellow, "↩")
	}
	took = " (" + took + ")"
	short := s
	if s.Width > 0 {
		short.Width = max(1, s.Width-len(took))
	}
	s.Lines(short.Fit(mark+" "+job.Node+" "+what) + s.Paint(Faint, took))
	if hasFailed {
		for _, line := range exit.Tail {
			s.Lines(s.Fit(s.Paint(Faint, "  │ ") + text.Clip(line, 400)))
		}
	}
}

// Say shows an announcement, above the line of a job that is under way.
func (p *Progress) Say(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.screen.Width > 0 {
		fmt.Fprint(p.screen, "\r"+ansi.EraseLineRight)
	}
	p.screen.Lines(message)
}

// firstLine stands for a command in one line. Joining a script's lines would show a different command.
func firstLine(command string) string {
	first, rest, isScript := strings.Cut(strings.TrimSpace(command), "\n")
	if !isScript {
		return text.Line(first, 300)
	}
	return text.Line(first, 300) + " … (" + text.Count(strings.Count(rest, "\n")+1, "more line") + ")"
}
