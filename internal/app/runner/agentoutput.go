package runner

import (
	"sync"
	"time"

	"planwatchd/internal/agent/headless"
)

// exitPatience is how long a program may stay once it has given its result.
const exitPatience = 10 * time.Second

// listener passes an agent's output to its reader and to the log, and stops a turn that has nothing more to give.
type listener struct {
	mu       sync.Mutex
	reader   *headless.Reader
	out      *commandOutput
	errors   *commandOutput
	stop     func()
	overstay *time.Timer
	onSpend  func(headless.Spend) // may be nil
}

func newListener(job Job, program headless.Program, log *runLog, onLine func(string), stop func()) *listener {
	l := &listener{reader: program.NewReader(log.secrets.Redact), out: log.newOutput(job, onLine), stop: stop}
	if l.reader.ReadsEvents() {
		onLine = nil // a preset's warnings and stack traces are not what it is doing
	}
	l.errors = log.newOutput(job, onLine)
	return l
}

func (l *listener) stdout(p []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.reader.ReadsEvents() {
		_, _ = l.out.Write(p)
	}
	before := l.reader.Spend()
	lines := l.reader.Stdout(p, time.Now())
	if spend := l.reader.Spend(); spend != before && l.onSpend != nil {
		l.onSpend(spend)
	}
	for _, line := range lines {
		_, _ = l.out.Write([]byte(line + "\n"))
	}
	l.stopIfOver()
}

func (l *listener) stderr(p []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = l.errors.Write(p)
	l.reader.Stderr(p, time.Now())
	l.stopIfOver()
}

func (l *listener) stopping() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reader.NoteStopping()
}

func (l *listener) stopIfOver() {
	switch {
	case l.reader.ShouldStop():
		l.stop()
	case l.reader.Finished() && l.overstay == nil:
		l.overstay = time.AfterFunc(exitPatience, l.stop)
	case !l.reader.Finished() && l.overstay != nil: // it has gone back to work
		l.overstay.Stop()
		l.overstay = nil
	}
}

// finish returns the turn, and the last lines of its output. Both streams must have ended.
func (l *listener) finish(exit headless.Exit) (turn headless.Turn, tail []string) {
	if l.overstay != nil {
		l.overstay.Stop()
	}
	turn = l.reader.Turn(exit, time.Now())
	tail, _ = l.out.finish(false)
	errors, _ := l.errors.finish(false)
	if turn.Ending == headless.Trouble && len(errors) > 0 {
		tail = errors
	}
	return turn, tail
}
