package store

import (
	"errors"
	"os"
	"testing"
	"time"

	"planwatchd/internal/plan"
)

func TestPatchesArePrivateAndTheOldestMakeRoom(t *testing.T) {
	p := Open(t.TempDir(), nil).Root("/project").Plan("key")
	for i, work := range []string{"a", "b", "c"} {
		if err := p.SavePatch(plan.NodeKey(i+1), Patch{Failure: work}); err != nil {
			t.Fatal(err)
		}
		if work == "a" { // it then fills the cap alone
			file := p.patchFile(1)
			if err := errors.Join(os.Truncate(file, MaxPatchBytes), os.Chtimes(file, time.Time{}, time.Unix(1, 0))); err != nil {
				t.Fatal(err)
			}
		}
	}
	for action, want := range map[plan.NodeKey]string{1: "", 2: "b", 3: "c"} {
		if got, err := p.Patch(action); err != nil || (got == nil) != (want == "") || got != nil && got.Failure != want {
			t.Errorf("action %d has %+v, %v", action, got, err)
		}
	}
	if info, err := os.Stat(p.patchFile(3)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}
