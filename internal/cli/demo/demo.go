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
	"planwatchd/internal/app"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/config"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/run"
)

var (
	//go:embed sloppy.md
	sloppy string
	//go:embed interrupted.md
	interrupted string
	//go:embed stand-in.sh
	standIn string
)

// settings is the demo's config, less the paths of the stand-ins' scripts.
const settings = `quiet: 300ms
settle: 1s
notify: false
attempts: 2
agents:
  stand-in: {command: [sh, %q]}
  night-shift: {command: [sh, %q]}
`

// ownFile is the user's uncommitted work, which the first approach deletes.
const ownFile = "notes.txt"

type demo struct {
	term.Screen
	executable string
	home       string
	project    string
	env        []string
	events     *api.Stream
}

// Run plays the demo and leaves nothing behind.
func Run(ctx context.Context, executable string, screen term.Screen) error {
	return play(ctx, executable, screen, func(_ context.Context, d *demo) error {
		d.Printf("That was a temporary project, and it is gone now.\n" +
			"`planwatchd demo --web` shows a night in your browser. " +
			"To start for real:\n\n  planwatchd new \"Your task\" --agent claude\n  planwatchd run --agent claude")
		return nil
	})
}

// play shows the scenes, and calls last while the daemon and the project are still there.
func play(
	ctx context.Context, executable string, screen term.Screen, last func(context.Context, *demo) error,
) (err error) {
	playing, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	dir, err := os.MkdirTemp("", "planwatchd-demo-")
	if err != nil {
		return err
	}
	defer func(dir string) { err = errors.Join(err, os.RemoveAll(dir)) }(dir)
	dir, err = planfiles.Folder(dir)
	if err != nil {
		return err
	}
	home := filepath.Join(dir, "home")
	d := &demo{Screen: screen, executable: executable, home: home, project: filepath.Join(dir, "greeter")}
	d.env = []string{"HOME=" + home, "PLANWATCHD_HOME=" + home, "PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	paths, err := config.Locate(func(name string) string { return map[string]string{"PLANWATCHD_HOME": home}[name] })
	if err != nil {
		return err
	}
	script := filepath.Join(home, "stand-in.sh")
	nightScript := filepath.Join(home, "night.sh")
	err = errors.Join(
		os.Mkdir(home, 0o700),
		os.Mkdir(d.project, 0o700),
		os.WriteFile(paths.Config, fmt.Appendf(nil, settings, script, nightScript), 0o600),
		os.WriteFile(nightScript, []byte(night), 0o600),
		os.WriteFile(script, []byte(standIn), 0o600),
		os.WriteFile(filepath.Join(d.project, ownFile), []byte("Work of yours, saved nowhere else.\n"), 0o600),
	)
	if err != nil {
		return err
	}
	stop, err := d.startDaemon(ctx, playing, paths.Socket)
	if err != nil {
		return err
	}
	defer stop()
	for _, scene := range []func(context.Context) error{d.normalize, d.run, d.recover} {
		if err := scene(playing); err != nil {
			return err
		}
	}
	return last(playing, d)
}

func (d *demo) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, d.executable, args...)
	cmd.Dir = d.project
	cmd.Env = d.env
	cmd.WaitDelay = 5 * time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// startDaemon starts one that lives as long as ctx, and follows its events while playing lasts.
func (d *demo) startDaemon(ctx, playing context.Context, socket string) (stop func(), err error) {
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
		d.events, err = api.NewClient(socket).Events(playing)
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

func (d *demo) awaitEvent(kind app.EventType) error {
	for {
		switch e, err := d.events.Next(); {
		case err != nil:
			return fmt.Errorf("waiting for %s: %w", kind, err)
		case e.Type == kind:
			return nil
		case e.Type == app.RunEventType(run.Failed) || e.Type == app.RunEventType(run.Waiting):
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
	if err := d.awaitEvent(app.PlanNormalized); err != nil {
		return err
	}
	d.heading("2. The daemon has validated and normalized it. Nothing has run")
	return d.quoteFile(path)
}

func (d *demo) run(ctx context.Context) error {
	before, err := os.Stat(filepath.Join(d.project, ownFile))
	if err != nil {
		return err
	}
	d.heading("3. You approve it, and walk away. The agent here is a scripted stand-in, not a model")
	if err := d.planwatchd(ctx, "enqueue", "--yes", "--agent", "stand-in"); err != nil {
		return err
	}
	if err := d.awaitEvent(app.RunEventType(run.Completed)); err != nil {
		return err
	}
	d.heading("4. Two steps go at once, each in a copy. An approach says \"done\" but fails its check; the next passes")
	if err := d.planwatchd(ctx, "logs"); err != nil {
		return err
	}
	d.heading("5. The approach that failed never touched your checkout")
	return d.showCheckout(before)
}

// showCheckout lists the project's files. before is ownFile as it was before the run.
func (d *demo) showCheckout(before os.FileInfo) error {
	entries, err := os.ReadDir(d.project)
	var listing strings.Builder
	for _, e := range entries {
		now, statErr := e.Info()
		if statErr != nil || e.IsDir() {
			continue
		}
		origin := "landed"
		if os.SameFile(now, before) && now.ModTime().Equal(before.ModTime()) {
			origin = "untouched"
		}
		content, _ := os.ReadFile(filepath.Join(d.project, e.Name())) // the line then lacks it
		fmt.Fprintf(&listing, "%-16s %-10s %s", e.Name(), origin, content)
	}
	d.quote(listing.String())
	return err
}

func (d *demo) recover(ctx context.Context) error {
	d.heading("6. Another plan was interrupted. The next session gets this recovery report")
	if err := os.WriteFile(filepath.Join(d.project, "translate.md"), []byte(interrupted), 0o600); err != nil {
		return err
	}
	return d.planwatchd(ctx, "recover")
}
