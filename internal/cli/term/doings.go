package term

import (
	"time"

	"planwatchd/internal/base/text"
)

// doings picks the lines of one turn of an agent to print off a terminal.
// After the first few it thins them out, so that an agent cannot flood a pipe.
type doings struct {
	printed int
	skipped int // since the last that was printed
	last    time.Time
}

// lines returns what to print for a line of the agent's.
func (d *doings) lines(line string, now time.Time) (lines []string) {
	const (
		inFull  = 100
		thenGap = time.Second
	)
	if d.printed >= inFull && now.Sub(d.last) < thenGap {
		d.skipped++
		return nil
	}
	if d.skipped > 0 {
		lines = append(lines, "… "+text.Count(d.skipped, "more line")+" in the log")
	}
	*d = doings{printed: d.printed + 1, last: now}
	return append(lines, text.Clip(line, 200))
}
