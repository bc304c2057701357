package web

import (
	"fmt"
	"slices"
	"testing"

	"planwatchd/internal/work/patch"
)

func TestADiffHasNumbersAndMarksWhatChangedInALine(t *testing.T) {
	p := patch.Patch{
		Text: "diff --git \"a/caf\\303\\251\" \"b/caf\\303\\251\"\nindex 1111111..2222222 100644\n--- \"a/caf\\303\\251\"\n+++ \"b/caf\\303\\251\"\n" +
			"@@ -9,2 +9,3 @@\n-limit = 10 # é\r\n+limit = 250 # é\r\n same\n+++ no heading\n\\ No newline at end of file\n" +
			"diff --git a/run b/run\nold mode 100644\nnew mode 100755\n",
		LeftOut: []patch.Omission{{Path: ".env", Why: "git ignores it"}},
	}
	files, err := filesOf(p)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range files {
		got = append(got, fmt.Sprintf("%s +%d -%d %s|%s", f.Path, f.Added, f.Removed, f.Change, f.Remark))
		for _, l := range slices.Concat(f.Blocks...) {
			got = append(got, fmt.Sprintf("%s %d %d %s[%s]%s", l.Kind, l.Old, l.New, l.Before, l.Changed, l.After))
		}
	}
	want := []string{
		"café +2 -1 |", "hunk 0 0 @@ -9,2 +9,3 @@[]", "del 9 0 limit = [1]0 # é", "add 0 9 limit = [25]0 # é",
		"same 10 10 same[]", "add 0 11 ++ no heading[]",
		"run +0 -0 mode 755|No line has changed.", ".env +0 -0 |Changed, and not shown: git ignores it.",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if stat := p.Stat(); stat.Added != 2 || stat.Removed != 1 || len(stat.Files) != 3 || stat.Files[0].Path != "café" {
		t.Errorf("its stat is %+v", stat)
	}
}
