package format_test

import (
	"fmt"
	"testing"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
)

func action(t *testing.T, details string) *plan.Node {
	t.Helper()
	return valid(t, []byte(header+"- AND: r\n  - ACTION: a\n    - "+details+"\n")).Plan.Nodes[1]
}

func TestRestorePaths(t *testing.T) {
	for value, want := range map[string]string{
		".":                                `["."]`,
		"`.`":                              `["."]`,
		"./":                               `["."]`,
		"a, b and c/":                      `["a" "b" "c"]`,
		"\"a.txt\", `Q and A.md`, keys":    `["a.txt" "Q and A.md" "keys"]`,
		"'a, b.txt' and “c d”":             `["a, b.txt" "c d"]`,
		"`a` (the user's copy), Bob's.txt": `["a" "Bob's.txt"]`,
		"`a` and b":                        `["a" "b"]`,
	} {
		if got := fmt.Sprintf("%q", action(t, "Restore: "+value).Restore); got != want {
			t.Errorf("%s: got %s, want %s", value, got, want)
		}
	}
}

func TestRetriesIsACountOrElseANote(t *testing.T) {
	for value, want := range map[string]int{"2": 2, "`3` (it is flaky)": 3, "**1**": 1, "0": 0, "a few": 0, "2 times at most": 0, "-1": 0, "1000": 0} {
		if got := action(t, "Retries: "+value).Retries; got != want {
			t.Errorf("%s: got %d, want %d", value, got, want)
		}
	}
}

func TestRecheckIsNoOrElseANote(t *testing.T) {
	for value, want := range map[string]bool{
		"no": true, "**No**": true, "`no` (1.3 removes it)": true, "yes": false, "not yet": false, "no more than once": false,
	} {
		if n := action(t, "Recheck: "+value); n.NoRecheck != want || (n.Body == "") != want {
			t.Errorf("%s: got %t, with the body %q", value, n.NoRecheck, n.Body)
		}
		for name, start := range finished {
			p := valid(t, []byte(start+"    - Recheck: "+value+"\n")).Plan
			if got := p.Nodes[len(p.Nodes)-1].NoRecheck; got != want {
				t.Errorf("%s, %s: got %t", name, value, got)
			}
		}
	}
}

func TestParallelIsYesUnderAGroupOrElseANote(t *testing.T) {
	for line, want := range map[string]bool{
		"Parallel: yes": true, "- **Parallel:** Yes (no shared files)": true,
		"Parallel: no": false, "Parallel: yes, if there is time": false, "> Parallel: yes": false,
	} {
		p := valid(t, []byte(header+"- AND: r\n  "+line+"\n  - OR: o\n    "+line+
			"\n    - ACTION: a (score: 0.9)\n      "+line+"\n    - ACTION: b (score: 0.5)\n")).Plan
		if p.Nodes[0].Parallel != want || p.Nodes[1].Parallel != want || p.Nodes[2].Parallel || p.Uncounted > 0 {
			t.Errorf("%s: got %t, %t and %t", line, p.Nodes[0].Parallel, p.Nodes[1].Parallel, p.Nodes[2].Parallel)
		}
	}
}

func TestSpecKitTasksThatMayOverlapNameTheirFiles(t *testing.T) {
	for label, want := range map[string]string{
		"[P] Add it in src/a.py, e.g. like `./lib/b.go:12`.": "true [lib/b.go src/a.py]",
		"[US1] [P] Edit README.md and the Makefile (.env)":   "true [.env Makefile README.md]",
		"[P] See https://a.test/b and v1.2":                  "true []",
		"Explain [P] in README.md":                           "false []",
	} {
		n := format.ParseFile(speckitPath, []byte("## A\n- [ ] T1 "+label)).Plan.Find("T1")
		if got := fmt.Sprint(n.MayOverlap, n.Files); got != want || n.Phase != 1 {
			t.Errorf("%s: got %s in phase %d, want %s", label, got, n.Phase, want)
		}
	}
}
