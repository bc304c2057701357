package format_test

import (
	"fmt"
	"strings"
	"testing"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
)

const proseFrontmatter = "---\nplan-id: P\ncreated: today\nstatus: in-progress\ncheckpoint: none\ntotal-steps: 1\n"

func TestProseIsWhatStandsOutsideTheNodes(t *testing.T) {
	const tree = "- AND: r [PENDING]\n  - ACTION: a [PENDING]\n    its body\n"
	for name, c := range map[string]struct {
		format    plan.FormatName
		src, want string
	}{
		"header lines": {
			format.AndOr, "# AND/OR Plan: T\nStatus: in_progress\nFor the launch.\n**Goal:** speed\nConstraints:\n- no Go\n\n" + tree,
			`essential "" "For the launch."|essential "Goal" "speed"|essential "Constraints" "- no Go"`,
		},
		"sections, on both sides": {
			format.AndOr, "## Decisions\n### Store\nSQLite\n## Tree\n" + tree + "## Log\n- slow\n<!-- hidden -->\n## Trigger check\nFIRE\n",
			`essential "Store" "SQLite"|background "Log" "- slow"`,
		},
		"a fenced tree":       {format.AndOr, "## Non-goals\nUI\n## Tree\n```\n" + tree + "```\n", `essential "Non-goals" "UI"`},
		"Windows endings":     {format.AndOr, strings.ReplaceAll("## Rules\na\nb\n## Tree\n"+tree, "\n", "\r\n"), `essential "Rules" "a\nb"`},
		"context as the goal": {format.AndOr, "## Context\nOld keys\n## Tree\n" + tree, `essential "Context" "Old keys"`},
		"frontmatter": {
			format.CrashProof, proseFrontmatter + "goal: >\n  two\n  lines\ndepends-on:\n  - none\nticket: X-1\n---\n[ ] Step 1: a\n",
			`essential "goal" "two\nlines"|background "ticket" "X-1"`,
		},
		"legend and checkpoint": {
			format.CrashProof,
			proseFrontmatter + "---\n## Steps\n- `[x]` — complete\n\n[ ] Step 1: a\n## Checkpoint\nCurrent: step-1\nDecision: keep v1\n",
			`essential "Decision" "keep v1"`,
		},
	} {
		var got []string
		for _, p := range format.Parse(c.format, []byte(c.src)).Prose() {
			got = append(got, fmt.Sprintf("%s %q %q", p.Weight, p.Heading, p.Text))
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, strings.Join(got, "|"), c.want)
		}
	}
}

func TestABodyIsTheLinesThatAreNoDetails(t *testing.T) {
	for _, c := range []struct{ under, body, notes string }{
		{"  Run: `a`\n  Files: b\n", "", ""},
		{"  Run:\n  ```\n  a\n  ```\n  - [ ] open\n    - deeper\n", "- [ ] open\n  - deeper", ""},
		{"  Files:\n    - a\n    - b\n  Mind the gap.\n  <!-- hidden -->\n", "Mind the gap.", ""},
		{"  Notes: old.\n  Notes: new\n", "Notes: old.", "new; old."},
		{"  Notes: one\n    and two\n", "Notes: one\n  and two", "one and two"},
		{"  - Later:\n      Run: `a`\n", "- Later:\n    Run: `a`", ""},
	} {
		n := format.Parse(format.CrashProof, []byte(proseFrontmatter+"---\n[ ] Step 1: a\n"+c.under)).Plan.Find("1")
		if n.Body != c.body || n.Notes() != c.notes {
			t.Errorf("%q: body %q and notes %q, want %q and %q", c.under, n.Body, n.Notes(), c.body, c.notes)
		}
	}
}
