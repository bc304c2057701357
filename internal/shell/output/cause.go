package output

import (
	"cmp"
	"slices"
	"strings"

	"planwatchd/internal/base/text"
)

const (
	tailLines    = 10
	excerptLines = 9   // around a cause that is not in the tail
	endingLines  = 2   // of the tail, shown after those
	detailLines  = 300 // how long after its first line a cause may still be added to
	burstLines   = 20  // mentions of errors that are further apart than this are about different things
	whyLength    = 200
)

// rank is how likely a line is to explain why a command failed.
type rank int

const (
	ordinary   rank = iota
	mention         // says "error", or the like
	testName        // names a failed test, whose report may follow
	crash           // an exception or a panic, which a passing test may log too
	diagnostic      // a compiler's error
	testReport      // a failed test with its message
)

// cause is something that may be why the command failed.
type cause struct {
	rank    rank
	subject string // the test, if there is one
	message string
	place   string // a file and line that message lacks

	reader reader // takes the following lines; nil once it has enough
	start  int    // the number of its first line
	at     int    // the number of the line that matters most
	lines  []string
	last   int // the number of the last of lines
}

// causeFinder picks the cause of a failure: the first of the highest rank.
type causeFinder struct {
	best        *cause // may be nil
	recent      window
	count       int
	previous    string
	lastMention int
	lastOutput  string // the last line that is neither a tool's boilerplate nor part of a passed test

	goTests   goTests
	inPytest  bool   // among pytest's reports
	sawJest   bool   // a line has named a failed file as jest does
	traceback string // the innermost frame of the Python traceback being read
}

// add takes the next line, and returns its rank.
func (f *causeFinder) add(line string) rank {
	f.count++
	f.recent.add(line, tailLines)
	s := strings.TrimSpace(line)
	f.extendBest(line, s)
	found := f.recognize(line, s)
	f.previous = s
	if found == nil {
		return ordinary
	}
	if f.isBetter(found) {
		f.best = found
		found.start = f.count
		f.anchor(found)
	}
	if found.rank == mention {
		f.lastMention = f.count
	}
	return found.rank
}

func (f *causeFinder) extendBest(line, s string) {
	c := f.best
	if c == nil {
		return
	}
	if len(c.lines) < excerptLines {
		c.lines = append(c.lines, line)
		c.last = f.count
	}
	if c.reader == nil || f.count-c.start > detailLines {
		return
	}
	hadMessage := c.message != ""
	c.reader = c.reader(c, s)
	c.message = text.Clip(c.message, 2*whyLength)
	if !hadMessage && c.message != "" && f.count-c.start > excerptLines-4 {
		f.anchor(c)
	}
}

// anchor centers what is shown of c on the current line.
func (f *causeFinder) anchor(c *cause) {
	before := 1
	if c.rank == crash || c.message != "" && c.subject != "" { // what led to it comes first
		before = 4
	}
	c.lines = f.recent.last(before + 1)
	c.at = f.count
	c.last = f.count
}

func (f *causeFinder) isBetter(c *cause) bool {
	switch {
	case f.best == nil:
		return true
	case c.rank != f.best.rank:
		return c.rank > f.best.rank
	case c.rank == mention: // the command outlived the earlier burst
		return f.count-f.lastMention > burstLines
	default: // of exceptions, the last is the one that nothing caught
		return c.rank == crash && f.count-f.best.start > 1
	}
}

// notePass forgets what a test that has now passed may have printed.
func (f *causeFinder) notePass() {
	f.lastOutput = ""
	if f.best != nil && (f.best.rank == mention || f.best.rank == crash) {
		f.best = nil
	}
}

// promoteCrash treats a crash just before a test's failure as that test's report.
func (f *causeFinder) promoteCrash() {
	if f.best != nil && f.best.rank == crash {
		f.best.rank = testReport
	}
}

func (f *causeFinder) why() string {
	c := f.best
	if c == nil {
		return text.Line(f.lastOutput, whyLength)
	}
	why := cmp.Or(c.message, c.subject)
	if c.message != "" && c.subject != "" {
		why = text.Line(c.subject, whyLength/2) + ": " + c.message
	}
	place := ""
	if c.place != "" {
		place = " (" + shortPlace(c.place) + ")"
	}
	return text.Line(why, whyLength-len(place)) + place
}

// shortPlace keeps only the file's name of a path that is absolute or long.
func shortPlace(place string) string {
	const longest = 60
	if len(place) > longest || startsWithAny(place, "/", "file:") {
		place = place[strings.LastIndexByte(place, '/')+1:]
	}
	return strings.ToValidUTF8(place[max(0, len(place)-longest):], "")
}

// excerpt returns the tail if the cause is in it, or else the lines around the cause and the very last ones.
func (f *causeFinder) excerpt() []string {
	c := f.best
	if c == nil || f.count-c.at < tailLines-1 {
		return f.recent.last(tailLines)
	}
	after := f.count - c.last
	if after <= endingLines+1 {
		return slices.Concat(c.lines, f.recent.last(after))
	}
	return slices.Concat(c.lines, []string{"…"}, f.recent.last(endingLines))
}
