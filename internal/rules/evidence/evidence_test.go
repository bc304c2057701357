package evidence_test

import (
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/rules/evidence"
)

const (
	seen   = "  - ACTION: Seen [SUCCESS]\n    - Verify: `check`\n"
	source = "# AND/OR Plan: T\nStatus: in_progress\n- AND: all\n" + seen + "  - ACTION: Open [PENDING]\n    - Verify: `other`\n"
)

func TestEvidenceFollowsItsActionAndNoEditAddsToIt(t *testing.T) {
	parse := func(src string) *plan.Plan { return format.Parse(format.AndOr, []byte(src)).Plan }
	before := parse(source)
	stored := slices.Concat(evidence.Facts{1: evidence.Seen}.Lines(before), []byte(`{"action":3,"ki`))
	for _, test := range []struct{ name, old, new, want string }{
		{"no edit", "", "", "1.1"},
		{"another ticked", "Open [PENDING]", "Open [SUCCESS]", "1.1"},
		{"moved", seen, "  - ACTION: New [SUCCESS]\n" + seen, "1.2"},
		{"other work under the same check", "Seen", "Migrate the database", ""},
		{"copied under another label", seen, seen + strings.Replace(seen, "Seen", "Copy", 1), "1.1"},
		{"check edited", "`check`", "`true`", ""},
		{"check removed", "    - Verify: `check`\n", "", ""},
		{"command added", "`check`\n", "`check`\n    - Run: `make`\n", ""},
		{"reopened", "Seen [SUCCESS]", "Seen [PENDING]", ""},
		{"retitled", "Plan: T", "Plan: U", "1.1"},
	} {
		p := parse(strings.Replace(source, test.old, test.new, 1))
		p.Follow(before.Outline())
		evidence.Read(stored, p).Show(p)
		var verified []string
		for n := range p.Actions {
			if n.Evidence == plan.Verified {
				verified = append(verified, n.ID)
			}
		}
		if got := strings.Join(verified, " "); got != test.want {
			t.Errorf("%s: verified are %q, want %q", test.name, got, test.want)
		}
	}
}

func TestOnlyAWeakenedCheckOutlastsTheRemovalOfItsAction(t *testing.T) {
	parse := func(src string) *plan.Plan { return format.Parse(format.AndOr, []byte(src)).Plan }
	before, cut, pasted := parse(source), parse(strings.Replace(source, seen, "", 1)), parse(source)
	pasted.Follow(cut.Follow(before.Outline()))
	for kind, want := range map[evidence.Kind]evidence.Kind{evidence.Seen: evidence.None, evidence.Weakened: evidence.Weakened} {
		stored := evidence.Prune(evidence.Facts{1: kind}.Lines(before), cut)
		if got := evidence.Read(stored, pasted)[1]; got != want {
			t.Errorf("%s is now %q", kind, got)
		}
	}
}
