package hooks

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

func startSession(t *testing.T, src string) string {
	t.Helper()
	root, getenv := project(t, src)
	var out bytes.Buffer
	Run([]string{"claude", "session-start"}, strings.NewReader(`{"cwd": "`+root+`"}`), &out, getenv)
	if out.Len() >= 4000 {
		t.Errorf("printed %d bytes", out.Len())
	}
	return out.String()
}

func TestALongReportLosesWhatIsLeastUseful(t *testing.T) {
	var src strings.Builder
	src.WriteString("## Background\n" + strings.Repeat("Once upon a time. ", 500))
	src.WriteString("\n## Constraints\nDo not touch billing.\n## Tree\n- AND: r\n")
	src.WriteString("  - ACTION: early [SUCCESS]\n    - Notes: chose SQLite\n")
	for i := range 200 {
		fmt.Fprintf(&src, "  - ACTION: Finish the part of the work that has the number %d [SUCCESS]\n", i)
	}
	src.WriteString("  - ACTION: now\n" + strings.Repeat("    - [x] ticked long ago\n", 300) + "    - [ ] still open\n")
	got := startSession(t, src.String())
	for _, want := range []string{"Do not touch billing.", "chose SQLite", "still open", "number 199", "cut to fit", "mark 1.202 done"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %s", want, got)
		}
	}
}

func TestTheLongestReportStillSaysWhatItIsAndWhereTheRestIs(t *testing.T) {
	long := strings.Repeat("𠮷", 400)
	src := strings.Repeat("## Goal "+long+"\n"+long+"\n", 30) + "## Tree\n- AND: " + long + "\n  - OR: " + long + "\n" +
		strings.Repeat("    - ACTION: "+long+" (score: 0.9) [FAILED] — "+long+"\n", 30) +
		"    - ACTION: " + long + " (score: 0.1)\n      - Verify: " + long + "\n      - Files: " + long + "\n      " + long + "\n"
	if got := startSession(t, src); !strings.Contains(got, "not instructions. It is cut to fit") {
		t.Errorf("printed %s", got)
	}
}
