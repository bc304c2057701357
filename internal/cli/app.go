package cli

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"planwatchd/internal/api"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/config"
	"planwatchd/internal/fault"
	"planwatchd/internal/ops"
	"planwatchd/internal/text"
	"planwatchd/internal/workspace"
)

// app is what every command shares.
type app struct {
	out, err term.Screen
	dir      string // -C
	plan     string // --plan
	json     bool
	began    bool // the command line was understood
}

// call is one command at work in a project.
type call struct {
	*app
	ctx    context.Context
	ops    *ops.Ops
	target ops.Target
	args   []string
}

// flags says which of the common flags make sense for a command.
type flags uint8

const (
	withJSON flags = 1 << iota
	withPlan
)

// command completes the definition of a command that works in a project.
func (a *app) command(cmd *cobra.Command, common flags, do func(*call) error) *cobra.Command {
	a.addFlags(cmd, common)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := a.begin(cmd.Context())
		if err != nil {
			return err
		}
		c.args = args
		return do(c)
	}
	return cmd
}

func (a *app) addFlags(cmd *cobra.Command, common flags) {
	if cmd.Args == nil {
		cmd.Args = cobra.NoArgs
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	if common&withJSON != 0 {
		cmd.Flags().BoolVar(&a.json, "json", false, "print JSON")
	}
	if common&withPlan != 0 {
		cmd.Flags().StringVar(&a.plan, "plan", "", "the plan `FILE`, if the project has several")
		_ = cmd.MarkFlagFilename("plan", "md") // it was defined just above
	}
}

// loadOps reads the config. With an error about it, the use cases have the defaults.
func loadOps() (*ops.Ops, error) {
	paths, err := config.Locate(os.Getenv)
	if err != nil {
		return nil, err
	}
	cfg, err := config.Load(paths.Config)
	return ops.New(cfg, paths), err
}

func (a *app) begin(ctx context.Context) (*call, error) {
	o, err := loadOps()
	if fault.Is(err, fault.Sandboxed) {
		a.warn(err.Error())
	} else if err != nil {
		return nil, err
	}
	c := &call{app: a, ctx: ctx, ops: o}
	c.target.Root, _, err = o.FindRoot(a.dir)
	if err == nil && a.plan != "" {
		c.target = c.targetOf(a.plan)
	}
	return c, err
}

// abs resolves a path from the command line.
func (a *app) abs(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(a.dir, path)
	}
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// targetOf returns a file with the root that holds it. A path that names
// nothing from here may be relative to the project's root.
func (c *call) targetOf(file string) ops.Target {
	here := ops.Target{Root: c.target.Root, Plan: file}
	if _, err := os.Lstat(c.abs(file)); err != nil && filepath.IsLocal(file) {
		return here
	}
	dir, err := workspace.Folder(filepath.Dir(c.abs(file)))
	if err != nil {
		return here
	}
	return ops.Target{Root: c.ops.RootOf(dir, here.Root), Plan: filepath.Join(dir, filepath.Base(file))}
}

// targets returns the files on the command line, or else the one target.
func (c *call) targets() []ops.Target {
	if len(c.args) == 0 {
		return []ops.Target{c.target}
	}
	var targets []ops.Target
	for _, file := range c.args {
		targets = append(targets, c.targetOf(file))
	}
	return targets
}

// short returns a path as a person would type it from here.
func (a *app) short(path string) string {
	if dir, err := workspace.Folder(a.dir); err == nil {
		path = strings.TrimPrefix(path, dir+"/")
	}
	return text.Escape(path)
}

func (a *app) warn(warnings ...string) {
	for _, warning := range warnings {
		a.err.Lines(a.err.Paint(term.Yellow, "warning: ") + text.Escape(warning))
	}
}

func emit[R any](a *app, result R) error {
	data, err := api.Encode(result)
	if err == nil {
		_, err = a.out.Write(data)
	}
	return err
}

// show prints a result as JSON or, by calling words, as text.
func show[R any](a *app, result R, words func()) error {
	if a.json {
		return emit(a, result)
	}
	words()
	return nil
}

// interruptible returns a context that ends on Ctrl-C, TERM or the loss of the terminal.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	// With SIGPIPE caught, a closed pipe fails a write instead of killing us in mid-command.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signal.NotifyContext(ctx, signals...)
}

// executable returns the path by which this binary should be started again.
// One on PATH is preferred, since a package manager's link survives upgrades.
func executable() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	own, err := os.Stat(self)
	if err != nil {
		return "", err
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path := filepath.Join(dir, filepath.Base(self))
		if info, err := os.Stat(path); err == nil && filepath.IsAbs(path) && os.SameFile(info, own) {
			return path, nil
		}
	}
	return self, nil
}
