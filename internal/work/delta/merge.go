package delta

import (
	"bytes"
	"context"
	"io/fs"

	"planwatchd/internal/work/git"
)

// maxMerge is the size of the largest text that is merged, which happens in memory. A larger one counts as binary.
const maxMerge = 32 << 20

// merge makes the change from base to theirs in ours. It reports false for a conflict.
func merge(ctx context.Context, base, ours, theirs content) (merged content, ok bool, err error) {
	switch {
	case ours.sameContent(theirs.Version), base.sameContent(theirs.Version):
		merged = ours
	case base.sameContent(ours.Version) && !theirs.Lost:
		merged = theirs
	case base.Type == Folder && theirs.Type == Absent: // the folder is gone, and something else has its name
		merged = ours
	default:
		merged, ok, err = mergeText(ctx, base, ours, theirs)
		if !ok {
			return content{}, false, err
		}
	}
	if ours.Type == theirs.Type {
		merged.Mode = mergeMode(base.Version, ours.Version, theirs.Version)
	}
	return merged, true, nil
}

// mergeMode takes from theirs the permission bits that it has changed.
func mergeMode(base, ours, theirs Version) fs.FileMode {
	changed := base.Mode ^ theirs.Mode
	if base.Type != theirs.Type { // both have made it, and ours must not become more widely readable
		changed = 0
		if theirs.Type == Regular {
			changed = theirs.Mode & 0o111
		}
	}
	return ours.Mode&^changed | theirs.Mode&changed
}

func mergeText(ctx context.Context, base, ours, theirs content) (content, bool, error) {
	var texts [][]byte
	for _, c := range []content{base, ours, theirs} {
		if c.Type != Regular || c.Lost || c.Size > maxMerge {
			return content{}, false, nil
		}
		data, err := c.read()
		if err != nil || bytes.IndexByte(data, 0) >= 0 {
			return content{}, false, err
		}
		texts = append(texts, data)
	}
	merged, clean, err := git.MergeText(ctx, texts[0], texts[1], texts[2])
	return inMemory(merged), clean, err
}
