package undo

import (
	"fmt"
	"strings"
	"testing"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/work/snapshot"
)

const failedBranch = `- AND: all
  - OR: pick
    - AND: first (score: 0.9) [FAILED]
      - ACTION: a [SUCCESS]
        - Restore: .
        - Cleanup: pending
      - ACTION: b [FAILED]
        - Cleanup: pending
    - ACTION: c (score: 0.5)
`

func parse(t *testing.T, src string) *plan.Plan {
	t.Helper()
	p := format.Parse(format.AndOr, []byte(src)).Plan
	if !p.Valid() {
		t.Fatal(p.Diagnostics)
	}
	return p
}

// logged makes a history from words such as "run:a" and "nobody:". The snapshots are named 0, 1 and so on.
func logged(p *plan.Plan, words string) *history {
	h := &history{}
	for i, word := range strings.Fields(words) {
		by, label, _ := strings.Cut(word, ":")
		e := Entry{Snapshot: snapshot.ID(fmt.Sprint(i)), Worker: Worker(by), Action: noAction, Comparable: true, Saved: map[string][]string{".": nil}}
		for n := range p.Actions {
			if n.Text == label {
				e.Action, e.Nodes = n.Index, entryFor(n, e.Worker).Nodes
			}
		}
		h.Entries = append(h.Entries, e)
	}
	return h
}

func spell(u snapshot.Undo, found bool) string {
	if !found {
		return "none"
	}
	var spans []string
	for _, span := range u.Spans {
		spans = append(spans, string(span.Before+"-"+span.After)+map[bool]string{true: "?"}[span.Until.Equal(longAgo)])
	}
	return strings.Join(spans, " ")
}

func TestWhichTimesCountAsTheAlternativesWork(t *testing.T) {
	p := parse(t, failedBranch)
	for words, want := range map[string][2]string{ // restoring a, and comparing the alternative
		"run:a run:b run:b":                 {"0-1 1-2", "0-1 1-2"},
		"run:a nobody: someone:b run:b":     {"0-1 2-3", "0-1 2-3"},
		"run:a nobody:a run:a run:b run:b":  {"0-1 2-3 3-4", "0-1 1-2 2-3 3-4"},
		"run:c run:a run:b nobody: nobody:": {"1-2 2-3", "1-2 2-3"},
		"run:a nobody: nobody:":             {"0-1 1-2?", "0-1 1-2?"},
		"run:b run:b":                       {"none", "none"},
	} {
		h := logged(p, words)
		if got := [2]string{spell(h.toRestore(p, p.Find("1.1.1.1"))), spell(h.toCompare(p, p.Find("1.1.1")))}; got != want {
			t.Errorf("%s: got %q, want %q", words, got, want)
		}
	}
}

func TestASnapshotFollowsItsActionAndHoldsOnlyWhatWasDeclared(t *testing.T) {
	for edit, want := range map[[2]string]string{
		{"ACTION: a [", "ACTION: reworded ["}:          "0-1",
		{"  - OR: pick", "  - ACTION: new\n  - OR: o"}: "0-1",
		{"Restore: .", "Restore: ., node_modules"}:     "none",
	} {
		h := logged(parse(t, failedBranch), "run:a nobody:")
		p := parse(t, strings.Replace(failedBranch, edit[0], edit[1], 1))
		p.Follow(parse(t, failedBranch).Outline())
		h.resolve(p)
		if got := spell(h.toRestore(p, p.Root().Children[len(p.Root().Children)-1].Children[0].Children[0])); got != want {
			t.Errorf("%q: got %s, want %s", edit, got, want)
		}
	}
}

func TestTheWorkOfADeletedActionIsStillItsAlternatives(t *testing.T) {
	h := logged(parse(t, failedBranch), "run:a run:b nobody:")
	p := parse(t, strings.Replace(failedBranch, "      - ACTION: b [FAILED]\n        - Cleanup: pending\n", "", 1))
	p.Follow(parse(t, failedBranch).Outline())
	h.resolve(p)
	if got := spell(h.toRestore(p, p.Find("1.1.1.1"))); got != "0-1 1-2" {
		t.Errorf("got %s", got)
	}
}

func TestSnapshotsAreDroppedOnlyOnceTheWholeAlternativeIsRolledBack(t *testing.T) {
	h := logged(parse(t, failedBranch), "run:a run:b nobody:")
	for done, want := range []int{3, 3, 1} {
		h.resolve(parse(t, strings.Replace(failedBranch, "pending", "done", done)))
		h.dropObsolete()
		if len(h.Entries) != want {
			t.Errorf("with %d rolled back, %d entries are left", done, len(h.Entries))
		}
	}
}
