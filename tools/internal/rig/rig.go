// Package rig runs a real planwatchd binary in temporary folders, for the
// commands that measure or stress it. It touches nothing of the user's.
package rig

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"
)

// Rig is the binary under test, and the folder that holds every sandbox.
type Rig struct {
	Binary string
	dir    string
}

// Main parses the flags, adding -binary, and calls work with a rig that it
// removes afterwards. A signal cancels work's context. An error exits 1.
func Main(name string, work func(context.Context, Rig) error) {
	binary := flag.String("binary", "", "use this planwatchd instead of building one")
	flag.Parse()
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	err := withRig(ctx, name, *binary, work)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	stop()
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
}

func withRig(ctx context.Context, name, binary string, work func(context.Context, Rig) error) (err error) {
	dir, err := os.MkdirTemp("", name)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	var r Rig
	r.dir, err = filepath.EvalSymlinks(dir) // planwatchd reports roots by their real paths
	if err != nil {
		return err
	}
	if binary != "" {
		r.Binary, err = filepath.Abs(binary)
	} else {
		r.Binary = filepath.Join(r.dir, "planwatchd")
		env := []string{"CGO_ENABLED=0"}
		err = r.Tool(ctx, env, "go", "build", "-trimpath", "-o", r.Binary, "planwatchd/cmd/planwatchd")
	}
	if err != nil {
		return err
	}
	return work(ctx, r)
}

// Tool runs a compiler or an installer. It needs the user's own environment,
// to which env is added, but keeps its temporary files in the rig.
func (r Rig) Tool(ctx context.Context, env []string, program string, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Minute)
	defer cancel()
	cmd := groupCommand(ctx, program, args...)
	cmd.Env = append(append(os.Environ(), "TMPDIR="+r.dir), env...)
	_, err := Output(cmd)
	return err
}

// groupCommand makes a command that ends with ctx, along with all that it started.
func groupCommand(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	return cmd
}

// Output is cmd.Output with an error that names the command and quotes it.
func Output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%v: %w\n%.2000s%s", cmd, err, out, exit.Stderr)
	}
	return string(out), err
}

// Await polls until done reports true or fails. what completes "waiting for".
func Await(ctx context.Context, what string, limit time.Duration, done func() (bool, error)) error {
	deadline := time.Now().Add(limit)
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("gave up after waiting %v for %s", limit, what)
		}
		if err := Sleep(ctx, 500*time.Microsecond); err != nil {
			return err
		}
	}
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

// WriteFile writes a file, making the folders that it needs.
func WriteFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o600)
}
