package safefile

// Protection is what guards other programs' edits while a file is replaced.
type Protection int

// The protections, from the strongest.
const (
	// Leased files cannot be opened by anyone else during a write.
	Leased Protection = iota
	// Swapped files are compared after the write, which misses a writer that has one open and is idle.
	Swapped
	// Shared files are on FUSE or 9p, and can be changed unseen from the other side of the share.
	Shared
)

// ProtectionIn returns the best protection that the files in dir can have. It writes nothing.
func ProtectionIn(dir string) Protection {
	switch {
	case host{}.shared(dir):
		return Shared
	case hasLeases:
		return Leased
	default:
		return Swapped
	}
}
