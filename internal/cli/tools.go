package cli

import (
	"cmp"
	"os"
	"runtime"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"planwatchd/internal/api"
	"planwatchd/internal/cli/demo"
	"planwatchd/internal/cli/doctor"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/cli/top"
	"planwatchd/internal/config"
	"planwatchd/internal/fault"
	"planwatchd/internal/text"
	"planwatchd/internal/version"
)

func (a *app) top() *cobra.Command {
	cmd := &cobra.Command{Use: "top", Short: "Watch every open plan and run, live", Example: "  planwatchd top"}
	return a.command(cmd, 0, func(c *call) error { return top.Run(c.ctx, c.ops, c.target.Root, c.out) })
}

func (a *app) doctor() *cobra.Command {
	cmd := &cobra.Command{Use: "doctor", Short: "Check the installation, and give each problem's fix", Example: "  planwatchd doctor --notify"}
	a.addFlags(cmd, withJSON)
	sendTest := cmd.Flags().Bool("notify", false, "send a test notification")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		p := doctor.Patient{SendTest: *sendTest}
		p.Ops, p.ConfigErr = loadOps()
		if p.Ops == nil {
			return p.ConfigErr
		}
		p.Root, _, err = p.Ops.FindRoot(a.dir)
		if err != nil {
			return err
		}
		p.Setup, err = setupOptions()
		if err != nil {
			return err
		}
		p.Service, err = serviceManager(p.Ops.Paths)
		if err != nil {
			a.warn(err.Error())
		}
		report := doctor.Examine(cmd.Context(), p)
		err = show(a, report, func() {
			marks := map[doctor.Level]string{doctor.OK: a.out.Paint(term.Green, "✓"), doctor.Advice: a.out.Paint(term.Yellow, "!"), doctor.Problem: a.out.Paint(term.Red, "✗")}
			for _, f := range report.Findings {
				a.out.Printf("%s %-13s %s", marks[f.Level], f.Check, f.Detail)
				if f.Fix != "" {
					a.out.Printf("  %-13s fix: %s", "", f.Fix)
				}
			}
		})
		return cmp.Or(err, failIf(!report.Healthy))
	}
	return cmd
}

func (a *app) demo() *cobra.Command {
	return &cobra.Command{
		Use: "demo", Short: "Show the main job in a temporary project", Args: cobra.NoArgs, Example: "  planwatchd demo",
		RunE: func(cmd *cobra.Command, _ []string) error {
			self, err := executable()
			if err != nil {
				return err
			}
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			return demo.Run(ctx, self, a.out)
		},
	}
}

// versions is the JSON of `version`.
type versions struct {
	Version string `json:"version"`
	Go      string `json:"go"`
	Daemon  string `json:"daemon,omitempty"`
}

func (a *app) version() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the version, and the daemon's if one runs", Example: "  planwatchd version --json"}
	a.addFlags(cmd, withJSON)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		v := versions{Version: version.String(), Go: runtime.Version()}
		if paths, err := config.Locate(os.Getenv); err == nil {
			if daemon, err := api.NewClient(paths.Socket).Version(cmd.Context()); err == nil {
				v.Daemon = daemon.Version
				if doctor.Mismatch(daemon) != nil {
					defer a.complain(fault.From(doctor.Mismatch(daemon)))
				}
			}
		}
		return show(a, v, func() {
			a.out.Printf("planwatchd %s (%s, %s/%s)", v.Version, v.Go, runtime.GOOS, runtime.GOARCH)
			if v.Daemon != "" {
				a.out.Printf("daemon %s", text.Line(v.Daemon, 80))
			}
		})
	}
	return cmd
}

func (a *app) man() *cobra.Command {
	return &cobra.Command{
		Use: "man DIR", Short: "Write the man pages to a folder", Args: cobra.ExactArgs(1), ValidArgsFunction: completeFolders,
		Example: "  planwatchd man ~/.local/share/man/man1",
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := a.abs(args[0])
			if err := os.MkdirAll(dir, 0o777); err != nil {
				return err
			}
			return doc.GenManTree(cmd.Root(), &doc.GenManHeader{Section: "1", Source: "planwatchd " + version.String(), Manual: "planwatchd manual"}, dir)
		},
	}
}
