package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestARollbackFromFormat2(t *testing.T) {
	u := newUser(t)
	only := func(pattern string) string {
		matches, _ := filepath.Glob(pattern)
		if len(matches) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		return matches[len(matches)-1]
	}
	fixture := only("../../internal/project/store/testdata/v2/roots/*")
	latest, err := os.ReadFile(only(fixture + "/versions/*"))
	u.must(err)
	u.write(planFile, string(latest))
	u.write("file.txt", "changed\n")
	// The fixture's modes. Others would be later changes, which a swap of the plan puts in doubt.
	u.must(os.Chmod(u.root, 0o755))
	u.must(os.Chmod(u.path("file.txt"), 0o644))
	u.exits(0, "approve", "--yes")
	u.must(os.CopyFS(only(u.home+"/pw/roots/*")+"/scratch", os.DirFS(fixture+"/scratch")))
	u.exits(0, "mark", "1.1.1.2", "failed")
	u.contains(u.exits(0, "run"), "Restored")
	if got := u.read("file.txt"); got != "original\n" {
		t.Errorf("the file holds %q", got)
	}
}
