package checklist

import (
	"path"
	"regexp"
	"strings"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// LedgerOf returns the path in the root of the file in which a plan's tool records finished tasks, or "".
func LedgerOf(format plan.FormatName, name string) string {
	if !byName[format][0].ledger {
		return ""
	}
	return path.Join(".superpowers/sdd", strings.TrimSuffix(path.Base(name), ".md"), "progress.md")
}

var completedTask = lazyregexp.New(taskGroup.String() + `: completed?\b`)

// completedGroups returns the tasks that a ledger lists as complete. A ledger whose first line does not name this
// plan is ignored.
func completedGroups(ledger []byte, name string) map[string]bool {
	src, _, _ := text.Decode(ledger) // what cannot be decoded matches nothing
	lines := markdown.Scan(src, 0, 1)
	completed := map[string]bool{}
	namesPlan := regexp.MustCompile(`(?:^|[^\pL\pN._-])` + regexp.QuoteMeta(strings.ToValidUTF8(path.Base(name), "")))
	if len(lines) == 0 || !namesPlan.MatchString(lines[0].Text) {
		return completed
	}
	for i := range lines {
		if match := completedTask.FindStringSubmatch(plainText(lines[i].Body)); match != nil && lines[i].IsProse() {
			completed[match[1]] = true
		}
	}
	return completed
}
