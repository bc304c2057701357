package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestARollbackFromFormat2(t *testing.T) {
	u := upgradingUser(t, "v2")
	versions, _ := filepath.Glob(u.home + "/pw/roots/*/versions/*")
	latest, err := os.ReadFile(versions[len(versions)-1])
	u.must(err)
	_, content, _ := strings.Cut(string(latest), "\n") // after the version's header
	u.write(planFile, content)
	u.write("file.txt", "changed\n")
	// The fixture's mode. Another would be a later change, which a swap of the plan puts in doubt.
	u.must(os.Chmod(u.path("file.txt"), 0o644))
	u.exits(0, "mark", "1.1.1.2", "failed")
	u.contains(u.exits(0, "run"), "Restored")
	if got := u.read("file.txt"); got != "original\n" {
		t.Errorf("the file holds %q", got)
	}
}
