// Package procid is the identity of a process as plain data, for records and
// rules that do no I/O. Package proc asks the system about one.
package procid

// ID identifies one process, even after its pid is reused or the machine reboots. The zero ID identifies none.
type ID struct {
	PID   int    `json:"pid"`
	Start int64  `json:"start"` // in the system's own unit
	Boot  string `json:"boot"`
	// Namespace is the pid namespace in which PID has its meaning. It is "" on macOS, and in older records.
	Namespace string `json:"space,omitempty"`
}

// Known reports whether id names a process at all.
func (id ID) Known() bool { return id.PID > 0 }

// Is reports whether both name the same process.
func (id ID) Is(other ID) bool {
	return id.Known() && id.PID == other.PID && id.Start == other.Start && id.Boot == other.Boot
}

// Liveness says whether a process is alive, dead, or not visible from here.
type Liveness uint8

// The sights.
const (
	Hidden Liveness = iota // it is unknown, or in another pid namespace, as from inside a sandbox
	Alive
	Dead
)
