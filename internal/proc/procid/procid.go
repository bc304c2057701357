// Package procid is the identity of a process as plain data, for records and
// rules that do no I/O. Package proc asks the system about one.
package procid

// ID names one process for all time. The zero ID names none.
type ID struct {
	PID   int    `json:"pid"`
	Start int64  `json:"start"` // in the system's own unit
	Boot  string `json:"boot"`
}

// Known reports whether id names a process at all.
func (id ID) Known() bool { return id.PID > 0 }
