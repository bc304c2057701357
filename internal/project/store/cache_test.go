package store

import (
	"fmt"
	"testing"

	"planwatchd/internal/rules/ledger"
)

func TestTheExcerptOfALargeLedgerCountsOnlyWhileItIsCurrent(t *testing.T) {
	root := Open(t.TempDir(), nil).Root("/project")
	l := ledger.New("/project")
	for i := range 500 {
		l.Plans[fmt.Sprint(i, ".md")] = &ledger.Record{}
	}
	l.Plans["7.md"].Own(ledger.Session{ID: "first"})
	if err := root.SaveLedger(l); err != nil {
		t.Fatal(err)
	}
	if owned, partial := root.OwnedLedger(); !partial || len(owned.Plans) != 1 || owned.Plans["7.md"] == nil {
		t.Fatalf("got %d records, partial %v; want only the owned one", len(owned.Plans), partial)
	}

	second := ledger.Session{ID: "second"}
	l.Plans["8.md"].Own(second)
	if err := save(root.ledgerPath(), &ledgerFile{Ledger: *l}); err != nil { // as an earlier release does
		t.Fatal(err)
	}
	if owned, _ := root.OwnedLedger(); !owned.Plans["8.md"].OwnedBy(second) {
		t.Error("a stale excerpt was used")
	}
}
