package workcopy

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/base/text"
	"planwatchd/internal/rules/landing"
)

// origin is what was the user's own at the plan's first Sync. It outlives the copy.
type origin struct {
	Ignored []string // but for dependencies and build output
	Edited  []string
	// Unseen stayed behind, so that what it holds is unknown. Should it be copied later, all of it counts as old.
	Unseen []string
}

// recordOrigin stores the origin durably, unless there is one.
func (c *Copy) recordOrigin(m *manifest) error {
	if _, err := os.Lstat(c.originPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var o origin
	for _, e := range m.Entries {
		if e.class() == landing.Ignored {
			o.Ignored = append(o.Ignored, e.Path)
		}
	}
	o.Edited = slices.Sorted(maps.Keys(m.Edited))
	o.Unseen = slices.Sorted(maps.Keys(m.notCopied()))
	return safefile.Write(c.originPath(), encode(o), 0o600)
}

func (c *Copy) readOrigin() (o origin, err error) {
	if err := decodeFile(c.originPath(), &o); err != nil {
		return o, fault.New(fault.BadState, "cannot tell which ignored files were there before the plan: %v", err).
			WithHint("delete %s, which makes all ignored files count as yours", text.Escape(c.originPath()))
	}
	return o, nil
}

func (c *Copy) originPath() string {
	return filepath.Join(cmp.Or(c.options.Origin, c.options.State), originFile)
}
