package store

import (
	"testing"
)

func TestAGrowingTimelineAsksToBeTrimmedNowAndThen(t *testing.T) {
	file := Open(t.TempDir(), nil).Root("/project").Plan("key").Timeline()
	if err := file.Write([]byte{}); err != nil {
		t.Fatal(err)
	}
	for i := 1; i <= 8; i++ {
		if trim, err := file.Append(make([]byte, trimEvery/4)); err != nil || trim != (i%4 == 0) {
			t.Errorf("append %d: %t, %v", i, trim, err)
		}
	}
}
