package cli

import (
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/lmittmann/tint"
	"github.com/spf13/cobra"

	"planwatchd/internal/daemon"
	"planwatchd/internal/text"
	"planwatchd/internal/workspace"
)

// memoryLimit is a soft one: it makes the collector work harder after a very large plan.
const memoryLimit = 48 << 20

func (a *app) serve() *cobra.Command {
	cmd := &cobra.Command{
		Use: "serve [ROOT...]", Short: "Run the daemon in the foreground", Args: cobra.ArbitraryArgs, ValidArgsFunction: completeFolders,
		Long:    "Run the daemon. It watches the registered and configured roots, and each ROOT until it exits.",
		Example: "  planwatchd serve .",
	}
	verbose := cmd.Flags().BoolP("verbose", "v", false, "log every validation")
	logFile := cmd.Flags().String("log-file", "", "log to this `FILE`, which is kept small, instead of standard error")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := interruptible(cmd.Context())
		defer stop()
		o, err := loadOps()
		if err != nil {
			return err
		}
		opts := daemon.Options{Paths: o.Paths, Config: o.Config}
		for _, dir := range args {
			root, err := workspace.Folder(a.abs(dir))
			if err != nil {
				return err
			}
			opts.Roots = append(opts.Roots, root)
		}
		opts.Executable, err = executable()
		if err != nil {
			return err
		}
		var w io.Writer = a.err
		style := &tint.Options{NoColor: !a.err.Color || *logFile != "", TimeFormat: time.DateTime}
		if *logFile != "" {
			f, err := openCapped(*logFile)
			if err != nil {
				return err
			}
			defer f.Close()
			w = f
		}
		if *verbose {
			style.Level = slog.LevelDebug
		}
		opts.Log = slog.New(tint.NewTextHandler(w, style))
		debug.SetMemoryLimit(memoryLimit)
		return daemon.Run(ctx, opts)
	}
	return cmd
}

// cappedFile is a log that starts over when it is full, keeping the last one as
// NAME.1. It truncates rather than renames, since launchd has the file open too.
type cappedFile struct{ *os.File }

const logCap = 2 << 20

func openCapped(path string) (cappedFile, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return cappedFile{}, err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return cappedFile{f}, err
}

func (f cappedFile) Write(p []byte) (int, error) {
	if info, err := f.Stat(); err == nil && info.Size() > logCap {
		if old, err := os.ReadFile(f.Name()); err == nil {
			_ = os.WriteFile(f.Name()+".1", old, 0o600) // the cap matters more than the copy
		}
		if err := f.Truncate(0); err != nil {
			return 0, err
		}
	}
	return f.File.Write(p)
}

func (a *app) execRun() *cobra.Command {
	return &cobra.Command{
		Use: daemon.RunCommand, Short: "Execute a queued run; only the daemon starts this", Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			return daemon.ExecuteRun(ctx, os.Stdin)
		},
	}
}

// registration is the JSON of `add` and `remove`.
type registration struct {
	Root       string `json:"root"`
	Registered bool   `json:"registered"`
}

func (a *app) add() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add [DIR]", Short: "Have the daemon watch a project", Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeFolders,
		Example: "  planwatchd add ~/code/shop",
	}
	return a.command(cmd, withJSON, func(c *call) (err error) {
		root := c.target.Root
		if len(c.args) == 1 {
			root, err = workspace.Folder(c.abs(c.args[0]))
			if err != nil {
				return err
			}
		}
		if above, found, _ := c.ops.FindRoot(root); found && above != root {
			c.warn(root + " is inside the project " + above + ", and is a project of its own from now on; `planwatchd remove` undoes that")
		}
		added, err := c.ops.Add(c.ctx, root)
		if err != nil {
			return err
		}
		return show(c.app, registration{root, true}, func() {
			c.out.Printf("%s %s", map[bool]string{true: "Added", false: "Already added:"}[added], text.Escape(root))
		})
	})
}

func (a *app) remove() *cobra.Command {
	cmd := &cobra.Command{
		Use: "remove [DIR]", Short: "Stop watching a project; its files stay", Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeFolders,
		Example: "  planwatchd remove ~/code/shop",
	}
	return a.command(cmd, withJSON, func(c *call) error {
		dir := c.target.Root
		if len(c.args) == 1 {
			dir = c.abs(c.args[0])
		}
		root, err := c.ops.Remove(dir)
		if err != nil {
			return err
		}
		return show(c.app, registration{Root: root}, func() { c.out.Printf("Removed %s", text.Escape(root)) })
	})
}
