package output

import "slices"

// window holds the latest lines.
type window struct{ lines []string }

// add keeps at least the last size lines, and at most twice as many.
func (w *window) add(line string, size int) {
	if len(w.lines) >= 2*size {
		w.lines = append(w.lines[:0], w.lines[size:]...)
	}
	w.lines = append(w.lines, line)
}

func (w *window) last(n int) []string { return slices.Clone(w.lines[max(0, len(w.lines)-n):]) }

func (w *window) clear() { w.lines = w.lines[:0] }
