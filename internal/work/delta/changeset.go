package delta

import (
	"fmt"

	"planwatchd/internal/work/change"
)

// ChangeSet gives the files that pass keep (nil: all) to packages patch and proof. It leaves out what git does not
// tell apart: folders, and permissions other than the owner's to execute. d must stay open while contents are read.
func (d *Delta) ChangeSet(keep func(File) bool) change.Set {
	var set change.Set
	for _, f := range d.Files {
		if keep != nil && !keep(f) {
			continue
		}
		before := d.content(f, Before).forChangeSet()
		after := d.content(f, After).forChangeSet()
		same := f.Before.sameContent(f.After)
		if before.Kind == after.Kind && (same || before.Kind == change.Absent) {
			continue
		}
		set.Files = append(set.Files,
			change.File{Path: f.Path, Before: before, After: after, SameContent: same, Shared: f.Shared})
	}
	return set
}

func (c content) forChangeSet() change.Version {
	const largest = 16 << 20 // that is read into memory
	return change.Version{Kind: c.Kind(), Read: func() (string, error) {
		if c.Size > largest {
			return "", fmt.Errorf("it is over %d MiB", largest>>20)
		}
		data, err := c.read()
		return string(data), err
	}}
}

// Kind returns the version's mode in git.
func (v Version) Kind() change.Kind {
	switch {
	case v.Type == Link:
		return change.Link
	case v.Type != Regular:
		return change.Absent
	case v.Mode&0o100 != 0:
		return change.Executable
	}
	return change.Regular
}
