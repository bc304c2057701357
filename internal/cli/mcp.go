package cli

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"planwatchd/internal/agent"
	"planwatchd/internal/api"
	"planwatchd/internal/fault"
	"planwatchd/internal/ledger"
	"planwatchd/internal/mcp"
	"planwatchd/internal/ops"
	"planwatchd/internal/runner"
	"planwatchd/internal/view"
)

func (a *app) mcp() *cobra.Command {
	return &cobra.Command{
		Use:     "mcp",
		Short:   "Serve the operations as MCP tools on standard input and output",
		Args:    cobra.NoArgs,
		Example: "  claude mcp add --scope user planwatchd -- planwatchd mcp",
		RunE: func(cmd *cobra.Command, _ []string) error {
			caller := ops.CallerFrom(os.Getenv)
			caller.LongLived = true
			return mcp.Serve(cmd.Context(), func() (api.Backend, error) {
				o, err := loadOps()
				if err != nil && !fault.Is(err, fault.Sandboxed) {
					return api.Backend{}, err
				}
				return a.mcpBackend(o, caller), nil
			})
		},
	}
}

func (a *app) mcpBackend(o *ops.Ops, caller ledger.Caller) api.Backend {
	return api.Backend{
		Ops:     o,
		Caller:  caller,
		IsMCP:   true,
		Checker: runner.QuietChecker,
		Root: func(named string) (string, error) {
			root, found, err := o.FindRoot(a.abs(named))
			project := agent.ServerProjectDir(os.Getenv)
			noFolderGiven := named == "" && a.dir == "."
			if !found && noFolderGiven && filepath.IsAbs(project) {
				root, _, err = o.FindRoot(project)
			}
			return root, err
		},
		Enqueue: func(ctx context.Context, target ops.Target, _ api.Submitter) (view.Run, error) {
			client, err := a.daemonClient(ctx, o)
			if err == nil {
				_, err = o.Add(ctx, target.Root)
			}
			if err != nil {
				return view.Run{}, err
			}
			return client.Enqueue(ctx, target, api.ThisProcess())
		},
	}
}
