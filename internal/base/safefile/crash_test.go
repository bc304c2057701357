package safefile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

const childEnv = "SAFEFILE_TEST_CHILD"

func TestMain(m *testing.M) {
	if os.Getenv(childEnv) == "" {
		os.Exit(m.Run())
	}
	if err := child(os.Args[1], os.Args[2], os.Args[3], os.Args[4], os.Args[5]); err != nil {
		fmt.Print(err)
		os.Exit(1)
	}
}

// child takes one route, killing itself at the nth boundary or unable to write
// past the nth byte.
func child(name, dir, status, mishap, number string) error {
	n, err := strconv.Atoi(number)
	if err != nil {
		return err
	}
	for _, rt := range routes() {
		if rt.name != name {
			continue
		}
		if mishap == "kill" {
			rt.kernel.at = func(string) {
				n--
				if n < 0 {
					_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
					select {}
				}
			}
		} else if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(n), Max: uint64(n)}); err != nil {
			return err
		}
		return rt.run(context.Background(), raceIn(dir, status))
	}
	return errors.New("no such route")
}

// suffer runs child in a process of its own, and returns its output and how it ended.
func suffer(t *testing.T, rt route, dir, status, mishap string, n int) (string, *os.ProcessState) {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.Command(self, rt.name, dir, status, mishap, strconv.Itoa(n))
	cmd.Env = append(os.Environ(), childEnv+"=1", "GORACE=atexit_sleep_ms=0")
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(out), cmd.ProcessState
}

func TestKillAtEveryBoundaryLeavesAWholeOrRecognisedFile(t *testing.T) {
	eachRoute(t, func(t *testing.T, rt route) {
		killEverywhere(t, rt, "FAILED")
		if rt.name == "in place" {
			killEverywhere(t, rt, "IN_PROGRESS")
		}
	})
}

func killEverywhere(t *testing.T, rt route, status string) {
	for n := 0; ; n++ {
		dir := t.TempDir()
		r := raceIn(dir, status)
		put(t, r.Path, r.Old)
		out, state := suffer(t, rt, dir, status, "kill", n)
		if state.Exited() {
			if !state.Success() || n == 0 {
				t.Fatalf("after %d boundaries: %v: %s", n, state, out)
			}
			return
		}

		left := files(t, r.Path)
		for name := range left {
			if name != r.Path && name != r.To && filepath.Ext(name) == ".md" {
				t.Errorf("kill %d: the leftover %s looks like a plan", n, name)
			}
		}
		if rt.move {
			if !bytes.Equal(left[r.Path], r.Old) && !bytes.Equal(left[r.To], r.Old) {
				t.Fatalf("kill %d: the file is whole under neither name", n)
			}
			continue
		}
		current := left[r.Path]
		if !bytes.Equal(current, r.Old) && !bytes.Equal(current, r.Next) && !Torn(current, r.Old, r.Next) {
			t.Fatalf("kill %d: the file is neither whole nor recognised as torn", n)
		}
		repaired := plan("SUCCESS")
		must(t, Replace(t.Context(), r.Path, current, repaired, func([]byte) error { return nil }))
		wantOnly(t, r.Path, repaired)
	}
}

func TestEditLeftByKilledSwapIsNotDropped(t *testing.T) {
	var kept []byte
	for name, keep := range map[string]func([]byte) error{
		"keep takes it": func(data []byte) error { kept = data; return nil },
		"keep fails":    func([]byte) error { return syscall.ENOSPC },
		"no keep":       nil,
	} {
		t.Run(name, func(t *testing.T) {
			kept = nil
			r := newRace(t)
			put(t, replacement{path: r.Path}.swapFile(), []byte(edit))
			must(t, Replace(t.Context(), r.Path, r.Old, r.Next, keep))
			if string(kept) == edit {
				wantOnly(t, r.Path, r.Next)
			} else if name := holder(t, r.Path, []byte(edit)); !strings.HasPrefix(name, r.Path+".planwatchd-kept-") {
				t.Errorf("the edit is in %q", name)
			}
		})
	}
}

func TestFullDiskLeavesTheOldContent(t *testing.T) {
	eachRoute(t, func(t *testing.T, rt route) {
		if rt.move && !rt.kernel.noRenameNew {
			t.Skip("a rename needs no room")
		}
		for _, room := range []int{0, 100, page + 1, len(plan("PENDING")) - 1} {
			r := newRace(t)
			out, state := suffer(t, rt, filepath.Dir(r.Path), "IN_PROGRESS", "full", room)
			if state.Success() || !strings.Contains(out, syscall.EFBIG.Error()) || strings.Contains(out, "partly") {
				t.Fatalf("with room for %d bytes: %v: %s", room, state, out)
			}
			wantOnly(t, r.Path, r.Old)
		}
	})
}

// A fullKernel has no room to reserve.
type fullKernel struct{ rigged }

func (*fullKernel) reserve(*os.File, int64, int64) error { return syscall.ENOSPC }

func TestGrowthIsReservedBeforeAnythingIsOverwritten(t *testing.T) {
	r := newRace(t)
	k := &fullKernel{rigged{noExchange: true}}
	k.script(map[string]func(){"before page": func() { t.Error("wrote without room") }})
	wantErr(t, replacement{kernel: k, path: r.Path, old: r.Old, next: plan("IN_PROGRESS")}.run(t.Context()), syscall.ENOSPC)
	wantOnly(t, r.Path, r.Old)
}
