package proc

import (
	"os/exec"
	"testing"
	"time"
)

func TestNeitherAReusedPidNorARebootPassesForTheProcess(t *testing.T) {
	cmd := exec.Command("sleep", "600")
	cmd.SysProcAttr = Supervised()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	id := Identify(cmd.Process.Pid)
	reused, rebooted := id, id
	reused.Start--
	rebooted.Boot = "another boot"
	for _, other := range []ID{reused, rebooted, {}} {
		if EndGroup(other, time.Second); other.Alive() || !id.Alive() {
			t.Errorf("%+v was taken for %+v", other, id)
		}
	}
	if EndGroup(id, time.Minute); id.Alive() { // a zombie until the Wait below
		t.Error("it lives on")
	}
	if cmd.Wait() == nil {
		t.Error("it was not signalled")
	}
}
