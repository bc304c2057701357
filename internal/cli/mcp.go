package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"planwatchd/internal/agent"
	"planwatchd/internal/api"
	"planwatchd/internal/api/mcp"
	"planwatchd/internal/app"
	"planwatchd/internal/app/roots"
	"planwatchd/internal/app/runner"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/app/sessions"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/hooks/setup"
	"planwatchd/internal/view"
)

func (a *application) mcp() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "mcp",
		Short:   "Serve the operations as MCP tools on standard input and output",
		Args:    cobra.NoArgs,
		Example: "  claude mcp add --scope user planwatchd -- planwatchd mcp",
	}
	isPlugins := cmd.Flags().Bool(strings.TrimPrefix(setup.PluginFlag, "--"), false,
		"for Claude Code's plugin: offer no tools if the server has been added by hand too")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if options, err := setupOptions(); err == nil && *isPlugins && setup.HasClaudeServer(options) {
			return mcp.ServeNothing(cmd.Context())
		}
		return mcp.Serve(cmd.Context(), func(call mcp.Call) (api.Backend, error) {
			deps, err := loadDeps()
			if err != nil && !fault.Is(err, fault.Sandboxed) {
				return api.Backend{}, err
			}
			return a.mcpBackend(deps, call), nil
		})
	}
	return cmd
}

func (a *application) mcpBackend(deps *app.Deps, call mcp.Call) api.Backend {
	caller := deps.CallerIn(call.SessionID)
	if call.SessionID == "" {
		caller = deps.CallerFrom(os.Getenv)
		caller.LongLived = true
	}
	return api.Backend{
		Deps:    deps,
		Caller:  caller,
		IsMCP:   true,
		Checker: runner.QuietChecker,
		Root: func(named string) (string, error) {
			if err := app.RefuseInCopy(".", a.abs(named)); err != nil {
				return "", err
			}
			root, _, err := deps.FindRoot(a.abs(named))
			if named == "" && a.dir == "." {
				if meant := sessions.RootFor(deps, caller, func() []string { return clientRoots(deps, call) }); meant != "" {
					return meant, nil
				}
			}
			return root, err
		},
		Enqueue: func(ctx context.Context, target runs.Submission, _ api.Submitter) (view.Run, error) {
			client, err := a.daemonClient(ctx, deps)
			if err == nil {
				_, err = roots.Add(ctx, deps, target.Root)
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
func clientRoots(deps *app.Deps, call mcp.Call) (dirs []string) {
	for _, folder := range call.Folders() {
		if root, _, err := deps.FindRoot(folder); err == nil {
			dirs = append(dirs, root)
		}
	}
	here, found, err := deps.FindRoot(".")
	if project := agent.ServerProjectDir(os.Getenv); !found && filepath.IsAbs(project) {
		here, _, err = deps.FindRoot(project)
	}
	if err == nil && (len(dirs) == 0 || slices.Contains(dirs, here)) {
		return append([]string{here}, dirs...)
	}
	return dirs
}
