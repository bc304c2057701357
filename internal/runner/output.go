package runner

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"planwatchd/internal/text"
)

// The caps on output. Past one, only each command's last lines are logged.
const (
	commandBytes = 1 << 20
	logBytes     = 8 << 20
	lineBytes    = 8 << 10
	tailLines    = 20
)

// runLog is the transcript of a run. A failed write to it fails nothing else.
type runLog struct {
	mu      sync.Mutex // also guards every output that writes here
	file    *os.File
	size    int64
	secrets []string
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
	return &runLog{file: f, size: info.Size(), secrets: secrets(env)}, nil
}

func (l *runLog) close() { l.file.Close() }

// newOutput returns the writer for one command. onLine may be nil.
func (l *runLog) newOutput(onLine func(string)) *output { return &output{log: l, onLine: onLine} }

func (l *runLog) write(s string) {
	if l.size < 2*logBytes && s != "" {
		n, _ := l.file.WriteString(s)
		l.size += int64(n)
	}
}

func (l *runLog) note(message string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.write(text.EscapeLines(message) + "\n")
}

func (l *runLog) begin(job Job) {
	l.note(fmt.Sprintf("▶ %s %s %s: %s", time.Now().Format(time.TimeOnly), job.Node, job.Role, text.Escape(job.Command)))
}

func (l *runLog) end(exit Exit) {
	if exit.Failure != "" {
		l.note("✗ " + exit.Failure)
	}
}

// secrets returns the values of the variables whose names suggest one, longest first.
func secrets(env []string) (values []string) {
	const shortest = 6
	for _, v := range env {
		name, value, _ := strings.Cut(v, "=")
		name = strings.ToUpper(name)
		if !containsAny(name, "SECRET", "TOKEN", "PASSWORD", "PASSWD", "CREDENTIAL", "_KEY", "APIKEY") {
			continue
		}
		for line := range strings.Lines(value) {
			line = strings.TrimSpace(line)
			if len(line) >= shortest {
				values = append(values, line)
			}
		}
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return values
}

func containsAny(s string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(s, word) })
}

// output takes what one command prints, and passes it on as safe lines.
type output struct {
	log     *runLog
	onLine  func(line string) // may be nil
	partial []byte
	tail    []string
	logged  int
	dropped int // lines
	done    bool
}

func (o *output) Write(p []byte) (int, error) {
	o.log.mu.Lock()
	defer o.log.mu.Unlock()
	var batch strings.Builder
	rest := append(o.partial, p...) //nolint:gocritic // what is left goes back into o.partial below
	for {
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 && len(rest) < lineBytes {
			break
		}
		if end < 0 {
			o.line(rest, &batch)
			rest = nil
			break
		}
		o.line(rest[:end], &batch)
		rest = rest[end+1:]
	}
	o.partial = append(o.partial[:0], rest...)
	o.log.write(batch.String())
	return len(p), nil
}

func (o *output) line(raw []byte, batch *strings.Builder) {
	line := string(raw)
	if strings.IndexByte(line, ansi.ESC) >= 0 {
		line = ansi.Strip(line)
	}
	if strings.TrimSpace(line) == "" {
		return
	}
	for _, secret := range o.log.secrets {
		line = strings.ReplaceAll(line, secret, "[redacted]")
	}
	line = text.Escape(strings.ReplaceAll(line, "\t", "    "))
	if o.logged < commandBytes && o.log.size < logBytes {
		o.logged += len(line) + 1
		batch.WriteString(line + "\n")
	} else {
		o.dropped++
	}
	if len(o.tail) == 2*tailLines {
		o.tail = append(o.tail[:0], o.tail[tailLines:]...)
	}
	o.tail = append(o.tail, line)
	if o.onLine != nil && !o.done {
		o.onLine(line)
	}
}

// finish logs what the cap held back, and returns the command's last lines and, if it failed, why.
func (o *output) finish(failed bool) (lines []string, why string) {
	o.log.mu.Lock()
	defer o.log.mu.Unlock()
	var batch strings.Builder
	o.line(o.partial, &batch)
	o.partial = nil
	o.done = true
	tail := slices.Clone(o.tail[max(0, len(o.tail)-tailLines):])
	if o.dropped > len(tail) {
		fmt.Fprintf(&batch, "… %d lines left out\n", o.dropped-len(tail))
	}
	for _, line := range tail[max(0, len(tail)-o.dropped):] {
		batch.WriteString(line + "\n")
	}
	o.log.write(batch.String())
	if failed {
		why = failureLine(tail)
	}
	return tail, why
}

// failureLine returns the line that best says why a command failed, or "" without output.
// Many tools end with advice, so the first line that names an error is better than the last one.
func failureLine(tail []string) string {
	if len(tail) == 0 {
		return ""
	}
	line := tail[len(tail)-1]
	namesError := func(line string) bool {
		return containsAny(strings.ToLower(line), "error:", "error ", "err!", "fatal:")
	}
	if i := slices.IndexFunc(tail, namesError); i >= 0 {
		line = tail[i]
	}
	return text.Line(line, 160)
}
