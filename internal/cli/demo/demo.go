// Package demo shows the main job with the real daemon and the real commands,
// in a temporary project and home.
package demo

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"planwatchd/internal/api"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/config"
	"planwatchd/internal/ops"
	"planwatchd/internal/plan"
	"planwatchd/internal/run"
	"planwatchd/internal/workspace"
)

var (
	//go:embed sloppy.md
	sloppy string
	//go:embed interrupted.md
	interrupted string
)

const settings = "quiet: 300ms\nsettle: 1s\nnotify: false\n"

type demo struct {
	term.Screen
	executable string
	project    string
	env        []string
	events     *api.Stream
}

// Run plays the demo and leaves nothing behind.
func Run(ctx context.Context, executable string, screen term.Screen) (err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	dir, err := os.MkdirTemp("", "planwatchd-demo-")
	if err != nil {
		return err
	}
	defer func(dir string) { err = errors.Join(err, os.RemoveAll(dir)) }(dir)
	dir, err = workspace.Folder(dir)
	if err != nil {
		return err
	}
	home := filepath.Join(dir, "home")
	d := &demo{Screen: screen, executable: executable, project: filepath.Join(dir, "project")}
	d.env = []string{"HOME=" + home, "PLANWATCHD_HOME=" + home, "PATH=/usr/bin:/bin"}
	paths, err := config.Locate(func(name string) string { return map[string]string{"PLANWATCHD_HOME": home}[name] })
	if err != nil {
		return err
	}
	err = errors.Join(
		os.Mkdir(home, 0o700),
		os.Mkdir(d.project, 0o700),
		os.WriteFile(paths.Config, []byte(settings), 0o600),
	)
	if err != nil {
		return err
	}
	stop, err := d.startDaemon(ctx, paths.Socket)
	if err != nil {
		return err
	}
	defer stop()
	for _, scene := range []func(context.Context) error{d.normalize, d.run, d.recover} {
		if err := scene(ctx); err != nil {
			return err
		}
	}
	d.Printf("That was a temporary project, and it is gone now. To start for real:\n\n" +
		"  planwatchd service install\n  planwatchd setup claude")
	return nil
}

func (d *demo) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, d.executable, args...)
	cmd.Dir = d.project
	cmd.Env = d.env
	cmd.WaitDelay = 5 * time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

func (d *demo) startDaemon(ctx context.Context, socket string) (stop func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	var log bytes.Buffer
	daemon := d.command(ctx, "serve", d.project)
	daemon.Stderr = &log
	if err := daemon.Start(); err != nil {
		cancel()
		return nil, err
	}
	stop = func() {
		cancel()
		_ = daemon.Wait() // it reports only our own cancellation
	}
	deadline := time.Now().Add(10 * time.Second)
	for ctx.Err() == nil && time.Now().Before(deadline) {
		d.events, err = api.NewClient(socket).Events(ctx)
		if err == nil {
			return stop, nil
		}
		time.Sleep(10 * time.Millisecond)
	}
	stop()
	return nil, fmt.Errorf("the demo's daemon did not start: %s", log.String())
}

func (d *demo) heading(title string) { d.Lines(d.Paint(term.Bold, title), "") }

func (d *demo) quote(output string) {
	for line := range strings.Lines(strings.ReplaceAll(output, d.project+"/", "")) {
		d.Lines(strings.TrimRight("    "+line, " \n"))
	}
	d.Lines("")
}

func (d *demo) quoteFile(path string) error {
	data, err := os.ReadFile(path)
	d.quote(string(data))
	return err
}

// planwatchd runs one of our own commands, and shows it with what it prints.
func (d *demo) planwatchd(ctx context.Context, args ...string) error {
	output, err := d.command(ctx, args...).CombinedOutput()
	d.Lines("    " + d.Paint(term.Cyan, "$ planwatchd "+strings.Join(args, " ")))
	d.quote(string(output))
	return err
}

func (d *demo) awaitEvent(kind ops.EventType) error {
	for {
		switch e, err := d.events.Next(); {
		case err != nil:
			return fmt.Errorf("waiting for %s: %w", kind, err)
		case e.Type == kind:
			return nil
		case e.Type == ops.RunEventType(run.Failed) || e.Type == ops.RunEventType(run.Waiting):
			return errors.New(e.Message)
		}
	}
}

func (d *demo) normalize(context.Context) error {
	path := filepath.Join(d.project, plan.AndOrFile)
	d.heading("1. An agent saves a sloppy plan as " + plan.AndOrFile)
	d.quote(sloppy)
	if err := os.WriteFile(path, []byte(sloppy), 0o600); err != nil {
		return err
	}
	if err := d.awaitEvent(ops.PlanNormalized); err != nil {
		return err
	}
	d.heading("2. The daemon has validated and normalized it. Nothing has run")
	return d.quoteFile(path)
}

func (d *demo) run(ctx context.Context) error {
	d.heading("3. You approve and queue it. The first alternative fails and is rolled back")
	if err := d.planwatchd(ctx, "enqueue", "--yes"); err != nil {
		return err
	}
	if err := errors.Join(d.awaitEvent(ops.RunEventType(run.Completed)), d.planwatchd(ctx, "logs")); err != nil {
		return err
	}
	archived := workspace.Workspace{Root: d.project}.History()
	if len(archived) != 1 {
		return errors.New("the completed plan was not archived")
	}
	d.heading("4. The plan is completed and archived")
	return d.planwatchd(ctx, "status", "--plan", archived[0].Path)
}

func (d *demo) recover(ctx context.Context) error {
	d.heading("5. Another plan was interrupted. The next session gets this recovery report")
	if err := os.WriteFile(filepath.Join(d.project, "translate.md"), []byte(interrupted), 0o600); err != nil {
		return err
	}
	return d.planwatchd(ctx, "recover")
}
