package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/text"
)

// checkRoom says how much the copies and kept files of the largest roots take.
func (c *checker) checkRoom() {
	rooms := runs.RoomByRoot(c.Deps)
	roots := slices.SortedFunc(maps.Keys(rooms), func(a, b string) int {
		return cmp.Or(cmp.Compare(rooms[b].Total(), rooms[a].Total()), cmp.Compare(a, b))
	})
	for _, root := range roots[:min(len(roots), listed)] {
		room := rooms[root]
		c.add("room", OK, "", "%s: %s in copies, %s in worktrees, %s in kept files; `planwatchd remove %s` frees that",
			root, size(room.Copies), size(room.Worktrees), size(room.Kept), text.ShellWord(root))
	}
	var rest int64
	for _, root := range roots[min(len(roots), listed):] {
		rest += rooms[root].Total()
	}
	if rest > 0 {
		c.add("room", OK, "", "%s in %s", size(rest), text.Count(len(roots)-listed, "other project"))
	}
}

func size(bytes int64) string {
	switch {
	case bytes >= 1<<30:
		return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
	case bytes >= 1<<20:
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d KiB", (bytes+1<<10-1)>>10)
}
