package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The caps on the timelines of a root's plans that have ended. The newest is always kept.
const (
	endedTimelines     = 100
	endedTimelineBytes = 32 << 20
)

// timelineStride is how far a timeline grows by appending before it is trimmed again.
const timelineStride = 256 << 10

// Timeline is the file of one plan's timeline, which need not exist.
// It is never synced, so a power cut may lose entries.
type Timeline struct{ file string }

func (r Root) endedDir() string { return filepath.Join(r.dir, "timelines", "ended") }

// Timeline returns that of the plan at path.
func (r Root) Timeline(path string) Timeline {
	return Timeline{filepath.Join(r.dir, "timelines", key(path))}
}

// Read returns the content, or nil.
func (t Timeline) Read() []byte {
	data, _ := os.ReadFile(t.file) // there is nothing to tell
	return data
}

// Write replaces the content.
func (t Timeline) Write(data []byte) error {
	err := os.MkdirAll(filepath.Dir(t.file), 0o700)
	if err == nil {
		err = os.WriteFile(t.file+".new", data, 0o600)
	}
	if err == nil {
		err = os.Rename(t.file+".new", t.file)
	}
	if err != nil {
		_ = os.Remove(t.file + ".new") // there may be none
	}
	return err
}

// Append adds to the content, and reports whether it is time to trim that.
// It returns fs.ErrNotExist if there is no timeline yet.
func (t Timeline) Append(lines []byte) (trim bool, err error) {
	f, err := os.OpenFile(t.file, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return false, err
	}
	written, err := f.Write(lines)
	if info, statErr := f.Stat(); statErr == nil {
		trim = info.Size()/timelineStride != (info.Size()-int64(written))/timelineStride
	}
	return trim, errors.Join(err, f.Close())
}

// MoveTo puts the timeline in the place of another.
func (t Timeline) MoveTo(other Timeline) error { return os.Rename(t.file, other.file) }

// Remove deletes the timeline.
func (t Timeline) Remove() error { return os.Remove(t.file) }

// endedName is what follows the time in the name of an ended timeline.
func endedName(planID, archive string) string { return "-" + key(planID) + "-" + key(archive) }

// EndedTimeline finds the newest that KeepEndedTimeline was given with this id and archive.
func (r Root) EndedTimeline(planID, archive string) (t Timeline, found bool) {
	entries, _ := os.ReadDir(r.endedDir()) // no plan has ended
	name := endedName(planID, archive)
	for _, e := range slices.Backward(entries) {
		if strings.HasSuffix(e.Name(), name) {
			return Timeline{filepath.Join(r.endedDir(), e.Name())}, true
		}
	}
	return Timeline{}, false
}

// KeepEndedTimeline stores the timeline of a plan that has left its path, and pushes
// out the oldest. archive is the plan's path in the history, or "" if it has none.
func (r Root) KeepEndedTimeline(planID, archive string, data []byte, now time.Time) error {
	entries, _ := os.ReadDir(r.endedDir()) // no plan has ended
	order := now.UnixNano()
	count := 1
	size := int64(len(data))
	for _, e := range slices.Backward(entries) {
		prefix, _, _ := strings.Cut(e.Name(), "-")
		if nanos, err := strconv.ParseInt(prefix, 10, 64); err == nil {
			order = max(order, nanos+1) // the names give the order, even if the clock is set back
		}
		if info, err := e.Info(); err == nil {
			size += info.Size()
		}
		count++
		if count > endedTimelines || size > endedTimelineBytes {
			_ = os.Remove(filepath.Join(r.endedDir(), e.Name())) // the next plan to end tries again
		}
	}
	name := fmt.Sprintf("%019d", order) + endedName(planID, archive)
	return Timeline{filepath.Join(r.endedDir(), name)}.Write(data)
}
