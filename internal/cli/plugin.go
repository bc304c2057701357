package cli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"planwatchd/internal/agent"
	"planwatchd/internal/base/text"
	"planwatchd/internal/base/version"
	"planwatchd/internal/hooks/setup"
)

func (a *application) plugin() *cobra.Command {
	return &cobra.Command{
		Use:               "plugin DIR",
		Short:             "Write Claude Code's plugin to a folder, as a marketplace",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFolders,
		Example:           "  planwatchd plugin ~/.local/share/planwatchd/claude",
		RunE: func(_ *cobra.Command, args []string) error {
			files, err := setup.ClaudePlugin(strings.TrimPrefix(version.String(), "v"))
			if err != nil {
				return err
			}
			dir := a.abs(args[0])
			if err := setup.CheckPluginFolder(dir); err != nil {
				return err
			}
			for name, data := range files {
				path := filepath.Join(dir, name)
				if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
					return err
				}
				if err := os.WriteFile(path, data, 0o666); err != nil {
					return err
				}
			}
			a.out.Lines("Wrote the plugin. To install it:",
				"  claude plugin marketplace add "+text.ShellWord(dir),
				"  claude plugin install planwatchd@planwatchd")
			options, _ := setupOptions() // without a home, nothing has been set up
			if installed, _ := setup.Inspect(agent.Claude, options); installed.HasSkill {
				a.out.Lines("  planwatchd setup claude    # drops its own copy of the skill")
			}
			return nil
		},
	}
}
