package term

import "planwatchd/internal/view"

// Summary draws the summary of a run after an empty line, or nothing if it has none.
func (s Screen) Summary(r view.Run) []string {
	lines := r.SummaryLines()
	if len(lines) == 0 {
		return nil
	}
	lines[0] = s.Paint(Bold, lines[0])
	return append([]string{""}, lines...)
}
