package undo

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/work/snapshot"
)

// Checkpoint takes a snapshot in the middle of a person's work, as another plan's run begins or ends a shift.
// A file's time tells only who changed it last, so without this a file that both changed would pass for one's alone.
func (l *Log) Checkpoint(ctx context.Context, p *plan.Plan) error {
	h, err := l.load(p)
	if err != nil {
		return err
	}
	switch last := h.last(); {
	case last == nil || last.Worker != ByPerson || last.Action == noAction:
		return nil
	case p.Nodes[last.Action].State.Open():
		return l.addPresent(ctx, h, p.Nodes[last.Action], ByPerson)
	}
	return l.EndPersonsWork(ctx, p)
}

// AwaitsPerson reports whether the log in a folder has a person's work under way, which a Checkpoint is for.
func AwaitsPerson(dir string) bool { return (&Log{dir: dir}).personsEntry() != nil }

// addForeignWork gives each span the shifts of other plans' runs, in this folder or in one above or below it.
//
// While a command of ours runs, only a run in a subfolder counts: what changes in a project
// during its own command is more likely that command's than that of a run further up.
func (l *Log) addForeignWork(h *history, spans []snapshot.Span) {
	var around, below []snapshot.Foreign
	for _, shift := range l.store.Shifts(time.Now()) {
		work := snapshot.Foreign{Dir: ".", From: shift.From, To: shift.To}
		switch {
		case shift.Plan == l.key:
		case planfiles.Within(shift.Dir, l.workspace.Root):
			around = append(around, work)
		case planfiles.Within(l.workspace.Root, shift.Dir):
			work.Dir, _ = filepath.Rel(l.workspace.Root, shift.Dir) // both are absolute
			below = append(below, work)
		}
	}
	all := slices.Concat(around, below)
	for i, span := range spans {
		spans[i].Foreign = all
		if h.workerAfter(span.Before) == ByRun {
			spans[i].Foreign = below
		}
	}
}
