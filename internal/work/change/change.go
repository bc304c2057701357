// Package change describes what some work did to a project's files. It does no I/O.
package change

// Kind is what is at a path, as far as git tells things apart. The values are git's modes.
type Kind string

// The kinds. A folder or a named pipe is Absent.
const (
	Absent     Kind = ""
	Regular    Kind = "100644"
	Executable Kind = "100755"
	Link       Kind = "120000"
)

// Version is a path at one time.
type Version struct {
	Kind Kind
	// Read returns a file's bytes or a link's target, and "" for what is absent.
	Read func() (string, error)
}

// File is a path that the work has changed.
type File struct {
	Path          string // from the root
	Before, After Version
	// SameContent says that only the mode has changed.
	SameContent bool
	// Shared says that someone else changed it between two parts of the work, or may have. After holds that too.
	Shared bool
}

// Set is all that the work has changed.
type Set struct {
	Files []File // by path
}
