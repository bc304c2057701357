package runs_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/app/plans"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/base/proc/procid"
	"planwatchd/internal/config"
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

func project(t *testing.T, planText string) (deps *app.Deps, root string) {
	t.Helper()
	root, err := planfiles.Folder(t.TempDir())
	must(t, err)
	must(t, os.WriteFile(filepath.Join(root, plan.AndOrFile), []byte(planText), 0o600))
	return app.New(config.Default(), config.Paths{State: t.TempDir()}), root
}

// editRun changes a run's record as another process would.
func editRun(t *testing.T, deps *app.Deps, id int, edit func(*run.Record)) *run.Record {
	t.Helper()
	s := store.Open(deps.Paths.State, nil)
	lock, err := s.LockRuns(t.Context())
	must(t, err)
	defer lock.Unlock()
	r, err := s.Run(id)
	must(t, err)
	edit(r)
	must(t, s.SaveRun(r, time.Now()))
	return r
}

func storedRun(t *testing.T, deps *app.Deps, id int) *run.Record {
	t.Helper()
	r, err := store.Open(deps.Paths.State, nil).Run(id)
	must(t, err)
	return r
}

// claimed returns a queued run that a process has just taken, and that has executed the plan's one action before.
func claimed(t *testing.T, process procid.ID) (*app.Deps, *run.Record) {
	t.Helper()
	deps, root := project(t, started)
	must(t, runs.ApproveAlways(t.Context(), deps, app.Target{Root: root}))
	queued, err := runs.Enqueue(t.Context(), deps, runs.Submission{Target: app.Target{Root: root}}, "")
	must(t, err)
	return deps, editRun(t, deps, queued.ID, func(r *run.Record) {
		r.State, r.Process, r.Executed = run.Running, process, run.Executed{Actions: []plan.NodeKey{2}}
	})
}

// Such a run has read its record already, so it would never learn of the retry.
func TestRetryIsRefusedWholeByARunThatHasJustWoken(t *testing.T) {
	deps, r := claimed(t, proc.Self())
	if _, err := plans.Retry(t.Context(), deps, app.Target{Root: r.Root}); !fault.Is(err, fault.Busy) {
		t.Errorf("got %v, want a refusal", err)
	}
	after := storedRun(t, deps, r.ID)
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
	deps, r := claimed(t, proc.Identify(standIn.Process.Pid))

	cancelled := make(chan view.Run)
	go func() {
		info, err := runs.Cancel(t.Context(), deps, r.Root, r.ID)
		if err != nil {
			t.Error(err)
		}
		cancelled <- info
	}()
	said.Scan()
	editRun(t, deps, r.ID, func(r *run.Record) { r.State, r.Process, r.WaitsAt = run.Waiting, procid.ID{}, "in_progress 1.1 true" })
	if info := <-cancelled; info.State != run.Cancelled {
		t.Errorf("the run is %s", info.State)
	}
}

func TestEnqueuingARunThatOutlivedItsDaemonHandsItToTheNewOne(t *testing.T) {
	deps, r := claimed(t, proc.Self())
	editRun(t, deps, r.ID, func(r *run.Record) { r.Daemon.Boot = "gone" })
	again, err := runs.Enqueue(t.Context(), deps, runs.Submission{Target: app.Target{Root: r.Root}}, "")
	must(t, err)
	if saved := storedRun(t, deps, r.ID); again.ID != r.ID || saved.State != run.Running || !proc.Alive(saved.Daemon) {
		t.Errorf("got run %d, and the record %+v", again.ID, saved)
	}
}
