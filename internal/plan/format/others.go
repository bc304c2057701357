package format

import (
	"slices"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/checklist"
)

// othersRows returns a row for each of the other tools' formats, which package checklist has the table of.
func othersRows() (rows []row) {
	for _, traits := range checklist.Formats() {
		rows = append(rows, row{
			Format: traits,
			parse: func(src string, place Location) source {
				return checklist.Parse(traits.Name, src, place.Path, place.Companion)
			},
			companion: func(file string) string { return checklist.LedgerOf(traits.Name, file) },
		})
	}
	return rows
}

// InOthersPlace reports whether a file is worth reading as another tool's plan, by its path in the root alone.
func InOthersPlace(file string) bool { return checklist.InPlace(file) }

// OthersFolders returns glob patterns for the folders under a root or a package where other tools keep plans.
func OthersFolders() []string { return checklist.Folders() }

// IsArchivedAs reports whether a file at a path in the root is this list, put away. Only its markers may differ.
func (d *Document) IsArchivedAs(file string, data []byte) bool {
	other := ParseAt(d.Plan.Format.Name, data, d.location)
	sameStep := func(a, b *plan.Node) bool { return a.Text == b.Text && a.Body == b.Body }
	return checklist.InArchive(file) && slices.EqualFunc(d.Plan.Nodes, other.Plan.Nodes, sameStep) &&
		slices.Equal(d.Prose(), other.Prose())
}
