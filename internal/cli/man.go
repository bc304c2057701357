package cli

import (
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"planwatchd/internal/version"
)

func (a *app) man() *cobra.Command {
	return &cobra.Command{
		Use:               "man DIR",
		Short:             "Write the man pages to a folder",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFolders,
		Example:           "  planwatchd man ~/.local/share/man/man1",
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := a.abs(args[0])
			if err := os.MkdirAll(dir, 0o777); err != nil {
				return err
			}
			header := &doc.GenManHeader{
				Section: "1",
				Source:  "planwatchd " + version.String(),
				Manual:  "planwatchd manual",
			}
			return doc.GenManTree(cmd.Root(), header, dir)
		},
	}
}
