package runner

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"planwatchd/internal/base/proc"
	"planwatchd/internal/base/proc/procid"
)

func TestAPreparedCommandRunsOnlyIfItIsTheNextJob(t *testing.T) {
	dir := t.TempDir()
	sh, err := openShell(dir, filepath.Join(dir, "log"), os.Environ(), nil, func([]procid.ID) {})
	if err != nil {
		t.Fatal(err)
	}
	var shells []procid.ID
	prepare := func(word string) {
		sh.prepare(Job{Command: "echo " + word + " >> ran"})
		l, err := sh.prepared.wait()
		if err != nil {
			t.Fatal(err)
		}
		shells = append(shells, l.child.ID)
	}
	prepare("replaced")
	prepare("meant")
	sh.run(t.Context(), Job{Command: "echo meant >> ran"}, time.Minute)
	prepare("overtaken")
	sh.run(t.Context(), Job{Command: "echo other >> ran"}, time.Minute)
	prepare("left")
	sh.close()
	if ran, _ := os.ReadFile(filepath.Join(dir, "ran")); string(ran) != "meant\nother\n" {
		t.Errorf("these ran: %q", ran)
	}
	for i, id := range shells {
		if proc.Alive(id) {
			t.Errorf("shell %d is still there", i)
		}
	}
}
