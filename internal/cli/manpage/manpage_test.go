package manpage

import (
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
)

func TestPages(t *testing.T) {
	run := func(*cobra.Command, []string) {}
	root := &cobra.Command{Use: "tool", Short: "Do things"}
	sub := &cobra.Command{Use: "go ID", Short: "Go", Long: ".plan is 'it' in a\\b\n\nSo:\n  one  two", Run: run}
	sub.Flags().StringP("plan", "p", "x.md", "the `FILE`")
	root.AddCommand(sub, &cobra.Command{Use: "secret", Hidden: true, Run: run})
	pages := Pages(root, "1.0", time.Unix(0, 0).UTC())
	if len(pages) != 2 || pages[0].File != "tool.1" || pages[1].File != "tool-go.1" {
		t.Fatalf("got %v", pages)
	}
	for _, want := range []string{
		`.TH "TOOL-GO" 1 "1970-01-01" "tool 1.0" "tool manual"`,
		"\n" + `\&.plan is \(aqit\(aq in a\eb`,
		".EX\nSo:\n  one  two\n.EE\n",
		`\fB\-p\fP, \fB\-\-plan\fP \fIFILE\fP` + "\nthe FILE (default x.md)\n",
		".SH SEE ALSO\n" + `\fBtool\fP(1)`,
	} {
		if !strings.Contains(pages[1].Roff, want) {
			t.Errorf("no %q in:\n%s", want, pages[1].Roff)
		}
	}
}
