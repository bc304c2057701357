package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"planwatchd/internal/api"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/config"
	"planwatchd/internal/host/service"
)

func serviceManager(paths config.Paths) (*service.Manager, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	// A service manager reads no shell profile, so the unit records where things are.
	env := map[string]string{}
	for _, name := range []string{"PATH", "XDG_CONFIG_HOME", "XDG_STATE_HOME"} {
		if value := os.Getenv(name); value != "" {
			env[name] = value
		}
	}
	if os.Getenv("PLANWATCHD_HOME") != "" {
		env["PLANWATCHD_HOME"] = paths.State
	}
	return service.New(service.Options{
		Executable: self,
		Env:        env,
		LogFile:    filepath.Join(paths.State, "planwatchd.log"),
		Ready: func(ctx context.Context) error {
			_, err := api.NewClient(paths.Socket).Version(ctx)
			return err
		},
	})
}

// serviceState is the JSON of `service`.
type serviceState struct {
	State service.State `json:"state"`
	File  string        `json:"file"`
	Logs  string        `json:"logs"`
}

func (a *application) service() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "service",
		Short:   "Install and control the daemon as a user service",
		Args:    cobra.NoArgs,
		Example: "  planwatchd service install\n  planwatchd service status",
		RunE: func(*cobra.Command, []string) error {
			return fault.New(fault.Usage, "say what to do with the service").
				WithHint("use install, uninstall, start, stop, restart or status")
		},
	}
	for _, verb := range serviceVerbs() {
		sub := &cobra.Command{
			Use:   verb.name,
			Short: verb.short,
		}
		a.addFlags(sub, withJSON)
		sub.RunE = func(cmd *cobra.Command, _ []string) error { return a.runServiceVerb(cmd.Context(), verb) }
		cmd.AddCommand(sub)
	}
	return cmd
}

// serviceVerb is a subcommand of `service`.
type serviceVerb struct {
	name  string
	short string                                        // the help line
	do    func(*service.Manager, context.Context) error // nil for status, which changes nothing
	done  string                                        // printed when do succeeds
	state service.State                                 // the state that do leads to
}

func serviceVerbs() []serviceVerb {
	return []serviceVerb{
		{
			name:  "install",
			short: "Start the daemon now and at every login; repeat it to upgrade",
			do:    (*service.Manager).Install,
			done:  "Installed and running.",
			state: service.Running,
		},
		{
			name:  "uninstall",
			short: "Stop the daemon and remove the service",
			do:    (*service.Manager).Uninstall,
			done:  "Uninstalled.",
			state: service.NotInstalled,
		},
		{
			name:  "start",
			short: "Start the daemon",
			do:    (*service.Manager).Start,
			done:  "Started.",
			state: service.Running,
		},
		{
			name:  "stop",
			short: "Stop the daemon; runs in progress go on",
			do:    (*service.Manager).Stop,
			done:  "Stopped.",
			state: service.Stopped,
		},
		{
			name:  "restart",
			short: "Restart the daemon; runs in progress go on",
			do:    (*service.Manager).Restart,
			done:  "Restarted.",
			state: service.Running,
		},
		{
			name:  "status",
			short: "Say whether the service runs, and exit 1 unless it does",
		},
	}
}

func (a *application) runServiceVerb(ctx context.Context, verb serviceVerb) error {
	deps, err := loadDeps()
	if deps == nil {
		return err
	}
	if err != nil && verb.state == service.Running {
		return err // the daemon would refuse that config too
	}
	m, err := serviceManager(deps.Paths)
	if err != nil {
		return err
	}
	state := verb.state
	if verb.do != nil {
		err = verb.do(m, ctx)
	} else {
		state, err = m.Status(ctx)
	}
	if err != nil {
		return err
	}
	err = show(a, serviceState{state, m.File(), m.Logs()}, func() {
		a.out.Lines(cmp.Or(verb.done, "The service is "+strings.ReplaceAll(string(state), "_", " ")+"."))
		if state != service.NotInstalled {
			a.out.Printf("  file: %s\n  log:  %s", text.Escape(m.File()), text.Escape(m.Logs()))
		}
	})
	return cmp.Or(err, failIf(verb.do == nil && state != service.Running))
}
