package output

const (
	esc  = 0x1b
	bell = 0x07
)

type escapeState int

const (
	outside      escapeState = iota
	introduced               // after ESC
	firstNumber              // after ESC [
	laterNumbers             // after its first number
	inString                 // in a title, a link or the like
)

// escape reads escape sequences a byte at a time, since a read may end in the middle of one.
type escape struct {
	state  escapeState
	number int
}

// includes reports whether b belongs to a sequence. A line ending never does, so that a stray ESC hides at
// most the rest of its line.
func (e *escape) includes(b byte) bool {
	return b == esc || e.state != outside && b != '\n' && b != '\r'
}

// reset abandons an unfinished sequence.
func (e *escape) reset() { e.state = outside }

// next returns the last byte and first number of the control sequence that b ends, or zeros.
func (e *escape) next(b byte) (command byte, number int) {
	switch {
	case b == esc:
		*e = escape{state: introduced}
	case e.state == inString:
		if b == bell {
			e.state = outside
		}
	case e.state == introduced:
		return e.introduce(b), 0
	case b >= '@':
		e.state = outside
		return b, e.number
	case e.state == firstNumber && isDigit(b):
		e.number = min(10*e.number+int(b-'0'), lineBytes)
	default:
		e.state = laterNumbers
	}
	return 0, 0
}

func (e *escape) introduce(b byte) (command byte) {
	e.state = outside
	switch b {
	case '[':
		e.state = firstNumber
	case ']', 'P', 'X', '^', '_':
		e.state = inString
	case '(', ')', '*', '+', '#', '%': // one more byte follows
		e.state = introduced
	case '8':
		return 'u'
	case 'M':
		return 'A'
	}
	return 0
}
