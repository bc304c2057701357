package cli

import (
	"github.com/spf13/cobra"

	"planwatchd/internal/cli/top"
)

func (a *application) top() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "top",
		Short:   "Watch every open plan and run, live",
		Example: "  planwatchd top",
	}
	return a.command(cmd, 0, func(c *call) error { return top.Run(c.ctx, c.deps, c.target.Root, c.out) })
}
