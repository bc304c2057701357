package safefile

import (
	"bytes"
	"os"
)

// Patch makes the file hold data at offset. It leaves out of its one write the start and the end that
// the file holds already, since a sync takes longer for each page that was written, changed or not.
func Patch(f *os.File, data []byte, offset int64) error {
	const block = 512
	buffer := make([]byte, min(len(data), 64*block))
	start := len(data)
	end := 0
	for at := 0; at < len(data); at += len(buffer) {
		want := data[at:min(at+len(buffer), len(data))]
		n, _ := f.ReadAt(buffer[:len(want)], offset+int64(at)) // what cannot be read is written
		for i := 0; i < len(want); i += block {
			if j := min(i+block, len(want)); j > n || !bytes.Equal(buffer[i:j], want[i:j]) {
				start = min(start, at+i)
				end = at + j
			}
		}
	}
	if start >= end {
		return nil
	}
	_, err := f.WriteAt(data[start:end], offset+int64(start))
	return err
}
