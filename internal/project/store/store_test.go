package store

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/proc/procid"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/run"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAGroupNoteForgetsWhatALongerOneSaid(t *testing.T) {
	s := Open(t.TempDir(), nil)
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
	state := Open(t.TempDir(), nil).Root("/p")
	must(t, write(filepath.Join(state.dir, "ledger.json"), []byte(`{"version": 4, "standing": "always", "plans": []}`)))
	if ledger, err := state.Ledger(); !fault.Is(err, fault.BadState) || fault.From(err).Hint.String() != "upgrade planwatchd" || ledger.HasApprovals() {
		t.Errorf("got %+v, %v", ledger, err)
	}
}

func TestAJournalHoldsEachWriteWhateverItHeldBefore(t *testing.T) {
	state := Open(t.TempDir(), nil).Root("/p")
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
	state := Open(t.TempDir(), nil).Root("/p")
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
	s, now := Open(t.TempDir(), nil), time.Now()
	state := s.Root("/p")
	must(t, state.SaveVersion(Origin{Path: "quiet.md"}, []byte("only"), now))
	must(t, s.SaveRun(&run.Record{Info: run.Info{State: run.Held}}, now))
	for i := range keptRuns + 10 {
		must(t, state.SaveVersion(Origin{Path: "busy.md"}, fmt.Append(nil, i), now))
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
