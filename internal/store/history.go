package store

import "path/filepath"

// History returns the folder for the finished plans of a root whose own history
// folder leads out of it. They are plain files, and none is ever deleted.
func (r Root) History() string { return filepath.Join(r.dir, "history") }
