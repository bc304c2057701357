package store

import (
	"os"
	"path/filepath"
	"testing"
)

func TestPatchesArePrivateAndTheOldestMakeRoom(t *testing.T) {
	r := Open(t.TempDir()).Root("/project")
	for action, work := range []string{"a", "b", "c"} {
		if err := r.SavePatch("plan", work, Patch{Action: action}); err != nil {
			t.Fatal(err)
		}
		if work == "a" { // it then fills the cap alone
			if err := os.Truncate(filepath.Join(r.patchesDir(), "a-"+key("plan")), MaxPatchBytes); err != nil {
				t.Fatal(err)
			}
		}
	}
	var actions []int
	_, err := r.FindPatch("plan", func(p *Patch) bool {
		actions = append(actions, p.Action)
		return false
	})
	if err != nil || len(actions) != 2 || actions[0] != 2 {
		t.Errorf("kept %v, %v", actions, err)
	}
	if info, err := os.Stat(filepath.Join(r.patchesDir(), "c-"+key("plan"))); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}
