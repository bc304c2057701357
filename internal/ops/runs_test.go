package ops_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/base/proc/procid"
	"planwatchd/internal/config"
	"planwatchd/internal/ops"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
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
	root, err := planfiles.Folder(t.TempDir())
	must(t, err)
	must(t, os.WriteFile(filepath.Join(root, plan.AndOrFile), []byte(planText), 0o600))
	return ops.New(config.Default(), config.Paths{State: t.TempDir()}), root
}

// editRun changes a run's record as another process would.
func editRun(t *testing.T, o *ops.Ops, id int, edit func(*run.Record)) *run.Record {
	t.Helper()
	s := store.Open(o.Paths.State, nil)
	lock, err := s.LockRuns(t.Context())
	must(t, err)
	defer lock.Unlock()
	r, err := s.Run(id)
	must(t, err)
	edit(r)
	must(t, s.SaveRun(r, time.Now()))
	return r
}

func storedRun(t *testing.T, o *ops.Ops, id int) *run.Record {
	t.Helper()
	r, err := store.Open(o.Paths.State, nil).Run(id)
	must(t, err)
	return r
}

// claimed returns a queued run that a process has just taken, and that has executed the plan's one action before.
func claimed(t *testing.T, process procid.ID) (*ops.Ops, *run.Record) {
	t.Helper()
	o, root := project(t, started)
	must(t, o.ApproveAlways(t.Context(), ops.Target{Root: root}))
	queued, err := o.Enqueue(t.Context(), ops.Submission{Target: ops.Target{Root: root}}, "")
	must(t, err)
	return o, editRun(t, o, queued.ID, func(r *run.Record) {
		r.State, r.Process, r.Executed = run.Running, process, run.Executed{Actions: []plan.NodeKey{2}}
	})
}

// Such a run has read its record already, so it would never learn of the retry.
func TestRetryIsRefusedWholeByARunThatHasJustWoken(t *testing.T) {
	o, r := claimed(t, proc.Self())
	if _, err := o.Retry(t.Context(), ops.Target{Root: r.Root}); !fault.Is(err, fault.Busy) {
		t.Errorf("got %v, want a refusal", err)
	}
	after := storedRun(t, o, r.ID)
	text, err := os.ReadFile(filepath.Join(r.Root, plan.AndOrFile))
	must(t, err)
	if string(text) != started || !slices.Equal(after.Executed.Actions, r.Executed.Actions) {
		t.Errorf("the run has executed %v, and the plan is\n%s", after.Executed, text)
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
	o, r := claimed(t, proc.Identify(standIn.Process.Pid))

	cancelled := make(chan view.Run)
	go func() {
		info, err := o.Cancel(t.Context(), r.Root, r.ID)
		if err != nil {
			t.Error(err)
		}
		cancelled <- info
	}()
	said.Scan()
	editRun(t, o, r.ID, func(r *run.Record) { r.State, r.Process, r.WaitsAt = run.Waiting, procid.ID{}, "in_progress 1.1 true" })
	if info := <-cancelled; info.State != run.Cancelled {
		t.Errorf("the run is %s", info.State)
	}
}

func TestEnqueuingARunThatOutlivedItsDaemonHandsItToTheNewOne(t *testing.T) {
	o, r := claimed(t, proc.Self())
	editRun(t, o, r.ID, func(r *run.Record) { r.Daemon.Boot = "gone" })
	again, err := o.Enqueue(t.Context(), ops.Submission{Target: ops.Target{Root: r.Root}}, "")
	must(t, err)
	if saved := storedRun(t, o, r.ID); again.ID != r.ID || saved.State != run.Running || !proc.Alive(saved.Daemon) {
		t.Errorf("got run %d, and the record %+v", again.ID, saved)
	}
}
