package proc

import (
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"planwatchd/internal/base/proc/procid"
)

// start also returns a function that reads all that the shell printed.
func start(t *testing.T, command string) (*Shell, func() string) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	t.Cleanup(func() { r.Close() })
	sh, err := Launcher{}.StartShell("/bin/sh", command, t.TempDir(), os.Environ(), [3]*os.File{nil, w, w})
	if err != nil {
		t.Fatal(err)
	}
	return sh, func() string {
		printed, _ := io.ReadAll(r)
		return string(printed)
	}
}

func TestNeitherAReusedPidNorARebootPassesForTheProcess(t *testing.T) {
	sh, _ := start(t, "exec sleep 600")
	sh.Begin()
	reused, rebooted := sh.ID, sh.ID
	reused.Start--
	rebooted.Boot = "another boot"
	for _, other := range []procid.ID{reused, rebooted, {}} {
		EndGroup(other, time.Second)
		if Alive(other) || !Alive(sh.ID) {
			t.Errorf("%+v was taken for %+v", other, sh.ID)
		}
	}
	EndGroup(sh.ID, time.Minute) // leaves a zombie until the Wait below
	if Alive(sh.ID) {
		t.Error("it lives on")
	}
	if state, err := sh.Wait(); err != nil || state.Exited() {
		t.Errorf("it was not signalled: %v, %v", state, err)
	}
}

func TestACommandNeverRunsIfItsParentDiesBeforeBegin(t *testing.T) {
	sh, printed := start(t, "echo ran")
	sh.gate.Close() // as the kernel does for a process that dies
	if state, err := sh.Wait(); err != nil || state.Success() {
		t.Errorf("got %v, %v", state, err)
	}
	if got := printed(); got != "" {
		t.Errorf("it printed %q", got)
	}
}

func TestACommandRunsAsItWouldWithoutTheGate(t *testing.T) {
	for _, command := range []string{
		`echo "$0 $# $?"`, "exit 7", "# a comment", "", "false || echo or", "no-such-program", "echo one\nno-such-program",
		"echo a & wait; echo b", "f() { echo f; }; f", "true <&3", "! true", "echo 'a;b' \\\n c",
	} {
		plain := exec.Command("/bin/sh", "-c", command)
		plain.Args[0], plain.ExtraFiles = "sh", []*os.File{nil} // whatever descriptor 3 the test inherited
		want, _ := plain.CombinedOutput()
		sh, printed := start(t, command)
		sh.Begin()
		state, err := sh.Wait()
		if got := printed(); err != nil || got != string(want) || state.ExitCode() != plain.ProcessState.ExitCode() {
			t.Errorf("%q printed %q with %v, %v; want %q with %v", command, got, state, err, want, plain.ProcessState)
		}
	}
}

func TestASyntaxErrorFailsTheCommand(t *testing.T) {
	sh, printed := start(t, "echo (")
	message := printed()
	sh.Begin() // with nobody left to read
	if state, err := sh.Wait(); err != nil || state.ExitCode() != 2 || message == "" {
		t.Errorf("got %q, %v, %v", message, state, err)
	}
}

func TestAProcessInAnotherNamespaceIsNotCalledDead(t *testing.T) {
	ended := Self()
	ended.Start++
	elsewhere, rebooted := ended, ended
	elsewhere.Namespace = "pid:[1]"
	rebooted.Namespace, rebooted.Boot = elsewhere.Namespace, "another"
	for id, want := range map[procid.ID]procid.Liveness{Self(): procid.Alive, ended: procid.Dead, elsewhere: procid.Hidden, rebooted: procid.Dead} {
		if got := LivenessOf(id); got != want {
			t.Errorf("%+v is %d, want %d", id, got, want)
		}
	}
}
