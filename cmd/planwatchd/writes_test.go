package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"planwatchd/internal/base/proc"
	"planwatchd/internal/base/safefile/racetest"
	"planwatchd/internal/project/store"
)

func alive(pid string) bool {
	n, _ := strconv.Atoi(pid)
	_, found := proc.Find(n)
	return found
}

func TestTwentyMarksBesideAnAppendingWriterLoseNothing(t *testing.T) {
	u := newUser(t)
	u.write(planFile, flat("T", slices.Repeat([]string{"work"}, 21)...)+"\n## Notes\n")
	u.serve()
	var marks, writer sync.WaitGroup
	done, appended := make(chan struct{}), 0
	var stalled []int
	writer.Go(func() {
		for ; ; appended++ {
			select {
			case <-done:
				return
			case <-time.After(500 * time.Microsecond): // faster than a mark can read, decide and write
				began := time.Now()
				f, err := os.OpenFile(u.path(planFile), os.O_WRONLY|os.O_APPEND, 0)
				if err == nil {
					_, err = fmt.Fprintf(f, "note %d.\n", appended)
					f.Close()
				}
				if err != nil {
					t.Error(err)
				}
				if time.Since(began) >= racetest.StallLimit {
					stalled = append(stalled, appended)
				}
			}
		}
	})
	for i := range 20 {
		marks.Go(func() { u.exits(0, "mark", fmt.Sprint("1.", i+1), "done") })
	}
	marks.Wait()
	close(done)
	writer.Wait()
	got := u.read(planFile)
	if !racetest.HasLeases(u.root) { // only a lease protects a writer that stalls with the file open
		for _, n := range stalled {
			if !strings.Contains(got, fmt.Sprintf("note %d.\n", n)) {
				appended--
			}
		}
	}
	if marked, notes := strings.Count(got, "work [SUCCESS]"), strings.Count(got, "note "); marked != 20 || notes != appended || appended == 0 {
		t.Errorf("%d of 20 marks and %d of %d notes are left", marked, notes, appended)
	}
}

func TestAPagerDoesNotStallAMarkButAWriterDoes(t *testing.T) {
	if !racetest.HasLeases(t.TempDir()) {
		t.Skip("there are no leases here")
	}
	u := newUser(t)
	u.write(planFile, flat("T", "a", "b", "c"))
	pager, err := os.Open(u.path(planFile))
	u.must(err)
	u.exits(0, "mark", "1.1", "done")
	pager.Close()

	writer, err := os.OpenFile(u.path(planFile), os.O_WRONLY, 0)
	u.must(err)
	defer writer.Close()
	_, stderr := u.feed(nil, 1, "mark", "1.2", "done")
	u.contains(stderr+u.read(planFile), "open for writing", "a [SUCCESS]", "b [PENDING]")
}

func TestAnInterruptedWriteIsFinishedOnlyIfTheBytesAreOurs(t *testing.T) {
	u := newUser(t)
	next := flat("T", slices.Repeat([]string{"some work to do"}, 400)...)
	old := strings.Replace(next, "goal [PENDING]", "goal **[pending]**", 1)
	torn, edited := next[:4096]+old[4096:], old+"an edit\n"
	for content, want := range map[string]string{torn: next, edited: edited} {
		_, err := store.Open(u.home+"/pw", nil).Root(u.root).BeginWrite(store.Write{Path: planFile, Old: []byte(old), New: []byte(next)})
		u.must(err)
		u.write(planFile, content)
		u.exits(0, "next")
		if u.read(planFile) != want {
			t.Errorf("left:\n%s", u.read(planFile))
		}
	}
}

func TestUnattendedWritesStopWhenTheOldVersionCannotBeSaved(t *testing.T) {
	u := newUser(t)
	const loose = "* and: r\n  * action: a\n  * action: b\n"
	u.write(planFile, loose)
	u.write("../pw/roots", "a file where the folder should be")
	u.hook("post-tool", `"tool_input": {"file_path": "`+planFile+`"}`)
	if u.read(planFile) != loose {
		t.Errorf("the hook wrote:\n%s", u.read(planFile))
	}
	_, stderr := u.feed(nil, 0, "fmt")
	u.contains(stderr+u.read(planFile), "warning", "- AND: r [PENDING]")
}

func TestAFullDiskLeavesThePlanWhole(t *testing.T) {
	u := newUser(t)
	src := flat("T", "a", "b")
	src += strings.Repeat("x", 1023-len(src)) + "\n"
	u.write(planFile, src)
	cmd := exec.Command("sh", "-c", "trap '' XFSZ; ulimit -f 2; exec planwatchd mark 1.1 failed --reason grows") // in blocks of 512
	cmd.Dir, cmd.Env = u.root, u.env
	if out, err := cmd.CombinedOutput(); exitCode(err) != 1 || u.read(planFile) != src {
		t.Errorf("%v: %s\n%s", err, out, u.read(planFile))
	}
}

func TestAReadOnlyProjectIsReadAndNotWritten(t *testing.T) {
	u := newUser(t)
	u.write(planFile, flat("T", "a"))
	u.must(syscall.Chmod(u.path(planFile), 0o444))
	u.must(syscall.Chmod(u.root, 0o555))
	defer func() { u.must(syscall.Chmod(u.root, 0o755)) }()
	u.contains(u.exits(0, "next"), "Next: 1.1 a")
	if _, stderr := u.feed(nil, 1, "mark", "1.1", "done"); u.read(planFile) != flat("T", "a") || !strings.Contains(stderr, "fix: ") {
		t.Errorf("%s\n%s", stderr, u.read(planFile))
	}
}

func TestACommandThatCannotWriteThePlanLeavesOurStateAsItWas(t *testing.T) {
	if !racetest.HasLeases(t.TempDir()) {
		t.Skip("there are no leases here")
	}
	const steps = "---\nplan-id: P\ncreated: x\nstatus: in-progress\ncheckpoint: none\ntotal-steps: 1\n---\n[ ] Step 1: `true`\n"
	u := newUser(t)
	u.env = append(u.env, "CLAUDE_CODE_SESSION_ID=s")
	u.write("plan.md", steps)
	u.exits(0, "approve", "--yes")
	writer, err := os.OpenFile(u.path("plan.md"), os.O_WRONLY, 0)
	u.must(err)
	u.exits(1, "abandon")
	u.exits(1, "recover")
	writer.Close()

	u.contains(u.exits(0, "run", "--dry-run"), "Approved: yes")
	u.exits(0, "recover")
	u.contains(u.read("plan.md"), "recovery-count: 1", "status: in-progress")
}
