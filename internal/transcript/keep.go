package transcript

import "fmt"

// MaxLogBytes is the size at which a log takes nothing more.
const MaxLogBytes = 64 << 20

const (
	startBytes   = 8 << 20  // of each command, kept whole
	mentionBytes = 2 << 20  // after that, for the lines around mere mentions of an error
	failureBytes = 8 << 20  // and for those around failing tests, crashes and compiler errors
	endBytes     = 64 << 10 // of each command's last lines
	fullLogBytes = 32 << 20 // in a log of this size, each of the first three shrinks to leastBytes
	leastBytes   = 32 << 10

	endLines     = 200
	contextLines = 50   // before and after a failure
	mostRepeats  = 1000 // of one line in a row
)

// keeper decides which lines a log keeps. It only ever appends, so that a log can be followed.
type keeper struct {
	startRoom   int // bytes
	mentionRoom int
	failureRoom int

	following  int  // how many more lines belong to the last failure
	wasFailure bool // that was more than a mention

	previous string
	repeats  int

	held    window // the last of the skipped lines
	skipped int
	out     []byte
}

func newKeeper(logSize int64) keeper {
	room := int(max(leastBytes, fullLogBytes-logSize))
	return keeper{
		startRoom:   min(startBytes, room),
		mentionRoom: min(mentionBytes, room),
		failureRoom: min(failureBytes, room),
	}
}

func (k *keeper) add(line string, r rank) {
	if line != k.previous {
		k.previous = line
		k.repeats = 0
	}
	k.repeats++
	switch {
	case k.repeats > mostRepeats:
		k.held.clear()
		k.skipped++
	case k.startRoom > 0:
		k.startRoom -= k.write(line)
	case r > mention && k.failureRoom > 0, r == mention && k.mentionRoom > 0:
		k.wasFailure = r > mention || k.wasFailure && k.following > 0 && k.failureRoom > 0
		k.following = contextLines
		*k.room() -= k.write(line)
	case k.following > 0 && *k.room() > 0:
		k.following--
		*k.room() -= k.write(line)
	default:
		k.held.add(line, endLines)
		k.skipped++
	}
}

// room returns the allowance that pays for the lines around the last failure.
func (k *keeper) room() *int {
	if k.wasFailure {
		return &k.failureRoom
	}
	return &k.mentionRoom
}

// write keeps a line and the skipped ones just before it, and returns how many bytes that took.
func (k *keeper) write(line string) int {
	before := len(k.out)
	k.writeHeld(contextLines)
	k.out = append(append(k.out, line...), '\n')
	return len(k.out) - before
}

func (k *keeper) writeHeld(most int) {
	if k.skipped == 0 {
		return
	}
	lines := k.held.last(most)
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
	k.held.clear()
	k.skipped = 0
}

func (k *keeper) finish() { k.writeHeld(endLines) }

func (k *keeper) take() []byte {
	out := k.out
	k.out = k.out[:0]
	return out
}
