package daemon

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"planwatchd/internal/api"
	"planwatchd/internal/app"
	"planwatchd/internal/app/runner"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/base/proc/procid"
	"planwatchd/internal/config"
	"planwatchd/internal/rules/run"
)

// RunCommand is the hidden command whose process calls ExecuteRun.
const RunCommand = "exec-run"

// runInput is what a run's process gets through a pipe, so that the environment
// touches no file and the process works with the daemon's last good config.
type runInput struct {
	Run    int
	Env    []string
	Umask  *api.Umask
	Config config.Config
	Paths  config.Paths
}

// ExecuteRun is the main function of a queued run's process. It reads the runInput from input.
func ExecuteRun(ctx context.Context, input io.Reader) error {
	var h runInput
	if err := json.NewDecoder(input).Decode(&h); err != nil {
		return err
	}
	if h.Umask != nil {
		syscall.Umask(int(*h.Umask))
	}
	adoptEnvironment(h.Env)
	err := runner.Queued(ctx, app.New(h.Config, h.Paths), h.Run, h.Env)
	if fault.Is(err, fault.Busy) {
		return nil // another run has the root, so this one stays queued
	}
	return err
}

// adoptEnvironment gives this process the submitter's environment, so that git and its filters run as they would in
// that terminal. The daemon's PATH and HOME stand in where a client of the socket has sent none.
func adoptEnvironment(env []string) {
	fallback := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}
	os.Clearenv()
	for _, variable := range append(fallback, env...) {
		name, value, _ := strings.Cut(variable, "=")
		_ = os.Setenv(name, value) // no program could read one that is refused
	}
}

// child is a run's process that we started and have not yet waited for.
type child struct {
	process *os.Process
	id      procid.ID
}

// start gives a run a process in a session of its own, which outlives the daemon.
func (q *queue) start(ctx context.Context, deps *app.Deps, r *run.Record, from *api.Submitter) {
	stdin, w, err := os.Pipe()
	if err != nil {
		q.neverStarted(ctx, deps, r.ID, err.Error())
		return
	}
	defer stdin.Close()
	q.background.Go(func() { // an environment may be more than a pipe holds
		defer w.Close()
		_ = w.SetWriteDeadline(time.Now().Add(10 * time.Second))
		// If this fails, the child exits with an error, which waitForExited records.
		_ = json.NewEncoder(w).Encode(runInput{r.ID, from.Env, from.Umask, deps.Config, deps.Paths})
	})
	cmd := exec.Command(q.Executable, RunCommand)
	cmd.Stdin = stdin
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		q.neverStarted(ctx, deps, r.ID, err.Error())
		return
	}
	q.children[r.ID] = &child{cmd.Process, proc.Identify(cmd.Process.Pid)}
}

// waitForExited releases the children that have exited. If one failed before it took over
// its run, the run is recorded as never started, since another try would fail the same way.
func (q *queue) waitForExited(ctx context.Context, deps *app.Deps) {
	for id, c := range q.children {
		if proc.Alive(c.id) {
			continue
		}
		delete(q.children, id)
		if state, err := c.process.Wait(); err == nil && state.ExitCode() > 0 {
			q.neverStarted(ctx, deps, id, state.String())
		}
	}
}

func (q *queue) neverStarted(ctx context.Context, deps *app.Deps, id int, why string) {
	if err := runs.NeverStarted(ctx, deps, id, why); err != nil {
		q.Log.Error("cannot start a run", "run", id, "error", why)
	}
}
