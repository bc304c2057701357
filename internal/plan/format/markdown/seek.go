package markdown

// Seeker finds lines by their numbers, in rising order, and scans no others.
type Seeker struct{ at cursor }

// NewSeeker returns one that stands before the first line of src.
func NewSeeker(src string) *Seeker { return &Seeker{cursor{src: src}} }

// Seek scans one line on its own, as if it were in no block. It reports
// false for a line that is blank, is past the end, or has been passed.
func (s *Seeker) Seek(number int) (Line, bool) {
	for s.at.number < number {
		if !s.at.next() {
			return Line{}, false
		}
	}
	lines := Scan(s.at.line, s.at.start, s.at.number)
	if s.at.number != number || len(lines) == 0 {
		return Line{}, false
	}
	return lines[0], true
}
