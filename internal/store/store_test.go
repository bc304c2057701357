package store

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"planwatchd/internal/fault"
	"planwatchd/internal/format"
	"planwatchd/internal/ledger"
	"planwatchd/internal/plan"
	"planwatchd/internal/proc/procid"
	"planwatchd/internal/run"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The fixture is what a release wrote. It never changes: a later format adds a folder beside it.
func TestFormat1OpensWhole(t *testing.T) {
	const root = "/tmp/fixture/project"
	s := Open(t.TempDir())
	must(t, os.CopyFS(s.dir, os.DirFS("testdata/v1"))) // reading ties its approvals to a folder
	roots, err := s.Roots()
	must(t, err)
	known, err := s.Root(root).Ledger()
	must(t, err)
	r, err := s.Run(s.Root(root).LastRun())
	must(t, err)
	versions := s.Root(root).Versions(plan.AndOrFile)
	if !slices.Equal(roots, []string{root}) || !s.Registered(root) || len(versions) != 3 {
		t.Fatalf("roots %v, versions %v", roots, versions)
	}
	_, data, err := versions[0].Read()
	must(t, err)
	p, record := format.Parse(format.AndOr, data).Plan, known.Plans[plan.AndOrFile]
	if record.Version != ledger.Sum(data) || record.Owner.ID != "session-1" || record.Last.Outcomes != 3 || !record.Grant.Covers(root, p) {
		t.Errorf("record %+v", record)
	}
	if _, inferred := r.Grant.Command(p.Find("1.2"), "run"); !inferred || r.State != run.Waiting || r.Node != "1.3" || len(r.Executed) != 2 {
		t.Errorf("run %+v", r)
	}
	if w, found := s.Root(root).InterruptedWrite(); !found || !bytes.Equal(w.New, data) {
		t.Errorf("journal %q", w.New)
	}
}

func TestAGroupNoteForgetsWhatALongerOneSaid(t *testing.T) {
	s := Open(t.TempDir())
	lock, err := s.LockRuns(t.Context())
	must(t, err)
	defer lock.Unlock()
	note, err := s.OpenGroupNote(1)
	must(t, err)
	defer note.Close()
	long, short := procid.ID{PID: 123456, Start: 987654321, Boot: "a-boot"}, procid.ID{PID: 7, Start: 1, Boot: "b"}
	for _, want := range [][]procid.ID{{long, long}, {short}, nil, {short, long}} {
		must(t, note.Set(want))
		if !slices.Equal(s.Groups(1), want) {
			t.Errorf("got %v, want %v", s.Groups(1), want)
		}
	}
}

func TestANewerRecordIsRefused(t *testing.T) {
	state := Open(t.TempDir()).Root("/p")
	must(t, write(filepath.Join(state.dir, "ledger.json"), []byte(`{"version": 3, "always": true, "plans": []}`)))
	if ledger, err := state.Ledger(); !fault.Is(err, fault.BadState) || fault.From(err).Hint != "upgrade planwatchd" || ledger.Always {
		t.Errorf("got %+v, %v", ledger, err)
	}
}

func TestAJournalHoldsEachWriteWhateverItHeldBefore(t *testing.T) {
	state := Open(t.TempDir()).Root("/p")
	version := func(before, after int) []byte {
		return slices.Concat(bytes.Repeat([]byte("x"), before), []byte("at"), bytes.Repeat([]byte("x"), after))
	}
	old := version(0, 0)
	for _, next := range [][]byte{version(9, 90_000), version(70_009, 20_000), version(90_000, 9), version(5, 5), {}} {
		end, err := state.BeginWrite(Write{"p.md", old, next})
		must(t, err)
		if w, found := state.InterruptedWrite(); !found || !bytes.Equal(w.Old, old) || !bytes.Equal(w.New, next) {
			t.Fatalf("the write of %d bytes over %d is not in the journal", len(next), len(old))
		}
		end()
		old = next
	}
}

func TestAJournalThatWasCutOffIsNotTrusted(t *testing.T) {
	state := Open(t.TempDir()).Root("/p")
	end, err := state.BeginWrite(Write{"p.md", []byte("old"), []byte("new")})
	must(t, err)
	defer end()
	whole, err := os.ReadFile(state.journal())
	must(t, err)
	for name, damaged := range map[string][]byte{"short": whole[:fieldsAt+5], "mixed": bytes.Replace(whole, []byte("new"), []byte("neW"), 1)} {
		must(t, os.WriteFile(state.journal(), damaged, 0o600))
		if _, found := state.InterruptedWrite(); found {
			t.Errorf("a %s journal was believed", name)
		}
	}
}

func TestVersionsAndRunsAreCapped(t *testing.T) {
	s, now := Open(t.TempDir()), time.Now()
	state := s.Root("/p")
	must(t, state.SaveVersion("quiet.md", []byte("only"), now))
	must(t, s.SaveRun(&run.Record{Info: run.Info{State: run.Held}}, now))
	for i := range keptRuns + 10 {
		must(t, state.SaveVersion("busy.md", fmt.Append(nil, i), now))
		must(t, s.SaveRun(&run.Record{Info: run.Info{State: run.Completed}}, now))
	}
	busy := state.Versions("busy.md")
	if len(busy) != versionsPerPlan || busy[0].Sum != ledger.Sum(fmt.Append(nil, keptRuns+9)) || len(state.Versions("quiet.md")) != 1 {
		t.Errorf("%d versions, the newest %s", len(busy), busy[0].Sum)
	}
	if runs, err := s.Runs(); err != nil || len(runs) != keptRuns+1 || runs[0].State != run.Held {
		t.Errorf("%d runs: %v", len(runs), err)
	}
}
