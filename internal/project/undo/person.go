package undo

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"planwatchd/internal/plan"
)

// Work that was handed over ends when its action gets an outcome, or its plan ends. Whoever first sees
// that may not be a run, so it leaves the log alone and notes the time in a file of its own.
func (l *Log) endNote(e Entry) string { return filepath.Join(l.dir, "ended-"+string(e.Snapshot)) }

// NoteVersion takes in a version of the plan, and the time of its file.
func (l *Log) NoteVersion(p *plan.Plan, saved time.Time) {
	h, err := l.load(p)
	if err != nil {
		return // the next run reports it
	}
	last := h.last()
	if last == nil || last.Worker != ByPerson || last.Action == noAction || p.Nodes[last.Action].State.Open() {
		return
	}
	_ = l.noteEnd(*last, saved) // the next version tries again
}

// NotePlanEnded ends the handed-over work, if any, in the log that is in dir. The plan
// may come back, and what is done while it is away is no work of its actions.
func NotePlanEnded(dir string, at time.Time) error {
	l := &Log{dir: dir}
	if e := l.personsEntry(); e != nil {
		return l.noteEnd(*e, at)
	}
	return nil
}

// personsEntry returns the newest entry if that is a person's work, or else nil.
func (l *Log) personsEntry() *Entry {
	h, _ := l.load(&plan.Plan{}) // the next run reports a log that cannot be read
	if h == nil || h.last() == nil || h.last().Worker != ByPerson {
		return nil
	}
	return h.last()
}

func (l *Log) noteEnd(e Entry, at time.Time) error {
	if exists(l.endNote(e)) {
		return nil
	}
	return os.WriteFile(l.endNote(e), []byte(at.Format(time.RFC3339Nano)), 0o600)
}

// endOfPersonsWork returns when the work of an entry ended, as far as is known.
func (l *Log) endOfPersonsWork(e Entry) time.Time {
	note, err := os.ReadFile(l.endNote(e))
	if errors.Is(err, fs.ErrNotExist) {
		return time.Time{} // its action has no outcome yet
	}
	ended, err := time.Parse(time.RFC3339Nano, string(note))
	if err != nil {
		return longAgo
	}
	return ended
}

// EndPersonsWork takes the snapshot that ends handed-over work which is over.
// Call it before writing the plan: without leases a write changes the time of the plan's
// folder, and what the work deleted there would then look like a later deletion.
func (l *Log) EndPersonsWork(ctx context.Context, p *plan.Plan) error {
	h, err := l.load(p)
	if err != nil {
		return err
	}
	if last := h.last(); last == nil || last.Worker != ByPerson || !exists(l.endNote(*last)) {
		return nil
	}
	return l.pause(ctx, p, h)
}
