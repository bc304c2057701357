package safefile

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

// Each choice of the moments around two swaps gets a line appended, and the write is retried as a transaction does.
func TestLinesAppendedAroundASwapAllStayInTheFile(t *testing.T) {
	for _, keepsAppended := range []bool{false, true} {
		for chosen := range 1 << 4 {
			r := newRace(t)
			var lines []string
			boundary := 0
			k := &rigged{noLease: true, at: func(name string) {
				if !strings.HasSuffix(name, "exchange") {
					return
				}
				if chosen&(1<<boundary) != 0 {
					lines = append(lines, fmt.Sprintf("note %d\n", boundary))
					must(t, appendTo(r.Path, []byte(lines[len(lines)-1])))
				}
				boundary++
			}}
			for err := ErrChanged; err != nil; {
				old := get(t, r.Path)
				next := []byte(strings.Replace(string(old), "PENDING", "FAILED", 1))
				err = replacement{kernel: k, path: r.Path, old: old, next: next, keepsAppended: keepsAppended}.run(t.Context())
				if err != nil && !errors.Is(err, ErrChanged) {
					t.Fatal(err)
				}
			}
			got := get(t, r.Path)
			wantOnly(t, r.Path, got)
			rest, written := strings.CutPrefix(string(got), string(r.Next))
			for _, line := range lines {
				written = written && strings.Count(rest, line) == 1
			}
			if !written || len(rest) != len(strings.Join(lines, "")) {
				t.Errorf("appended %q, and the file ends in %q", lines, got[len(got)-40:])
			}
		}
	}
}

func TestSwapTakesAlongLinesAppendedWhileTheSpareIsWritten(t *testing.T) {
	r := newRace(t)
	g, err := openGuard(&rigged{noLease: true}, r.Path, writers)
	must(t, err)
	defer g.close()
	replacement := replacement{path: r.Path, old: r.Old, next: r.Next, keepsAppended: true}
	pending, added := []string{"one\n", "two\n"}, ""
	check := func() error {
		if len(pending) > 0 {
			must(t, appendTo(r.Path, []byte(pending[0])))
			pending = pending[1:]
		}
		return g.checkUntouched(r.Path, replacement.old)
	}
	must(t, replacement.catchUp(g, check, func(rest []byte) error {
		added += string(rest)
		return nil
	}))
	if added != "one\ntwo\n" || string(replacement.next) != string(r.Next)+added {
		t.Errorf("added %q", added)
	}
}

func TestASaveAndALineAroundASwapBothStayInTheFile(t *testing.T) {
	r := newRace(t)
	k := &rigged{noLease: true}
	k.script(map[string]func(){
		"before exchange": func() { must(t, Write(r.Path, []byte(edit), 0o644)) },
		"after exchange":  func() { must(t, appendTo(r.Path, []byte("note\n"))) },
	})
	wantErr(t, replacement{kernel: k, path: r.Path, old: r.Old, next: r.Next}.run(t.Context()), ErrChanged)
	wantOnly(t, r.Path, []byte(edit+"note\n"))
}

func TestAShareIsSwappedThoughItGrantsLeases(t *testing.T) {
	needLeases(t)
	for _, noExchange := range []bool{false, true} {
		r := newRace(t)
		before := stat(t, r.Path)
		k := &rigged{onShare: true, noExchange: noExchange}
		k.script(map[string]func(){"before overwrite": func() {
			if k.leased == nil {
				t.Error("the writers on this side are not kept out")
			}
		}})
		must(t, replacement{kernel: k, path: r.Path, old: r.Old, next: r.Next}.run(t.Context()))
		wantOnly(t, r.Path, r.Next)
		if inPlace := os.SameFile(before, stat(t, r.Path)); inPlace != noExchange {
			t.Errorf("with noExchange %v, written in place: %v", noExchange, inPlace)
		}
	}
}
