package store

import (
	"os"
	"testing"
	"time"

	"planwatchd/internal/evidence"
	"planwatchd/internal/format"
	"planwatchd/internal/handover"
	"planwatchd/internal/plan"
	"planwatchd/internal/run"
	"planwatchd/internal/timeline"
)

// The fixture's snapshots are restored by TestARollbackFromFormat2, in cmd/planwatchd.
func TestFormat2OpensWhole(t *testing.T) {
	const root = "/tmp/fixture/project"
	s := Open(t.TempDir())
	must(t, os.CopyFS(s.dir, os.DirFS("testdata/v2")))
	state := s.Root(root)
	known, err := state.Ledger()
	must(t, err)
	r, err := s.Run(state.LastRun())
	must(t, err)
	_, data, err := state.Versions(plan.AndOrFile)[0].Read()
	must(t, err)
	p, record := format.Parse(format.AndOr, data).Plan, known.Plans[plan.AndOrFile]
	if !s.Registered(root) || record.Owner.ID != "session-1" || len(record.Told) != 1 || known.Folder.Inode == 0 {
		t.Errorf("ledger %+v, record %+v", known, record)
	}
	if !record.Grant.Covers(root, p) || state.Receipt(*record.Grant) == nil {
		t.Errorf("grant %+v", record.Grant)
	}
	if r.State != run.Waiting || r.Node != "1.1.1.2" || !known.StillPermits(plan.AndOrFile, r.Permission) {
		t.Errorf("run %+v", r)
	}
	if facts := evidence.Read(state.Evidence(plan.AndOrFile), p); facts[p.Find("1.1.1.1").Index] != evidence.Seen {
		t.Errorf("evidence %v", facts)
	}
	if log := timeline.Parse(state.Timeline(plan.AndOrFile).Read(), p.ID); log == nil || len(log.Entries) != 4 {
		t.Errorf("timeline %+v", log)
	}
}

func TestFormat2OpensWithItsOptionalRecords(t *testing.T) {
	const (
		root  = "/tmp/fixture/project"
		tasks = "openspec/changes/shed/tasks.md"
	)
	s := Open(t.TempDir())
	must(t, os.CopyFS(s.dir, os.DirFS("testdata/v2-agents")))
	state := s.Root(root)
	known, err := state.Ledger()
	must(t, err)
	_, data, err := state.Versions(plan.AndOrFile)[0].Read()
	must(t, err)
	doc := format.Parse(format.AndOr, data)
	record := known.Plans[plan.AndOrFile]
	words := handover.WordsOf(doc.Plan, doc.Prose(), *record.Grant)
	if !record.Words.Covers(words) {
		t.Errorf("words %+v", record.Words)
	}
	if steps := record.Effort.In(doc.Plan).Steps; len(steps) != 1 || steps[0].Answer.Why != "which colour?" {
		t.Errorf("effort %+v", record.Effort)
	}

	r, err := s.Run(state.LastRun())
	must(t, err)
	if !r.Mandate.Covers(words) || r.Deadline().Sub(r.Submitted) != 2*time.Hour || r.Sequence != 1 || r.Summary == nil {
		t.Errorf("run %+v", r)
	}

	_, data, err = state.Versions(tasks)[0].Read()
	must(t, err)
	list := format.ParseAt(known.Plans[tasks].Last.Format, data, format.Place{Path: tasks, Held: state.Held(tasks)})
	if got := list.Plan.Find("1.1").State; got != plan.Blocked {
		t.Errorf("the held step is %v", got)
	}
}
