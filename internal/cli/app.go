package cli

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"planwatchd/internal/app"
	"planwatchd/internal/app/sandbox"
	"planwatchd/internal/app/sessions"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/config"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/ledger"
)

// application is what every command shares.
type application struct {
	out, err term.Screen
	dir      string // -C
	plan     string // --plan
	json     bool
	parsed   bool // the command line was understood, so a later error is not one of usage
}

// call is one invocation of a command, with the project and plan that it applies to.
type call struct {
	*application
	ctx    context.Context
	deps   *app.Deps
	target app.Target
	args   []string
	// machine is shared, so that an approval and its run probe each sandbox once.
	machine sandbox.Machine
}

// flags says which of the common flags make sense for a command.
type flags uint8

const (
	withJSON flags = 1 << iota
	withPlan
	// followsSession lets a command mean the caller's own plan in another root, where this one has none open.
	followsSession
	// worksInCopy lets a command that may be among a project's own checks run in an agent's copy.
	worksInCopy
)

// command adds the common flags to cmd, and has it find the project before it calls do.
func (a *application) command(cmd *cobra.Command, common flags, do func(*call) error) *cobra.Command {
	a.addFlags(cmd, common)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := a.newCall(cmd.Context())
		if err == nil && common&worksInCopy == 0 {
			err = app.RefuseInCopy(".", c.target.Root)
		}
		if err != nil {
			return err
		}
		c.args = args
		if common&withPlan == 0 {
			return do(c)
		}
		c.deps = forThisShell(c.deps)
		if common&followsSession != 0 && a.plan == "" && a.dir == "." {
			c.target.Root = sessions.RootOfOwnPlan(c.deps, c.target.Root)
		}
		return c.deps.Addressed(c.target, do(c))
	}
	return cmd
}

// forThisShell returns the Deps for a command that is about a plan.
// It ignores -C, which the commands in our hints do not have.
func forThisShell(deps *app.Deps) *app.Deps {
	return deps.For(func() ledger.Caller { return deps.CallerFrom(os.Getenv) }, ".")
}

func (a *application) addFlags(cmd *cobra.Command, common flags) {
	if cmd.Args == nil {
		cmd.Args = cobra.NoArgs
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	if common&withJSON != 0 {
		cmd.Flags().BoolVar(&a.json, "json", false, "print JSON")
	}
	if common&withPlan != 0 {
		cmd.Flags().StringVar(&a.plan, "plan", "", "the plan `FILE`, if it is not your own or the only one")
		_ = cmd.MarkFlagFilename("plan", "md") // it was defined just above
	}
}

// loadDeps reads the config. If that fails, it returns the error along with Deps that have the defaults.
// The Deps are nil only if the config and state folders cannot be located.
func loadDeps() (*app.Deps, error) {
	paths, err := config.Locate(os.Getenv)
	if err != nil {
		return nil, err
	}
	cfg, err := config.Load(paths.Config)
	return app.New(cfg, paths), err
}

// newCall loads the config and finds the project and plan that the flags select.
func (a *application) newCall(ctx context.Context) (*call, error) {
	deps, err := loadDeps()
	if fault.Is(err, fault.Sandboxed) {
		a.warn(err.Error())
	} else if err != nil {
		return nil, err
	}
	deps.Dir = a.abs(".")
	c := &call{application: a, ctx: ctx, deps: deps, machine: sandbox.On(ctx, deps, os.Environ())}
	c.target.Root, _, err = deps.FindRoot(a.dir)
	if err == nil && a.plan != "" {
		c.target = c.targetOf(a.plan)
	}
	return c, err
}

// leaveDeletedFolder lets a command that needs no project work in a shell whose folder has been deleted.
func (a *application) leaveDeletedFolder() {
	if _, err := planfiles.Folder(a.dir); a.dir == "." && fault.Is(err, fault.NotFound) {
		a.dir = "/"
	}
}

// abs resolves a path from the command line.
func (a *application) abs(path string) string {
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
func (c *call) targetOf(file string) app.Target {
	here := app.Target{Root: c.target.Root, Plan: file}
	if _, err := os.Lstat(c.abs(file)); err != nil && filepath.IsLocal(file) {
		return here
	}
	dir, err := planfiles.Folder(c.deps.InCheckout(filepath.Dir(c.abs(file))))
	if err != nil {
		return here
	}
	return app.Target{Root: c.deps.RootOf(dir, here.Root), Plan: filepath.Join(dir, filepath.Base(file))}
}

// targets returns the files on the command line, or else the one target.
func (c *call) targets() []app.Target {
	if len(c.args) == 0 {
		return []app.Target{c.target}
	}
	var targets []app.Target
	for _, file := range c.args {
		targets = append(targets, c.targetOf(file))
	}
	return targets
}
