// Package migrate brings the state of earlier releases to the current format.
package migrate

import (
	"planwatchd/internal/base/fault"
	"planwatchd/internal/project/store"
)

// Root is a store.Migration.
func Root(s store.Store, root string) error {
	return fault.New(fault.BadState, "the state of %s in %s is in an earlier format", root, s.Dir())
}
