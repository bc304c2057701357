package safefile

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestPatchLeavesWhatAWholeWriteWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	f, err := os.Create(filepath.Join(t.TempDir(), "file"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	var want []byte
	for round := range 500 {
		want = want[:random.IntN(len(want)+1)]
		if err := f.Truncate(int64(len(want))); err != nil {
			t.Fatal(err)
		}
		offset := random.IntN(len(want) + 1)
		want = slices.Concat(want, make([]byte, random.IntN(2)*random.IntN(100_000)))
		data := want[offset : offset+random.IntN(len(want)-offset+1)]
		for range min(len(data), random.IntN(4)) {
			data[random.IntN(len(data))]++
		}
		before, _ := os.ReadFile(f.Name())
		want = want[:max(len(before), offset+len(data))]
		if err := Patch(f, data, int64(offset)); err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(f.Name()); !bytes.Equal(got, want) {
			t.Fatalf("round %d: the file differs after %d bytes at %d", round, len(data), offset)
		}
	}
}
