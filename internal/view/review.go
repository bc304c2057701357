package view

import (
	"cmp"
	"strings"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/shell/script"
)

// ReviewRow is one line of the approval prompt. Text is safe to print. Whatever we say about
// a command is in the other fields, where no command can imitate it.
type ReviewRow struct {
	Change string
	Node   string
	Role   string
	Text   string
	// Past marks what was approved, and is no longer in the plan.
	Past bool
}

// lineMark begins each line of a command that has several. No escaped text can hold it.
const lineMark = "│ "

// ReviewRows lays out the entries of a review.
func ReviewRows(entries []approval.Entry) (rows []ReviewRow) {
	add := func(change approval.Change, node string, terms approval.Work, past bool) {
		for i, row := range termsRows(terms) {
			if i == 0 {
				row.Change = string(change)
			}
			if row.Role != "" {
				row.Node = node
			}
			row.Past = past
			rows = append(rows, row)
		}
	}
	for _, e := range entries {
		add(e.Change, e.Node, e.Now, false)
		if e.Change == approval.Removed {
			add(e.Change, e.Node, e.Was, true)
		} else {
			add("was", e.Node, e.Was, true)
		}
	}
	return rows
}

func termsRows(terms approval.Work) (rows []ReviewRow) {
	timeout := ""
	retries := 0
	for _, item := range terms.Items {
		if item.Role == approval.Restore {
			rows = append(rows, restoreRows(item.Text)...)
		} else {
			rows = append(rows, commandRows(item)...)
		}
		timeout = cmp.Or(timeout, item.Timeout)
		retries = max(retries, item.Retries)
	}
	if terms.NoRollback {
		rows = append(rows, ReviewRow{Role: "no rollback", Text: "it is said to leave nothing behind"})
	}
	if timeout != "" {
		rows = append(rows, ReviewRow{Role: "timeout", Text: text.Exact(timeout)})
	}
	if retries > 0 {
		rows = append(rows, ReviewRow{Role: "retries", Text: "up to " + text.Count(retries, "more time") + " if it fails"})
	}
	return rows
}

func commandRows(item approval.Item) (rows []ReviewRow) {
	role := string(item.Role)
	if item.Inferred {
		role = "inferred"
	}
	if item.Shell != script.Sh {
		role += " in " + string(item.Shell)
	}
	if !strings.Contains(item.Text, "\n") {
		return []ReviewRow{{Role: role, Text: firstLine(item.Text, text.Exact)}}
	}
	for line := range strings.SplitSeq(item.Text, "\n") {
		rows = append(rows, ReviewRow{Text: lineMark + text.Exact(line)})
	}
	rows[0].Role = role
	return rows
}

// firstLine returns an escaped line that begins a row. It gets a mark only to make a leading blank visible.
func firstLine(line string, escape func(string) string) string {
	if strings.HasPrefix(line, " ") {
		return lineMark + escape(line)
	}
	return escape(line)
}

func restoreRows(path string) []ReviewRow {
	rows := []ReviewRow{restoreRow("restore", path)}
	if parts := plan.SplitPaths(path); len(parts) > 1 { // how a path that does not exist is read
		for _, part := range parts {
			rows = append(rows, restoreRow("or else restore", part))
		}
	}
	return rows
}

func restoreRow(role, path string) ReviewRow {
	if path == plan.WholeTree {
		return ReviewRow{Role: role + " all", Text: "the whole work tree, except what git ignores"}
	}
	return ReviewRow{Role: role, Text: firstLine(path, text.Exact)}
}
