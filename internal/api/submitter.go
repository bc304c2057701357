package api

import (
	"fmt"
	"os"
	"strconv"
	"sync"
	"syscall"
)

// Submitter is what a queued run inherits from whoever enqueued it. It is kept in memory only.
// What a request leaves out, the run inherits from the daemon.
type Submitter struct {
	Env   []string `json:"env,omitempty"` // as NAME=value
	Umask *Umask   `json:"umask,omitempty"`
}

// ThisProcess returns the calling process as a submitter.
func ThisProcess() Submitter { return Submitter{Env: os.Environ(), Umask: new(ownUmask())} }

// ownUmask has to set the umask to read it. Other goroutines may be creating
// files, so it does that once, and with a strict value.
var ownUmask = sync.OnceValue(func() Umask {
	mask := syscall.Umask(0o077)
	syscall.Umask(mask)
	return Umask(mask)
})

// Umask is a file mode creation mask. In JSON it is a string of octal digits, as `umask` prints it.
type Umask uint16

// MarshalText writes the digits.
func (u Umask) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%04o", uint16(u)), nil }

// UnmarshalText reads the digits.
func (u *Umask) UnmarshalText(digits []byte) error {
	const permissionBits = 9
	mask, err := strconv.ParseUint(string(digits), 8, permissionBits)
	if err != nil {
		return fmt.Errorf(`the umask %q is not an octal number up to 777, such as "022"`, digits)
	}
	*u = Umask(mask)
	return nil
}
