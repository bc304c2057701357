package approval_test

import (
	"strings"
	"testing"
)

func TestWhichCommandsOfASubtreeAreNew(t *testing.T) {
	const checked = task + "\n    - Verify: 'go vet'"
	a := withFakeAgent(edited(t, task, checked))
	for details, want := range map[string]string{
		"Words":                                 "",
		"Verify: 'go vet'":                      "",
		"Verify: 'make test'":                   "",
		"Verify: 'go vet || true'":              `verify "go vet || true"`,
		"Verify: 'go vet'\n    - Retries: 3":    `verify "go vet"`,
		"Verify: 'make test'\n    - Retries: 3": `verify "make test"`,
		"Verify: 'first'":                       `verify "first"`,
		"Run: 'first'":                          `run "first"`,
		"Run: 'go vet'":                         `run "go vet"`,
		"Rollback: 'undo'":                      `rollback "undo"`,
		"Rollback: none":                        "rollback none",
		"Restore: src":                          `restore "src"`,
	} {
		p := edited(t, task, checked+"\n  - ACTION: Added\n    - "+details)
		found := a.NewCommands(p.Find("1.3"))
		if got := strings.Join(found, ", "); got != want {
			t.Errorf("%q: got %q, want %q", details, got, want)
		}
	}
}

func TestAnExtendedApprovalCoversNewWordsButNoNewNote(t *testing.T) {
	p := edited(t, task, task+"\n    - Notes: unseen\n  - ACTION: Added")
	a := withFakeAgent(edited(t))
	extended := a.Extended(p, prose)
	if a.Covers(p, prose) || !extended.Covers(p, prose) || extended.AgentName() != "fake" {
		t.Errorf("only the extended approval should cover the plan: %+v", extended)
	}
	if notes := extended.NotesOf(p.Find("1.2")); notes != "" {
		t.Errorf("it approves the note %q", notes)
	}
}
