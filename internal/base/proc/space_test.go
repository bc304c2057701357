package proc_test

import (
	"os/exec"
	"syscall"
	"testing"

	"planwatchd/internal/base/proc"
	"planwatchd/internal/base/proc/procid"
)

func TestAPidOfAnotherNamespaceIsNeverSignalled(t *testing.T) {
	bystander := exec.CommandContext(t.Context(), "sleep", "600")
	bystander.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := bystander.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = bystander.Wait() })
	here := proc.Identify(bystander.Process.Pid)
	elsewhere := here
	elsewhere.Namespace = "pid:[1]"
	if proc.LivenessOf(elsewhere) != procid.Hidden || proc.EndGroup(elsewhere, 0) || !proc.Alive(here) {
		t.Error("a process of ours was taken for one with the same pid elsewhere")
	}
}
