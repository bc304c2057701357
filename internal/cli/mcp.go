package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"planwatchd/internal/agent"
	"planwatchd/internal/api"
	"planwatchd/internal/api/mcp"
	"planwatchd/internal/app/runner"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/ops"
	"planwatchd/internal/view"
)

func (a *app) mcp() *cobra.Command {
	return &cobra.Command{
		Use:     "mcp",
		Short:   "Serve the operations as MCP tools on standard input and output",
		Args:    cobra.NoArgs,
		Example: "  claude mcp add --scope user planwatchd -- planwatchd mcp",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return mcp.Serve(cmd.Context(), func(call mcp.Call) (api.Backend, error) {
				o, err := loadOps()
				if err != nil && !fault.Is(err, fault.Sandboxed) {
					return api.Backend{}, err
				}
				return a.mcpBackend(o, call), nil
			})
		},
	}
}

func (a *app) mcpBackend(o *ops.Ops, call mcp.Call) api.Backend {
	caller := o.CallerIn(call.SessionID)
	if call.SessionID == "" {
		caller = o.CallerFrom(os.Getenv)
		caller.LongLived = true
	}
	return api.Backend{
		Ops:     o,
		Caller:  caller,
		IsMCP:   true,
		Checker: runner.QuietChecker,
		Root: func(named string) (string, error) {
			root, _, err := o.FindRoot(a.abs(named))
			if named == "" && a.dir == "." {
				if meant := o.RootFor(caller, func() []string { return clientRoots(o, call) }); meant != "" {
					return meant, nil
				}
			}
			return root, err
		},
		Enqueue: func(ctx context.Context, target ops.Submission, _ api.Submitter) (view.Run, error) {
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

// clientRoots returns the roots of the folders that a client has open.
// Without any, it is the one that the server started in.
func clientRoots(o *ops.Ops, call mcp.Call) (roots []string) {
	for _, folder := range call.Folders() {
		if root, _, err := o.FindRoot(folder); err == nil {
			roots = append(roots, root)
		}
	}
	here, found, err := o.FindRoot(".")
	if project := agent.ServerProjectDir(os.Getenv); !found && filepath.IsAbs(project) {
		here, _, err = o.FindRoot(project)
	}
	if err == nil && (len(roots) == 0 || slices.Contains(roots, here)) {
		return append([]string{here}, roots...)
	}
	return roots
}
