package doctor

import "planwatchd/internal/base/safefile"

// checkWrites says which edits a write to this project's plans could miss, if any.
func (c *checker) checkWrites() {
	switch safefile.ProtectionIn(c.Root) {
	case safefile.Leased:
	case safefile.Swapped:
		c.add("writes", OK, "",
			"this system has no file leases, so a program that keeps a plan open for writing can lose what it writes later")
	case safefile.Shared:
		c.add("writes", Advice, "edit plans from this side of the share only, or keep the project on a local disk",
			"%s is on a shared folder (FUSE or 9p): an edit from the other side can be lost if planwatchd writes "+
				"the plan at that moment, and the daemon may see it only at its next rescan", c.Root)
	}
}
