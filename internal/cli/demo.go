package cli

import (
	"github.com/spf13/cobra"

	"planwatchd/internal/cli/demo"
)

func (a *application) demo() *cobra.Command {
	return &cobra.Command{
		Use:     "demo",
		Short:   "Show the main job in a temporary project",
		Args:    cobra.NoArgs,
		Example: "  planwatchd demo",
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
