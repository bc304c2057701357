package store

import (
	"os"
	"strconv"
	"testing"
	"time"
)

func TestOnlyTheNewestEndedTimelinesAreKept(t *testing.T) {
	r := Open(t.TempDir()).Root("/project")
	for i := range endedTimelines + 2 {
		clockGoesBack := time.Unix(int64(1e9-i), 0)
		if err := r.KeepEndedTimeline("id", strconv.Itoa(i), []byte("log"), clockGoesBack); err != nil {
			t.Fatal(err)
		}
	}
	entries, _ := os.ReadDir(r.endedDir())
	_, second := r.EndedTimeline("id", "1")
	_, third := r.EndedTimeline("id", "2")
	if len(entries) != endedTimelines || second || !third {
		t.Errorf("%d kept; the second: %t; the third: %t", len(entries), second, third)
	}
}

func TestAGrowingTimelineAsksToBeTrimmedNowAndThen(t *testing.T) {
	file := Open(t.TempDir()).Root("/project").Timeline("plan.md")
	if err := file.Write(nil); err != nil {
		t.Fatal(err)
	}
	for i := 1; i <= 8; i++ {
		if trim, err := file.Append(make([]byte, timelineStride/4)); err != nil || trim != (i%4 == 0) {
			t.Errorf("append %d: %t, %v", i, trim, err)
		}
	}
}
