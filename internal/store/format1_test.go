package store

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"planwatchd/internal/approval"
	"planwatchd/internal/format"
	"planwatchd/internal/plan"
	"planwatchd/internal/workspace"
)

func TestAFormat1GrantKeepsItsMeaningWhenUpgraded(t *testing.T) {
	const root = "/tmp/fixture/project"
	s := Open(t.TempDir())
	must(t, os.CopyFS(s.dir, os.DirFS("testdata/v1")))
	state := s.Root(root)
	old, err := state.Ledger()
	must(t, err)
	must(t, state.SaveLedger(old))
	upgraded, err := state.Ledger()
	must(t, err)
	if data, _ := os.ReadFile(state.ledgerPath()); !strings.Contains(string(data), `"version": 2`) || !reflect.DeepEqual(old, upgraded) {
		t.Errorf("upgraded to %s", data)
	}

	_, data, err := state.Versions(plan.AndOrFile)[0].Read()
	must(t, err)
	g := *upgraded.Plans[plan.AndOrFile].Grant
	p := format.Parse(format.AndOr, data).Plan
	n := p.Find("1.2")
	n.Retries = 3
	if !g.Covers(root, p) || g.Retries(n) != 0 || g.Key(p, n) != "1.2" || g.Keys(p)[n.Index] != "1.2" {
		t.Errorf("grant %+v", g)
	}
	if g.Covers(root, format.Parse(format.AndOr, append(data, "  - ACTION: More prose\n"...)).Plan) {
		t.Error("it covers more than it did")
	}
	again := approval.Propose(root, p, func(program string) bool { return program == "true" })
	if !again.Grant(true).Includes(g) || again.Grant(false).Includes(g) || g.Includes(again.Grant(true)) {
		t.Error("a run that is pinned to it must outlast a new approval, unless that is narrower")
	}
}

func TestAFormat1ApprovalIsTiedWhenFirstRead(t *testing.T) {
	root := filepath.Join(t.TempDir(), "p")
	must(t, os.Mkdir(root, 0o700))
	first, err := workspace.Identify(root)
	must(t, err)
	state := Open(t.TempDir()).Root(root)
	must(t, write(state.ledgerPath(), []byte(`{"version": 1, "always": true, "plans": {}}`)))
	for range 2 {
		l, err := state.Ledger()
		must(t, err)
		if !l.Always || l.AlwaysRetries || l.Folder != first {
			t.Errorf("got %+v, want it in %+v", l, first)
		}
		must(t, os.Rename(root, filepath.Join(t.TempDir(), "moved")))
		must(t, os.Mkdir(root, 0o700))
	}
}
