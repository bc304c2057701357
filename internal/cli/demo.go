package cli

import (
	"github.com/spf13/cobra"

	"planwatchd/internal/cli/demo"
)

func (a *application) demo() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Show the main job in a temporary project",
		Args:    cobra.NoArgs,
		Example: "  planwatchd demo\n  planwatchd demo --web",
	}
	inBrowser := cmd.Flags().Bool("web", false, "show a night's work in the page, until Ctrl-C")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		self, err := executable()
		if err != nil {
			return err
		}
		ctx, stop := interruptible(cmd.Context())
		defer stop()
		if *inBrowser {
			return demo.Web(ctx, self, a.out, a.err)
		}
		return demo.Run(ctx, self, a.out)
	}
	return cmd
}
