package runner

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"planwatchd/internal/base/text"
	"planwatchd/internal/shell/output"
	"planwatchd/internal/view"
)

// runLog is the transcript of a run. A failed write to it fails nothing else.
type runLog struct {
	mu      sync.Mutex // also guards every output that writes here
	file    *os.File
	size    int64
	secrets *output.Secrets
	turns   int // under way in lanes
}

func openLog(path string, env []string) (*runLog, error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		f.Close()
		return nil, err
	}
	return &runLog{file: f, size: info.Size(), secrets: output.NewSecrets(env)}, nil
}

func (l *runLog) close() { l.file.Close() }

// newOutput returns the writer for one command. onLine may be nil.
func (l *runLog) newOutput(job Job, onLine func(string)) *commandOutput {
	l.mu.Lock()
	defer l.mu.Unlock()
	return &commandOutput{log: l, node: job.Node, command: output.NewCommand(l.secrets, l.size, onLine)}
}

func (l *runLog) write(p []byte) {
	if l.size >= output.MaxLogBytes || len(p) == 0 {
		return
	}
	n, _ := l.file.Write(p)
	l.size += int64(n)
	if l.size >= output.MaxLogBytes {
		_, _ = l.file.WriteString("… the log is full, and the rest is left out\n")
	}
}

// writeFor writes whole lines of a node's job. While lanes are at work, each says whose it is.
func (l *runLog) writeFor(node string, lines []byte) {
	if l.turns == 0 || node == "" {
		l.write(lines)
		return
	}
	var tagged []byte
	for line := range bytes.Lines(lines) {
		tagged = fmt.Appendf(tagged, "%s │ %s", node, line)
	}
	l.write(tagged)
}

func (l *runLog) note(message string) { l.noteFor("", message) }

func (l *runLog) noteFor(node, message string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.writeFor(node, []byte(text.EscapeLines(l.secrets.Redact(message))+"\n"))
}

// countTurn notes that a job has begun, with 1, or ended, with -1.
func (l *runLog) countTurn(job Job, change int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if job.Lane != 0 {
		l.turns += change
	}
}

func (l *runLog) begin(job Job) {
	l.countTurn(job, 1)
	now := time.Now()
	what := text.Escape(l.secrets.Redact(job.Command))
	if job.Role.IsAgent() {
		what = text.Line(l.secrets.Redact(job.Label), 200)
		if spent := view.SpentSoFar(job.Spent); spent != "" {
			what += " (" + spent + ")"
		}
	}
	l.note(fmt.Sprintf("▶ %s %s %s: %s", now.Format(time.TimeOnly), job.Node, view.JobRole(job.Activity(now)), what))
}

func (l *runLog) end(job Job, exit Exit) {
	defer l.countTurn(job, -1)
	switch {
	case job.IsExperiment() && exit.Failure != "" && !exit.Cancelled:
		l.noteFor(job.Node, "· it "+view.ExperimentFails(job.Purpose)+": "+exit.Failure)
	case exit.Failure != "":
		l.noteFor(job.Node, "✗ "+exit.Failure)
	case job.Role.IsAgent():
		l.noteFor(job.Node, "· its turn ended after "+exit.Took.Round(time.Second/10).String())
	}
}

// commandOutput takes what one command prints, and passes it on as safe lines.
type commandOutput struct {
	log     *runLog
	node    string
	command *output.Command
	busy    atomic.Bool // a Write is under way
}

func (o *commandOutput) Write(p []byte) (int, error) {
	o.busy.Store(true)
	defer o.busy.Store(false)
	o.log.mu.Lock()
	defer o.log.mu.Unlock()
	o.log.writeFor(o.node, o.command.Feed(p))
	return len(p), nil
}

// finish logs what was held back. It returns the command's last lines or, if
// it failed, the lines that tell most, and why.
func (o *commandOutput) finish(failed bool) (lines []string, why string) {
	o.log.mu.Lock()
	defer o.log.mu.Unlock()
	o.log.writeFor(o.node, o.command.Finish())
	if failed {
		return o.command.Failure()
	}
	return o.command.Tail(), ""
}

// signs returns what the output shows of a command that ran in dir and ended with err.
func (o *commandOutput) signs(dir string, err error) output.Signs {
	if absent, ok := errors.AsType[missingShellError](err); ok {
		return output.Signs{Missing: string(absent)}
	}
	o.log.mu.Lock()
	defer o.log.mu.Unlock()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		o.command.NoteEnding(output.Ending{Status: exit.ExitCode(), Dir: dir, Exists: func(path string) bool {
			_, err := os.Stat(filepath.Join(dir, path))
			return err == nil
		}})
	}
	return o.command.Signs()
}

func (o *commandOutput) refused() []string {
	o.log.mu.Lock()
	defer o.log.mu.Unlock()
	return slices.Clone(o.command.Refused())
}
