package cli

import (
	"io"
	"log/slog"
	"os"
	"runtime/debug"
	"time"

	"github.com/lmittmann/tint"
	"github.com/spf13/cobra"

	"planwatchd/internal/daemon"
	"planwatchd/internal/project/planfiles"
)

// memoryLimit is a soft limit: it makes the garbage collector work harder after a very large plan.
const memoryLimit = 48 << 20

func (a *application) serve() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "serve [ROOT...]",
		Short:             "Run the daemon in the foreground",
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: completeFolders,
		Long:              "Run the daemon. It watches the registered and configured roots, and each ROOT until it exits.",
		Example:           "  planwatchd serve .",
	}
	verbose := cmd.Flags().BoolP("verbose", "v", false, "log every validation")
	logFile := cmd.Flags().String("log-file", "", "log to this `FILE`, which is kept small, instead of standard error")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := interruptible(cmd.Context())
		defer stop()
		// The log is capped before anything can fail, since launchd appends each failure to it and tries again.
		var w io.Writer = a.err
		if *logFile != "" {
			f, err := openCapped(*logFile)
			if err != nil {
				return err
			}
			defer f.Close()
			w = f
		}
		deps, err := loadDeps()
		if err != nil {
			return err
		}
		opts := daemon.Options{Paths: deps.Paths, Config: deps.Config}
		for _, dir := range args {
			root, err := planfiles.Folder(a.abs(dir))
			if err != nil {
				return err
			}
			opts.Roots = append(opts.Roots, root)
		}
		opts.Executable, err = executable()
		if err != nil {
			return err
		}
		style := &tint.Options{NoColor: !a.err.Color || *logFile != "", TimeFormat: time.DateTime}
		if *verbose {
			style.Level = slog.LevelDebug
		}
		opts.Log = slog.New(tint.NewTextHandler(w, style))
		debug.SetMemoryLimit(memoryLimit)
		return daemon.Run(ctx, opts)
	}
	return cmd
}

func (a *application) execRun() *cobra.Command {
	return &cobra.Command{
		Use:    daemon.RunCommand,
		Short:  "Execute a queued run; only the daemon starts this",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			return daemon.ExecuteRun(ctx, os.Stdin)
		},
	}
}
