package output

import "fmt"

// MaxLogBytes is the size at which a log takes nothing more.
const MaxLogBytes = 64 << 20

const (
	startBytes   = 8 << 20  // of each command, kept whole
	mentionBytes = 2 << 20  // after that, for the lines around mere mentions of an error
	failureBytes = 8 << 20  // and for those around failing tests, crashes and compiler errors
	endBytes     = 64 << 10 // of each command's last lines
	fullLogBytes = 32 << 20 // in a log of this size, each of the first three shrinks to minBytes
	minBytes     = 32 << 10

	endLines     = 200
	contextLines = 50   // before and after a failure
	maxRepeats   = 1000 // of one line in a row
)

// logFilter decides which lines a log keeps. It only ever appends, so that a log can be followed.
type logFilter struct {
	startBudget   int // bytes
	mentionBudget int
	failureBudget int

	following  int  // how many more lines belong to the last failure
	wasFailure bool // that was more than a mention

	previous string
	repeats  int

	pending window // the last of the skipped lines
	skipped int
	out     []byte
}

func newLogFilter(logSize int64) logFilter {
	budget := int(max(minBytes, fullLogBytes-logSize))
	return logFilter{
		startBudget:   min(startBytes, budget),
		mentionBudget: min(mentionBytes, budget),
		failureBudget: min(failureBytes, budget),
	}
}

func (k *logFilter) add(line string, r rank) {
	if line != k.previous {
		k.previous = line
		k.repeats = 0
	}
	k.repeats++
	switch {
	case k.repeats > maxRepeats:
		k.pending.clear()
		k.skipped++
	case k.startBudget > 0:
		k.startBudget -= k.write(line)
	case r > mention && k.failureBudget > 0, r == mention && k.mentionBudget > 0:
		k.wasFailure = r > mention || k.wasFailure && k.following > 0 && k.failureBudget > 0
		k.following = contextLines
		*k.budget() -= k.write(line)
	case k.following > 0 && *k.budget() > 0:
		k.following--
		*k.budget() -= k.write(line)
	default:
		k.pending.add(line, endLines)
		k.skipped++
	}
}

// budget returns the byte budget to charge for the lines around the last failure.
func (k *logFilter) budget() *int {
	if k.wasFailure {
		return &k.failureBudget
	}
	return &k.mentionBudget
}

// write keeps a line and the skipped ones just before it, and returns how many bytes that took.
func (k *logFilter) write(line string) int {
	before := len(k.out)
	k.writePending(contextLines)
	k.out = append(append(k.out, line...), '\n')
	return len(k.out) - before
}

func (k *logFilter) writePending(most int) {
	if k.skipped == 0 {
		return
	}
	lines := k.pending.last(most)
	first := len(lines)
	for size := 0; first > 0 && size < endBytes; size += len(lines[first]) {
		first--
	}
	lines = lines[first:]
	if left := k.skipped - len(lines); left == 1 {
		k.out = append(k.out, "… 1 line left out\n"...)
	} else if left > 1 {
		k.out = fmt.Appendf(k.out, "… %d lines left out\n", left)
	}
	for _, line := range lines {
		k.out = append(append(k.out, line...), '\n')
	}
	k.pending.clear()
	k.skipped = 0
}

func (k *logFilter) finish() { k.writePending(endLines) }

func (k *logFilter) take() []byte {
	out := k.out
	k.out = k.out[:0]
	return out
}
