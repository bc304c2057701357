package cli

import (
	"github.com/spf13/cobra"

	"planwatchd/internal/api/web"
)

func (a *application) web() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "web",
		Short: "Review every project's plans in a browser",
		Long: `Serve a page on this machine until Ctrl-C. It shows every project's plans, live, with each step's
diff and proof. You can answer, reject and cancel there; approving stays on the command line.

The first line of output is the address. It holds a secret token, which is new each time.`,
		Example: "  planwatchd web\n  planwatchd web --port 7420",
	}
	port := cmd.Flags().Uint16("port", 0, "listen on port `N` of 127.0.0.1 (default: a free one)")
	return a.command(cmd, 0, func(c *call) error {
		server, err := web.Listen(c.deps, c.target.Root, *port)
		if err != nil {
			return err
		}
		ctx, stop := interruptible(c.ctx)
		defer stop()
		c.out.Lines(server.URL())
		c.err.Lines("Open that address in your browser, and keep it to yourself. Ctrl-C stops the page.")
		return server.Run(ctx)
	})
}
