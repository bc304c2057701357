package patch

import (
	"strings"

	"planwatchd/internal/work/change"
)

// Stat counts the lines that the patch adds and removes, and lists what it leaves out too.
func (p Patch) Stat() (stat change.Stat) {
	for path, section := range sections(p.Text) {
		file := change.FileStat{Path: path}
		inHunk := false
		for line := range strings.Lines(section) {
			switch {
			case strings.HasPrefix(line, sectionStart):
				inHunk = false
			case strings.HasPrefix(line, "@@ "):
				inHunk = true
			case line == "GIT binary patch\n":
				file.Uncounted = "binary"
			case inHunk && line[0] == '+':
				file.Added++
			case inHunk && line[0] == '-':
				file.Removed++
			}
		}
		stat.Added += file.Added
		stat.Removed += file.Removed
		stat.Files = append(stat.Files, file)
	}
	for _, omission := range p.LeftOut {
		stat.Files = append(stat.Files, change.FileStat{Path: omission.Path, Uncounted: omission.Why})
	}
	return stat
}
