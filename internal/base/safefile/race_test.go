package safefile

import (
	"errors"
	"flag"
	"os"
	"strings"
	"testing"

	"planwatchd/internal/base/safefile/racetest"
)

var races = flag.Int("races", 10, "random races for each route and writer; -v prints the tallies")

const edit = "the edit that must survive\n"

func TestSaveAtEveryBoundarySurvives(t *testing.T) {
	eachRoute(t, func(t *testing.T, rt route) {
		for _, writer := range racetest.Writers() {
			if rt.kernel.noExchange && writer.Name != "rename" {
				continue // nothing keeps the others out of an unguarded write
			}
			boundary := 0
			for saveAt(t, rt, writer, boundary) {
				boundary++
			}
		}
	})
}

// saveAt has writer save at the nth boundary, and reports whether there is one.
func saveAt(t *testing.T, rt route, writer racetest.Writer, n int) bool {
	r := newRace(t)
	saved := make(chan error, 1)
	var where string
	k := &rt.kernel
	k.at = func(boundary string) {
		n--
		if n != -1 {
			return
		}
		where = boundary
		go func() { saved <- writer.Save(r.Path, []byte(edit)) }()
		eventually(t, "the writer to finish or block", func() bool {
			return len(saved) > 0 || k.leased != nil && k.writerWaiting(k.leased)
		})
	}
	err := rt.run(t.Context(), r)
	if where == "" {
		must(t, err)
		return false
	}
	must(t, <-saved)
	if err != nil && !errors.Is(err, ErrChanged) {
		t.Fatalf("%s %s: %v", writer.Name, where, err)
	}
	if got := holder(t, r.Path, []byte(edit)); got != r.Path {
		t.Fatalf("%s %s: the edit is in %q, want it under the file's own name", writer.Name, where, got)
	}
	return true
}

func TestRandomRaces(t *testing.T) {
	eachRoute(t, func(t *testing.T, rt route) {
		for _, writer := range racetest.Writers() {
			tally, err := racetest.Run(t.TempDir(), rt.method, writer, *races)
			must(t, err)
			t.Logf("%s: %+v", writer.Name, tally)
			// Elsewhere a writer that is stalled at the wrong moment can lose.
			certain := rt.name == "in place" || rt.move && !rt.kernel.noRenameNew || writer.Name == "rename"
			if certain && tally.Lost > 0 || !rt.kernel.noExchange && tally.Lost > tally.Stalled {
				t.Errorf("%s: %d edits lost", writer.Name, tally.Lost)
			}
		}
	})
}

func TestRigDetectsLosses(t *testing.T) {
	dir := t.TempDir()
	for _, writer := range racetest.Writers() {
		eventually(t, "a naive write to lose to "+writer.Name, func() bool {
			tally, err := racetest.Run(dir, racetest.Naive, writer, 10)
			must(t, err)
			return tally.Lost > 0
		})
	}
}

func TestWriterHoldingTheFileMakesItBusy(t *testing.T) {
	eachRoute(t, func(t *testing.T, rt route) {
		if rt.kernel.noLease {
			t.Skip("only a lease shows an idle writer")
		}
		r := newRace(t)
		writer := open(t, r.Path, os.O_WRONLY)
		wantErr(t, rt.run(ended(t), r), ErrBusy)
		wantOnly(t, r.Path, r.Old)

		rt.kernel.script(map[string]func(){"after lease": func() { writer.Close() }})
		must(t, rt.run(t.Context(), r))
	})
}

func TestSlowWriterWithoutLeasesGetsItsFileBack(t *testing.T) {
	for boundary, rt := range map[string]route{
		"after exchange":  {kernel: rigged{noLease: true}},
		"after renameNew": {kernel: rigged{noLease: true}, move: true},
		"after rename":    {kernel: rigged{noLease: true, noRenameNew: true}, move: true},
	} {
		t.Run(boundary, func(t *testing.T) {
			r := newRace(t)
			writer := open(t, r.Path, os.O_WRONLY|os.O_APPEND)
			write := func() {
				_, err := writer.WriteString(edit)
				must(t, err)
			}
			rt.kernel.script(map[string]func(){boundary: write})
			wantErr(t, rt.run(t.Context(), r), ErrChanged)
			write()
			wantOnly(t, r.Path, []byte(string(r.Old)+edit+edit))
		})
	}
}

func TestTwoSavesAroundOneCallBothSurvive(t *testing.T) {
	const first, second = "first edit", "second edit"
	for _, tc := range []struct {
		route
		first, second string
	}{
		{route{kernel: rigged{noLease: true}}, "before exchange", "after exchange"},
		{route{move: true}, "before renameNew", "after renameNew"},
		{route{move: true, kernel: rigged{noRenameNew: true}}, "before rename", "after rename"},
	} {
		t.Run(tc.second, func(t *testing.T) {
			r := newRace(t)
			tc.kernel.script(map[string]func(){
				tc.first:  func() { must(t, Write(r.Path, []byte(first), 0o644)) },
				tc.second: func() { must(t, Write(r.Path, []byte(second), 0o644)) },
			})
			err := tc.run(t.Context(), r)
			wantErr(t, err, ErrChanged)
			if got := string(get(t, r.Path)); got != second {
				t.Errorf("the file holds %q, want the later edit", got)
			}
			if kept := holder(t, r.Path, []byte(first)); kept == "" || !strings.Contains(err.Error(), kept) {
				t.Errorf("the first edit is in %q, and the error is %q", kept, err)
			}
		})
	}
}

func TestSaveJustBeforeSwappingBackIsHandedToKeep(t *testing.T) {
	r := newRace(t)
	saves := []string{"first edit", "second edit"}
	k := &rigged{noLease: true, at: func(boundary string) {
		if boundary == "before exchange" {
			put(t, r.Path, []byte(saves[0]))
			saves = saves[1:]
		}
	}}
	var kept []string
	keep := func(data []byte) error {
		kept = append(kept, string(data))
		return nil
	}
	wantErr(t, replacement{kernel: k, path: r.Path, old: r.Old, next: r.Next, keep: keep}.run(t.Context()), ErrChanged)
	wantOnly(t, r.Path, []byte("first edit"))
	if got := strings.Join(kept, ", "); got != "first edit, second edit" {
		t.Errorf("kept %q, want both edits", got)
	}
}
