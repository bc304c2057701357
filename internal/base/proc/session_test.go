package proc

import (
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"
)

func TestEveryGroupOfASessionEndsThoughItsLeaderHasGone(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	sh, err := Launcher{}.StartShell(bash, `set -m; sleep 600 & (trap '' TERM; exec sleep 600) &`, t.TempDir(), os.Environ(), [3]*os.File{})
	if err != nil {
		t.Fatal(err)
	}
	sh.Begin()
	if _, err := sh.Wait(); err != nil {
		t.Fatal(err)
	}
	var jobs []Process
	await(time.Minute, func() bool {
		jobs = slices.DeleteFunc(Members(sh.ID), func(p Process) bool { return p.Name != "sleep" })
		return len(jobs) == 2
	})
	if found := EndGroup(sh.ID, 10*time.Millisecond); !found || len(jobs) != 2 {
		t.Errorf("found is %v, with %v", found, jobs)
	}
	for _, job := range jobs {
		if Alive(job.ID) {
			t.Errorf("%v lives on", job)
		}
	}
	if EndGroup(sh.ID, time.Minute) {
		t.Error("it found something a second time")
	}
}
