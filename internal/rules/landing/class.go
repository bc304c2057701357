// Package landing decides which of the files that an agent has changed in its copy reach the checkout. It does no I/O.
package landing

// Class is a kind of file. The values are stored.
type Class string

// The classes.
const (
	// Work is a file that git tracks, or would add.
	Work Class = "work"
	// Dependency lies in a folder of installed packages.
	Dependency Class = "dependency"
	// BuildOutput is ignored, and lies in a folder of build output or caches.
	BuildOutput Class = "build"
	// Ignored is any other file that git ignores.
	Ignored Class = "ignored"
)
