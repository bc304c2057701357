package safefile

import (
	"bytes"
	"slices"
)

// page is the unit in which a write takes effect. Larger pages are multiples of it.
const page = 4096

// Torn reports whether current is what an interrupted [Replace] from old to
// next leaves: next with its padding still on, or whole pages of each version.
//
// Where a person could have made the same bytes it reports false: for a file
// shorter than old, and for one whose every line is intact from old or next.
func Torn(current, old, next []byte) bool {
	if bytes.Equal(current, old) || bytes.Equal(current, next) {
		return false
	}
	written := padded(next, len(old))
	if bytes.Equal(current, written) {
		return true
	}
	return mixesPages(current, old, written) && !mixesLines(current, old, next)
}

// padded extends data to size with newlines in its own encoding, so that the
// text is whole and readable even if the truncation that follows never happens.
func padded(data []byte, size int) []byte {
	if len(data) >= size {
		return data
	}
	newline := []byte("\n")
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		newline = []byte("\n\x00")
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		newline = []byte("\x00\n")
	}
	return slices.Concat(data, bytes.Repeat(newline, size-len(data)))[:size]
}

// mixesPages reports whether some pages of written have reached the file and
// the rest have not. A kill stops a write between pages; a power cut keeps any
// of them, with or without the new size.
func mixesPages(current, old, written []byte) bool {
	size := len(current)
	if size < len(old) || size > len(written) {
		return false
	}
	if size != len(old) && size != len(written) && size%page != 0 {
		return false
	}
	unwritten := slices.Concat(old, make([]byte, size-len(old)))
	for start := 0; start < size; start += page {
		end := min(start+page, size)
		got := current[start:end]
		if !bytes.Equal(got, written[start:end]) && !bytes.Equal(got, unwritten[start:end]) {
			return false
		}
	}
	return true
}

// mixesLines reports whether current consists of whole lines, each from old or from next.
func mixesLines(current, old, next []byte) bool {
	got := lines(current)
	before := lines(old)
	after := lines(next)
	if len(got) != len(before) && len(got) != len(after) {
		return false
	}
	for i, line := range got {
		isOld := i < len(before) && bytes.Equal(line, before[i])
		isNew := i < len(after) && bytes.Equal(line, after[i])
		if !isOld && !isNew {
			return false
		}
	}
	return true
}

// lines ignores the line ends that close a file, as editors add and drop them.
func lines(data []byte) [][]byte {
	return bytes.Split(bytes.TrimRight(data, "\r\n"), []byte("\n"))
}
