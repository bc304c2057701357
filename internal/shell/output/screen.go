package output

import (
	"slices"
	"unicode/utf8"
)

const (
	lineBytes  = 8 << 10 // a longer line is cut into several
	redrawRows = 100     // how far up the cursor can go
)

// screen splits output into lines as a terminal would leave them: without
// escape sequences, and with only the last of the texts drawn in one place.
type screen struct {
	secrets *Secrets
	emit    func(line string)
	escape  escape

	line  []byte
	moved int    // the bytes at the end of line that the next text replaces
	frame []byte // the latest text that a redraw replaced

	// Lines are emitted at once until the cursor moves up. From then on the rows that it can reach are held back.
	rows   []string
	row    int // the cursor's index in rows; len(rows) below them
	height int // how many rows are held back
	fresh  int // the rows added since the cursor last moved up
}

func (s *screen) write(p []byte) {
	for len(p) > 0 {
		n := 1
		switch b := p[0]; {
		case s.escape.includes(b):
			s.applyControl(s.escape.next(b))
		case b == '\n':
			s.escape.reset()
			s.newLine()
		case b == '\r':
			s.escape.reset()
			s.moved = len(s.line)
		case b == '\b':
			s.left(1)
		default:
			for n < min(len(p), lineBytes) && p[n] >= ' ' {
				n++
			}
			s.print(p[:n])
		}
		p = p[n:]
	}
}

func (s *screen) print(p []byte) {
	if s.moved > 0 {
		s.frame = append(s.frame[:0], s.line...)
		s.line = s.line[:len(s.line)-s.moved]
		s.moved = 0
	}
	s.line = append(s.line, p...)
	if len(s.line) >= lineBytes+s.secrets.lookahead {
		s.release(0)
		line := string(s.line)
		cut := s.secrets.safeCut(line)
		s.emit(line[:cut])
		s.line = append(s.line[:0], line[cut:]...)
	}
}

// applyControl carries out a control sequence, given its last byte and its first number.
func (s *screen) applyControl(command byte, n int) {
	switch command {
	case 'A', 'F':
		s.up(max(n, 1))
	case 'B', 'E':
		s.down(max(n, 1))
	case 'D':
		s.left(max(n, 1))
	case 'G':
		s.moved = 0
		s.left(utf8.RuneCount(s.line) - max(n-1, 0))
	case 'H', 'f', 'u':
		s.moved = len(s.line)
	case 'J', 'K':
		if n == 2 {
			s.moved = len(s.line)
		}
		s.erase(command == 'J')
	}
}

func (s *screen) left(columns int) {
	for ; columns > 0 && s.moved < len(s.line); columns-- {
		_, size := utf8.DecodeLastRune(s.line[:len(s.line)-s.moved])
		s.moved += size
	}
}

func (s *screen) erase(below bool) {
	if below {
		clear(s.rows[s.row:])
	} else if s.row < len(s.rows) {
		s.rows[s.row] = ""
	}
}

func (s *screen) up(n int) {
	s.leaveRow()
	if missing := min(n-s.row, redrawRows-len(s.rows)); missing > 0 { // they stand for lines that were emitted
		s.rows = slices.Insert(s.rows, 0, make([]string, missing)...)
		s.row += missing
	}
	s.row = max(0, s.row-n)
	s.height = min(redrawRows, max(s.height, len(s.rows)-s.row))
	s.fresh = 0
}

func (s *screen) down(n int) {
	if s.row == len(s.rows) {
		return
	}
	s.leaveRow()
	s.row += n
	if s.row >= len(s.rows) {
		s.release(s.height)
	}
}

func (s *screen) leaveRow() {
	if len(s.line) == 0 {
		return
	}
	if s.row == len(s.rows) {
		s.rows = append(s.rows, "")
	}
	s.rows[s.row] = string(s.line)
	s.frame = append(s.frame[:0], s.line...)
	s.line = s.line[:0]
	s.moved = 0
}

func (s *screen) newLine() {
	if s.height == 0 {
		s.emit(string(s.line))
		s.line = s.line[:0]
		s.frame = s.frame[:0]
		s.moved = 0
		return
	}
	if s.row == len(s.rows) {
		s.rows = append(s.rows, "")
		s.fresh++
	}
	s.leaveRow()
	s.row++
	if s.fresh > s.height { // the redrawing seems to be over
		s.release(0)
	} else if s.row == len(s.rows) {
		s.release(s.height)
	}
}

// release emits all but the last keep rows, and puts the cursor below them.
func (s *screen) release(keep int) {
	n := max(0, len(s.rows)-keep)
	for _, row := range s.rows[:n] {
		s.emit(row)
	}
	s.rows = slices.Delete(s.rows, 0, n)
	s.row = len(s.rows)
	s.height = keep
}

func (s *screen) flush() {
	s.leaveRow()
	s.release(0)
}

// takeFrame returns the latest redraw since the last call, or "".
func (s *screen) takeFrame() string {
	frame := string(s.frame)
	s.frame = s.frame[:0]
	return frame
}
