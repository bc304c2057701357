package runner

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"planwatchd/internal/app/sandbox"
	"planwatchd/internal/rules/proof"
)

// outside returns a digest of the scripts outside the project that some checks run, or "" if there are none.
// No experiment can put those back as they were. A binary is left out, since a check may build it there.
func (l *lab) outside(checks ...proof.Check) (digest string) {
	const largest = 1 << 20
	c := l.work.Copy()
	home := sandbox.Getenv(l.runner.shell.env)("HOME")
	for _, check := range checks {
		for _, file := range proof.Programs(check.Command) {
			if first, rest, _ := strings.Cut(file, "/"); first == "~" || first == "$" { // the latter may be $HOME
				file = filepath.Join(home, rest)
			}
			file = c.Translate(l.runner.translate(file))
			if !filepath.IsAbs(file) {
				file = filepath.Join(c.WorkDir(), file)
			}
			if strings.HasPrefix(file, c.CopyTop()+"/") {
				continue
			}
			if script := readLinked(file, largest); script != nil && !bytes.Contains(script, []byte{0}) {
				digest += fmt.Sprintf("%.8x", sha256.Sum256(script))
			}
		}
	}
	return digest
}
