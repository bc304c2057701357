package text

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAShellWordSurvivesPrintingAndTheShell(t *testing.T) {
	for _, s := range []string{
		"", "plans/a.md", "a b", "it's", `"$HOME" \ * ~ ! #`, "a`true`b", "-%s\\n`", "a\nb", "a  b", " a", "a\tb",
		"\x1b[2J", "\xff7", "计划 é", "a\u202eb", "a\u00a0b", "$(true)", "=a",
	} {
		word := ShellWord(s)
		if strings.Contains(word, "`") || Line(word, 1000) != word {
			t.Errorf("%q gives %q, which printing would change", s, word)
		}
		out, err := exec.Command("sh", "-c", "set -- "+word+`; printf '%s:%s' $# "$1"`).Output()
		if err != nil || string(out) != "1:"+s {
			t.Errorf("%q gives %s, which sh reads as %q (%v)", s, word, out, err)
		}
	}
}
