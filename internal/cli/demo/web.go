package demo

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"planwatchd/internal/app"
	"planwatchd/internal/base/text"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/run"
)

var (
	//go:embed blog
	blog embed.FS
	//go:embed night.sh
	night string
)

// Web plays the demo unseen, and a longer night in a second project. It serves the page on them until ctx ends.
func Web(ctx context.Context, executable string, out, notes term.Screen) error {
	notes.Lines("Playing a night in two temporary projects. The agent is a scripted stand-in, not a model.")
	return play(ctx, executable, term.Screen{Writer: io.Discard}, func(playing context.Context, d *demo) error {
		if err := d.night(playing); err != nil {
			return err
		}
		notes.Lines("", "Open this address. Answer the question, read a diff, reject a step. Ctrl-C removes it all.",
			notes.Paint(term.Faint, "The command line works on it too, after: export PLANWATCHD_HOME="+
				text.ShellWord(d.home)+"; cd "+text.ShellWord(d.project)), "")
		defer d.cancelRuns(context.WithoutCancel(ctx))
		page := d.command(ctx, "web")
		page.Stdout = out.Writer
		if err := page.Run(); ctx.Err() == nil {
			return err
		}
		return nil
	})
}

// cancelRuns ends a run that an answer has woken. It would outlive the daemon, and write to the folder that is removed.
func (d *demo) cancelRuns(ctx context.Context) {
	_ = d.command(ctx, "cancel").Run() // there may be none
}

// night runs a plan that has a fallback, a changed test, a claim and a question, up to that question.
func (d *demo) night(ctx context.Context) error {
	d.project = filepath.Join(filepath.Dir(d.project), "blog")
	files, _ := fs.Sub(blog, "blog") // the name is valid
	err := errors.Join(
		os.CopyFS(d.project, files),
		os.Rename(filepath.Join(d.project, "plan.md"), filepath.Join(d.project, plan.AndOrFile)),
	)
	if err != nil {
		return err
	}
	enqueue := d.command(ctx, "enqueue", "--yes", "--agent", "night-shift")
	if output, err := enqueue.CombinedOutput(); err != nil {
		return fmt.Errorf("starting the demo's night: %s", output)
	}
	return d.awaitEvent(app.RunEventType(run.Waiting))
}
