//go:build darwin || noleases

package safefile

import (
	"errors"
	"os"
)

// macOS has no leases. The build tag noleases takes them from Linux, to test that way of writing.
const hasLeases = false

func (host) lease(*os.File, openers) error        { return errors.ErrUnsupported }
func (host) unlease(*os.File)                     {}
func (host) writerWaiting(*os.File) bool          { return false }
func (host) reserve(*os.File, int64, int64) error { return errors.ErrUnsupported }
