package cli

import (
	"context"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"planwatchd/internal/api"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/base/version"
	"planwatchd/internal/cli/doctor"
	"planwatchd/internal/config"
)

// versions is the JSON of `version`.
type versions struct {
	Version string `json:"version"`
	Go      string `json:"go"`
	Daemon  string `json:"daemon,omitempty"`
}

func (a *application) version() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print the version, and the daemon's if one runs",
		Example: "  planwatchd version --json",
	}
	a.addFlags(cmd, withJSON)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		v := versions{Version: version.String(), Go: runtime.Version()}
		if daemon, err := daemonVersion(cmd.Context()); err == nil {
			v.Daemon = daemon.Version
			if mismatch := doctor.Mismatch(daemon); mismatch != nil {
				defer a.printError(fault.From(mismatch)) // below the versions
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

func daemonVersion(ctx context.Context) (api.Version, error) {
	paths, err := config.Locate(os.Getenv)
	if err != nil {
		return api.Version{}, err
	}
	return api.NewClient(paths.Socket).Version(ctx)
}
