package format_test

import (
	"fmt"
	"testing"

	"planwatchd/internal/plan"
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
