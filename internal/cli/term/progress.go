package term

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"planwatchd/internal/app/runner"
	"planwatchd/internal/base/text"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/view"
)

// Progress shows a run as it goes. On a terminal, each job under way has a line that is kept up to date
// with its latest output.
type Progress struct {
	screen Screen

	mu    sync.Mutex
	jobs  map[int]*liveJob // by lane
	drawn int              // live lines on the screen
	frame *time.Timer      // nil unless a redraw is due
}

// liveJob is a job under way.
type liveJob struct {
	runner.Job
	began  time.Time
	latest string
	doings doings
}

// NewProgress returns an observer that prints to s.
func NewProgress(s Screen) *Progress { return &Progress{screen: s, jobs: map[int]*liveJob{}} }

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
	p.mu.Lock()
	defer p.mu.Unlock()
	p.jobs[job.Lane] = &liveJob{Job: job, began: time.Now()}
	line := "▶ " + job.Node + " " + describe(job)
	switch spent := view.SpentSoFar(job.Spent); {
	case job.IsRoutine, p.screen.Width > 0 && !job.Role.IsAgent(): // an agent's live line has no room for the label
		p.print()
	case p.screen.Width == 0 && spent != "":
		p.print(line + " (" + spent + ")")
	default:
		p.print(p.screen.Fit(line))
	}
}

// print puts lines above the live ones, and draws those anew. The caller holds mu.
func (p *Progress) print(lines ...string) {
	const frameTime = 80 * time.Millisecond
	s := p.screen
	if s.Width == 0 {
		s.Lines(lines...)
		return
	}
	var out strings.Builder
	if p.drawn > 1 {
		out.WriteString(ansi.CursorUp(p.drawn - 1))
	}
	if p.drawn > 0 {
		out.WriteString("\r" + ansi.EraseScreenBelow)
	}
	for _, line := range lines {
		out.WriteString(line + "\n")
	}
	live := p.liveLines(int(time.Now().UnixMilli() / frameTime.Milliseconds()))
	p.drawn = len(live)
	fmt.Fprint(s, out.String()+strings.Join(live, "\n"))
	if p.frame == nil && p.drawn > 0 {
		p.frame = time.AfterFunc(frameTime, p.redraw)
	}
}

func (p *Progress) redraw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.frame = nil
	if len(p.jobs) > 0 {
		p.print()
	}
}

// liveLines has a line for each lane, and then one for the run's own job, whose coming and going so moves no other.
func (p *Progress) liveLines(frame int) (lines []string) {
	s := p.screen.Resized()
	s.Width-- // the last column may wrap
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	spinner := s.Paint(Yellow, string(frames[frame%len(frames)]))
	for _, lane := range slices.Sorted(maps.Keys(p.jobs)) {
		if job := p.jobs[lane]; lane != 0 {
			lines = append(lines, s.Fit(spinner+" "+job.Node+" "+s.running(job.Job, job.began, job.latest)))
		}
	}
	if job := p.jobs[0]; job != nil {
		head := fmt.Sprintf("%s %s %s ", spinner, s.Bar(job.Progress, 10), Fraction(job.Progress))
		lines = append(lines, s.Fit(head+s.running(job.Job, job.began, job.latest)))
	}
	if s.Height > 1 { // the cursor cannot go back to a line that has scrolled off
		lines = lines[:min(len(lines), s.Height-1)]
	}
	return lines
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

// Output notes a job's latest line. Off a terminal, it prints what an agent does.
func (p *Progress) Output(lane int, line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	job := p.jobs[lane]
	if job == nil {
		return
	}
	job.latest = line
	if p.screen.Width > 0 || !job.Role.IsAgent() || strings.TrimSpace(line) == "" {
		return
	}
	margin := "  │ "
	if lane != 0 {
		margin = "  " + job.Node + " │ "
	}
	for _, shown := range job.doings.lines(line, time.Now()) {
		p.print(margin + shown)
	}
}

// End shows how the command ended, with the lines that tell why if it failed.
func (p *Progress) End(job runner.Job, exit runner.Exit) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.jobs, job.Lane)
	p.print(p.screen.ending(job, exit)...)
}

func (s Screen) ending(job runner.Job, exit runner.Exit) []string {
	mark := s.Paint(Green, "✓")
	what := describe(job)
	took := exit.Took.Round(10 * time.Millisecond).String()
	hasFailed := exit.Failure != "" && (!job.IsExperiment() || exit.Cancelled)
	switch {
	case job.IsRoutine && !hasFailed:
		return nil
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
	lines := []string{short.Fit(mark+" "+job.Node+" "+what) + s.Paint(Faint, took)}
	if hasFailed {
		for _, line := range exit.Tail {
			lines = append(lines, s.Fit(s.Paint(Faint, "  │ ")+text.Clip(line, 400)))
		}
	}
	return lines
}

// Say shows an announcement, above the lines of the jobs under way.
func (p *Progress) Say(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.print(message)
}

// firstLine stands for a command in one line. Joining a script's lines would show a different command.
func firstLine(command string) string {
	first, rest, isScript := strings.Cut(strings.TrimSpace(command), "\n")
	if !isScript {
		return text.Line(first, 300)
	}
	return text.Line(first, 300) + " … (" + text.Count(strings.Count(rest, "\n")+1, "more line") + ")"
}
