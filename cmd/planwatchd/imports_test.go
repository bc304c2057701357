package main

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers is the architecture. A package imports only from rows above its own,
// and one marked * does no I/O. docs/architecture.md describes each.
var layers = []string{
	"fault* text* lazyregexp* change* version proc/procid* agent* safefile watch safefile/racetest packaging/systemd packaging/launchd",
	"format/markdown* agent/headless* proc git notify service",
	"plan* patch agent/setup notify/notifytest",
	"script* transcript*",
	"format/andor* format/checklist* format/crashproof* approval* engine* config",
	"handover* weakening*",
	"format* ledger*",
	"evidence*",
	"run* timeline* workspace snapshot",
	"view* store",
	"recover* worklog",
	"project",
	"ops",
	"runner api agent/hook",
	"mcp daemon cli/doctor cli/term",
	"cli/top cli/demo cli/manpage*",
	"cli",
	"cmd/planwatchd",
}

// private names the packages that only some others may import.
var private = map[string][]string{
	"store":             {"worklog", "project", "ops"},
	"project":           {"ops"},
	"format/andor":      {"format"},
	"format/checklist":  {"format"},
	"format/crashproof": {"format"},
}

func TestImportsFollowTheLayers(t *testing.T) {
	row, pure := map[string]int{}, map[string]bool{}
	for i, layer := range layers {
		for name := range strings.FieldsSeq(layer) {
			name, isPure := strings.CutSuffix(name, "*")
			row[name], pure[name] = i+1, isPure
		}
	}
	ours := func(path string) (string, bool) {
		name, ok := strings.CutPrefix(path, "planwatchd/")
		return strings.TrimPrefix(name, "internal/"), ok
	}
	effects := []string{"os", "io", "net", "syscall", "log", "path/filepath", "math/rand", "golang.org/x/sys"}
	out, err := exec.Command("go", "list", "-buildvcs=false", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".", "../../internal/...", "../../packaging/...").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Fatalf("go list: %s", exit.Stderr)
	} else if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		name, _ := ours(paths[0])
		if row[name] == 0 {
			t.Errorf("%s is in no layer", name)
		}
		for _, path := range paths[1:] {
			other, isOurs := ours(path)
			if isOurs && row[other] >= row[name] {
				t.Errorf("%s imports %s, which is not above it", name, other)
			}
			if allowed, isPrivate := private[other]; isOurs && isPrivate && !slices.Contains(allowed, name) {
				t.Errorf("%s imports %s, which is only for %v", name, other, allowed)
			}
			doesIO := slices.ContainsFunc(effects, func(e string) bool { return path == e || strings.HasPrefix(path, e+"/") })
			if pure[name] && (doesIO || isOurs && !pure[other]) {
				t.Errorf("%s must do no I/O, but imports %s", name, path)
			}
		}
	}
}
