package cli

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"planwatchd/internal/agent"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/hooks"
	"planwatchd/internal/hooks/setup"
)

func setupOptions() (setup.Options, error) {
	self, err := executable()
	if err != nil {
		return setup.Options{}, err
	}
	home, err := os.UserHomeDir()
	return setup.Options{Home: home, Executable: self, Getenv: os.Getenv}, err
}

func (a *application) setup() *cobra.Command {
	cmd := &cobra.Command{
		Use:       "setup AGENT",
		Short:     "Install an agent's hooks, skill and MCP server",
		ValidArgs: toStrings(agent.Names()),
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) error {
			if !slices.Contains(agent.Names(), agent.Name(args[0])) {
				return fault.New(fault.Usage, "unknown agent %s: use %s", text.Quote(args[0], 40), agent.Choices())
			}
			return nil
		}),
		Long:    "Edit the user-level settings of " + agent.Choices() + ". Other settings stay as they are.",
		Example: "  planwatchd setup claude\n  planwatchd setup claude --remove",
	}
	a.addFlags(cmd, withJSON)
	remove := cmd.Flags().Bool("remove", false, "undo the setup")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := setupOptions()
		if err != nil {
			return err
		}
		do := setup.Install
		if *remove {
			do = setup.Remove
		}
		result, err := do(cmd.Context(), agent.Name(args[0]), options)
		if !a.json {
			for _, change := range result.Changes {
				a.out.Lines(a.out.Paint(term.Bold, "Changed "+text.Escape(change.Path)))
				a.printDiff(change.Diff)
			}
		}
		if err != nil {
			return err
		}
		return show(a, result, func() {
			if len(result.Changes) == 0 {
				a.out.Lines("Nothing to change.")
			}
			a.out.Lines(result.Notes...)
		})
	}
	return cmd
}

func (a *application) hook() *cobra.Command {
	return &cobra.Command{
		Use:       "hook AGENT EVENT",
		Short:     "Answer an agent's hook; `setup` installs these",
		ValidArgs: append(toStrings(agent.Names()), toStrings(agent.Hooks())...),
		Long: "Read a hook's JSON from standard input and answer it. EVENT is session-start, subagent-start,\n" +
			"prompt, post-tool, stop or session-end. It always exits 0. PLANWATCHD_OFF=1 silences it.",
		Example:            `  echo '{"session_id": "s", "cwd": "."}' | planwatchd hook claude session-start`,
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		Run: func(_ *cobra.Command, args []string) {
			if os.Chdir(a.dir) == nil {
				hooks.Run(args, os.Stdin, os.Stdout, os.Getenv)
			}
		},
	}
}
