package store

import (
	"errors"
	"os"
)

// trimEvery is how far a file of lines grows by appending before it is due to be trimmed again.
const trimEvery = 256 << 10

// Lines is a file that grows by appending, and need not exist.
// It is never synced, so that it costs a run next to nothing.
type Lines struct{ path string }

// Read returns the content, or nil.
func (l Lines) Read() []byte {
	data, _ := os.ReadFile(l.path) // nothing has been recorded
	return data
}

// Write replaces the content. nil deletes the file.
func (l Lines) Write(data []byte) error {
	if data == nil {
		return remove(l.path)
	}
	return replace(l.path, data)
}

// Append adds to the content, and reports whether it is time to trim that.
// It returns fs.ErrNotExist if there is no file.
func (l Lines) Append(lines []byte) (trim bool, err error) {
	f, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return false, err
	}
	written, err := f.Write(lines)
	if info, statErr := f.Stat(); statErr == nil {
		trim = info.Size()/trimEvery != (info.Size()-int64(written))/trimEvery
	}
	return trim, errors.Join(err, f.Close())
}
