package ops_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"planwatchd/internal/config"
	"planwatchd/internal/fault"
	"planwatchd/internal/ops"
	"planwatchd/internal/plan"
	"planwatchd/internal/proc"
	"planwatchd/internal/proc/procid"
	"planwatchd/internal/store"
	"planwatchd/internal/workspace"
)

const started = "Status: in_progress\n- AND: all [IN_PROGRESS]\n  - ACTION: `true` [IN_PROGRESS]\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func project(t *testing.T, planText string) (o *ops.Ops, root string) {
	t.Helper()
	root, err := workspace.Folder(t.TempDir())
	must(t, err)
	must(t, os.WriteFile(filepath.Join(root, plan.AndOrFile), []byte(planText), 0o600))
	return ops.New(config.Default(), config.Paths{State: t.TempDir()}), root
}

// claimed returns a queued run that a process has just taken, and that has executed the plan's one action before.
func claimed(t *testing.T, process procid.ID) (*ops.Ops, *store.Run) {
	t.Helper()
	o, root := project(t, started)
	must(t, o.ApproveAlways(t.Context(), root))
	run, err := o.Submit(t.Context(), ops.Submission{Target: ops.Target{Root: root}})
	must(t, err)
	run, err = o.UpdateRun(t.Context(), run.ID, func(run *store.Run) bool {
		run.State, run.Process, run.Finished = store.Running, process, []string{"1.1"}
		return true
	})
	must(t, err)
	return o, run
}

// Such a run has read its record already, so it would never learn of the retry.
func TestRetryIsRefusedWholeByARunThatHasJustWoken(t *testing.T) {
	o, run := claimed(t, proc.Self())
	if _, err := o.Retry(t.Context(), ops.Target{Root: run.Root}); !fault.Is(err, fault.Busy) {
		t.Errorf("got %v, want a refusal", err)
	}
	after, err := o.Store.Run(run.ID)
	must(t, err)
	text, err := os.ReadFile(filepath.Join(run.Root, plan.AndOrFile))
	must(t, err)
	if string(text) != started || !slices.Equal(after.Finished, run.Finished) {
		t.Errorf("the run has finished %v, and the plan is\n%s", after.Finished, text)
	}
}

func TestCancelEndsARunThatWasAboutToWait(t *testing.T) {
	standIn := exec.Command("/bin/sh", "-c", "trap 'echo signalled' TERM; echo ready; while :; do sleep 0.01; done")
	stdout, err := standIn.StdoutPipe()
	must(t, err)
	must(t, standIn.Start())
	t.Cleanup(func() {
		_ = standIn.Process.Kill()
		_ = standIn.Wait()
	})
	said := bufio.NewScanner(stdout)
	said.Scan()
	o, run := claimed(t, proc.Identify(standIn.Process.Pid))

	cancelled := make(chan store.RunInfo)
	go func() {
		info, err := o.Cancel(t.Context(), run.Root, run.ID)
		if err != nil {
			t.Error(err)
		}
		cancelled <- info
	}()
	said.Scan()
	_, err = o.UpdateRun(t.Context(), run.ID, func(run *store.Run) bool {
		run.State, run.Process, run.WaitsAt = store.Waiting, procid.ID{}, "in_progress 1.1 true"
		return true
	})
	if info := <-cancelled; err != nil || info.State != store.Cancelled {
		t.Errorf("the run is %s, %v", info.State, err)
	}
}

func TestEnqueuingARunThatOutlivedItsDaemonHandsItToTheNewOne(t *testing.T) {
	o, run := claimed(t, proc.Self())
	_, err := o.UpdateRun(t.Context(), run.ID, func(run *store.Run) bool { run.Holder.Boot = "gone"; return true })
	must(t, err)
	again, err := o.Submit(t.Context(), ops.Submission{Target: ops.Target{Root: run.Root}})
	must(t, err)
	saved, err := o.Store.Run(run.ID)
	must(t, err)
	if again.ID != run.ID || saved.State != store.Running || !proc.Alive(saved.Holder) {
		t.Errorf("got run %d, and the record %+v", again.ID, saved)
	}
}
