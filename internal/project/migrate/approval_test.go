package migrate

import (
	"os"
	"reflect"
	"testing"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/ledger"
)

func TestAnEditThatVoidedAnApprovalIsNotApproved(t *testing.T) {
	for _, c := range []struct{ fixture, old, new string }{
		{"v1-restore", "echo fallback", "echo other"},
		{"v1-restore", "touch inferred", "touch other"},
		{"v1-restore", "`file.txt, made`", "`file.txt, made`, \".\""},
		{"v1-restore", "ACTION: Think", "ACTION: touch inferred"}, // it was accepted at another node only
		{"v2-restore", "echo fallback", "echo other"},
		{"v2-restore", "touch inferred", "touch other"},
		{"v2-restore", "score: 0.5", "score: 0.4"},
		{"v2-blocked", "Paint the shed", "Burn the shed"},
	} {
		r := install(t, c.fixture)
		original, err := os.ReadFile(r.root + "/" + plan.AndOrFile)
		must(t, err)
		r.editPlan(c.old, c.new)
		if o := r.open(plan.AndOrFile); o.own.Covers(o.Plan, o.Prose()) || r.permits(1, o) {
			t.Errorf("%s: %q is approved", c.fixture, c.new)
		}
		must(t, os.WriteFile(r.root+"/"+plan.AndOrFile, original, 0o600))
		if o := r.open(plan.AndOrFile); !o.own.Covers(o.Plan, o.Prose()) || !r.permits(1, o) {
			t.Errorf("%s: taking %q back does not bring the approval back", c.fixture, c.new)
		}
	}
}

func TestADigestWithoutItsContentApprovesNothing(t *testing.T) {
	r := install(t, "v2-blocked")
	r.editPlan("echo command", "echo other")
	must(t, os.RemoveAll(r.file("versions")))
	must(t, os.Remove(r.file("journal")))
	o := r.open(plan.AndOrFile)
	if o.own.CoversCommands(o.Plan) || o.own.CoversWords(o.own.WordsOf(o.Plan, o.Prose())) || r.permits(1, o) {
		t.Errorf("approval %+v", o.own)
	}
	if o.own.Agent.PlanCheck != "true" {
		t.Errorf("the next approval would drop --check: %+v", o.own.Agent)
	}
}

func TestOnlyNotesThatWereSeenAreApproved(t *testing.T) {
	r := install(t, "v2-blocked")
	r.editPlan("use two coats", "use two coats\n    - Notes: and no primer")
	o := r.open(plan.AndOrFile)
	if notes := o.own.NotesOf(o.Plan.Find("1.3")); notes != "use two coats" || !r.permits(1, o) {
		t.Errorf("notes %q", notes)
	}
}

func TestAFormat1GrantAllowsNoRetries(t *testing.T) {
	r := install(t, "v1-restore")
	r.editPlan("- Restore:", "- Retries: 3\n        - Restore:")
	o := r.open(plan.AndOrFile)
	if n := o.Plan.Find("1.2.1.1"); n.Retries != 3 || !r.permits(1, o) || o.own.Retries(n) != 0 || r.run(1).Approval.Retries(n) != 0 {
		t.Errorf("approval %+v", o.own)
	}
	again := approval.Propose(o.Plan, func(program string) bool { return program == "touch" })
	if !again.Approve(true).IncludesCommands(*o.own) || again.Approve(false).IncludesCommands(*o.own) || o.own.IncludesCommands(again.Approve(true)) {
		t.Error("a run that is pinned to it must outlast a new approval, unless that is narrower")
	}
}

func TestAFormat1ApprovalIsTiedWhenFirstRead(t *testing.T) {
	const standing = `{"version": 1, "always": true, "plans": {}}`
	r := install(t, "v1")
	first, err := planfiles.Identify(r.root)
	must(t, err)
	must(t, writeFile(r.file("ledger.json"), []byte(standing)))
	for range 2 {
		if l := r.ledger(); l.Standing != ledger.AlwaysWithoutRetries || l.Folder != first {
			t.Errorf("got %+v, want it in %+v", l, first)
		}
		must(t, os.Rename(r.root, t.TempDir()+"/moved"))
		must(t, os.Mkdir(r.root, 0o700))
	}
	for noted, want := range map[string]approval.Folder{`{"version": 2, "inode": 7}`: {Inode: 7}, `{"inode": 7`: {}} {
		must(t, writeFile(r.file("ledger.json"), []byte(standing)))
		must(t, writeFile(r.file("folder.json"), []byte(noted)))
		if got := r.ledger().Folder; got != want {
			t.Errorf("with %s it is in %+v", noted, got)
		}
	}
}

func TestRestoreLinesAreReadAsFormat1Did(t *testing.T) {
	for details, want := range map[string][]string{
		"- Restore: a, ./b/\r\n    - Files: c":              {"a", "b"},
		"- **restore:** `a, b` and c":                       {"a", "b"},
		"- Restore: \"a b\"\n    - Restore: c and d":        {`"a b"`, "c", "d"},
		"- Restore:\n      - a\n      - `b`":                {"a", "b"},
		"- Restore: a\n    - Remark\n      - Restore: nope": {"a"},
		"- Files: c": nil,
	} {
		doc := format.Parse(format.AndOr, []byte("- AND: all\n  - ACTION: x\n    "+details+"\n"))
		if got := restoreLists(doc)[1]; !doc.Plan.Valid() || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %q, want %q", details, got, want)
		}
	}
}
