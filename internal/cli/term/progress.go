package term

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"planwatchd/internal/approval"
	"planwatchd/internal/runner"
	"planwatchd/internal/text"
)

// Progress shows a run as it goes. On a terminal one line is kept up to date
// with the running command and its latest output.
type Progress struct {
	screen Screen

	mu        sync.Mutex
	latest    string
	stop      chan struct{}
	animation sync.WaitGroup
}

// NewProgress returns an observer that prints to s.
func NewProgress(s Screen) *Progress { return &Progress{screen: s} }

func describe(job runner.Job) string {
	if job.Role == approval.Run {
		return firstLine(job.Command)
	}
	return string(job.Role) + ": " + firstLine(job.Command)
}

// Begin shows that a command has started.
func (p *Progress) Begin(job runner.Job) {
	if p.screen.Width == 0 {
		p.screen.Printf("▶ %s %s", job.Node, describe(job))
		return
	}
	p.Output("")
	p.stop = make(chan struct{})
	p.animation.Go(func() { p.animate(job) })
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
		elapsed := s.Paint(Faint, time.Since(began).Round(time.Second).String())
		bar := s.Bar(job.Progress, 10)
		line := fmt.Sprintf("%s %s %s %s %s", spinner, bar, Fraction(job.Progress), elapsed, job.Node)
		p.mu.Lock()
		latest := p.latest
		p.mu.Unlock()
		command := describe(job)
		if latest != "" {
			command = ansi.Truncate(command, s.Width/3, "…") + s.Paint(Faint, " │ "+strings.TrimSpace(latest))
		}
		fmt.Fprint(s, "\r"+s.Fit(line+" "+command)+ansi.EraseLineRight)
		select {
		case <-p.stop:
			fmt.Fprint(s, "\r"+ansi.EraseLineRight)
			return
		case <-ticker.C:
		}
	}
}

// Output notes the command's latest line.
func (p *Progress) Output(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest = line
}

// End shows how the command ended, with the lines that tell why if it failed.
func (p *Progress) End(job runner.Job, exit runner.Exit) {
	s := p.screen
	if p.stop != nil {
		close(p.stop)
		p.animation.Wait()
	}
	mark := s.Paint(Green, "✓")
	switch {
	case exit.Failure != "":
		mark = s.Paint(Red, "✗")
	case job.Role == approval.Rollback:
		mark = s.Paint(Yellow, "↩")
	}
	took := " (" + exit.Took.Round(10*time.Millisecond).String() + ")"
	short := s
	if s.Width > 0 {
		short.Width = max(1, s.Width-len(took))
	}
	s.Lines(short.Fit(mark+" "+job.Node+" "+describe(job)) + s.Paint(Faint, took))
	if exit.Failure != "" {
		for _, line := range exit.Tail {
			s.Lines(s.Fit(s.Paint(Faint, "  │ ") + text.Clip(line, 400)))
		}
	}
}

// Say shows an announcement.
func (p *Progress) Say(message string) { p.screen.Lines(message) }

// firstLine stands for a command in one line. Joining a script's lines would show a different command.
func firstLine(command string) string {
	first, rest, isScript := strings.Cut(strings.TrimSpace(command), "\n")
	if !isScript {
		return text.Line(first, 300)
	}
	return text.Line(first, 300) + " … (" + text.Count(strings.Count(rest, "\n")+1, "more line") + ")"
}
