package store

import (
	"os"
	"path/filepath"
)

func (r Root) heldPath(path string) string { return filepath.Join(r.dir, "held", key(path)) }

// Held returns what is recorded of another tool's plan that its file cannot say, or nil.
func (r Root) Held(path string) []byte {
	data, _ := os.ReadFile(r.heldPath(path)) // without it, the file says all that is known
	return data
}

// SetHeld stores that. nil deletes it.
func (r Root) SetHeld(path string, data []byte) error {
	if data != nil {
		return write(r.heldPath(path), data)
	}
	if err := os.Remove(r.heldPath(path)); !isMissing(err) {
		return err
	}
	return nil
}
