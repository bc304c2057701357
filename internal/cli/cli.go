// Package cli is the command line: flags, text and exit codes. The work is done in the packages of app.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"planwatchd/internal/api"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/version"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/hooks"
	"planwatchd/internal/work/confine"
)

// exit is an exit code. A command returns one as its error when it has nothing more to print.
type exit int

// The exit codes are public.
const (
	exitOK      exit = 0
	exitFailed  exit = 1 // an invalid plan, a failed plan or a failed operation
	exitUsage   exit = 2
	exitWaiting exit = 3 // for an agent, a rollback or an approval
)

func (e exit) Error() string { return fmt.Sprint("exit ", int(e)) }

func failIf(failed bool) error {
	if failed {
		return exitFailed
	}
	return nil
}

// Main runs the command line and returns its exit code.
func Main(args []string) int {
	// A hook runs on every prompt and must never fail, so it skips the parser.
	if isHookCall(args) {
		hooks.Run(args[1:], os.Stdin, os.Stdout, os.Getenv)
		return int(exitOK)
	}
	if len(args) > 0 && args[0] == confine.HelperFlag {
		return confine.Helper(args[1:])
	}
	a := &application{out: term.Open(os.Stdout), err: term.Open(os.Stderr)}
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(context.Background())
	if err != nil && !a.parsed {
		err = fault.New(fault.Usage, "%v", err).WithHint("`%s --help` shows the usage", cmd.CommandPath())
	}
	return int(a.finish(err))
}

// isHookCall reports whether args run a hook, as opposed to asking for its help.
func isHookCall(args []string) bool {
	if len(args) == 0 || args[0] != "hook" {
		return false
	}
	wantsHelp := len(args) == 2 && (args[1] == "--help" || args[1] == "-h")
	return !wantsHelp
}

// finish prints an error with its fix, and picks the exit code.
func (a *application) finish(err error) exit {
	if code, printed := errors.AsType[exit](err); printed || err == nil {
		return code
	}
	problem := fault.From(err)
	if a.json {
		_ = printJSON(a, api.Failure{Error: problem}) // standard error has it too
	}
	a.printError(problem)
	switch problem.Code {
	case fault.Usage:
		return exitUsage
	case fault.NotApproved:
		return exitWaiting
	default:
		return exitFailed
	}
}

func (a *application) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "planwatchd",
		Short: "Keep coding agents' Markdown plans true, run them, and recover them",
		Long: `planwatchd runs a Markdown plan's approved commands, hands its prose steps to a
headless agent, checks each step, and undoes an approach that fails. It also
keeps plan files valid, and tells the next agent session where to go on.

Exit codes: 0 fine; 1 invalid plan, failed plan or failed operation;
2 wrong usage; 3 waiting for an agent, a cleanup or an approval.`,
		Example: `  planwatchd demo                  see the main job in a temporary project
  planwatchd run --agent claude    approve the plan, and walk away
  planwatchd service install       start the daemon now and at every login
  planwatchd setup claude          give Claude Code the hooks and the skill`,
		Version:           version.String(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		DisableAutoGenTag: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := cmd.ValidateFlagGroups()
			a.parsed = err == nil
			return err
		},
	}
	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", ".", "work as if started in `DIR`")
	_ = root.MarkPersistentFlagDirname("directory") // it was defined just above
	for _, group := range a.commandGroups() {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(a.man(), a.execRun(), a.watchCheck())
	cobra.EnableCommandSorting = false
	return root
}

// commandGroup is a heading of the help text, with the commands under it.
type commandGroup struct {
	title    string
	commands []*cobra.Command
}

func (a *application) commandGroups() []commandGroup {
	return []commandGroup{
		{"Plans", []*cobra.Command{
			a.status(), a.list(), a.check(), a.format(), a.newPlan(),
			a.archive(), a.abandon(), a.history(), a.timeline(), a.diff(), a.restore(),
		}},
		{"Working", []*cobra.Command{a.next(), a.mark(), a.verify(), a.retry(), a.answer(), a.replan(), a.recover()}},
		{"Running", []*cobra.Command{a.run(), a.approve(), a.enqueue(), a.queue(), a.wait(), a.cancel(), a.logs()}},
		{"Reviewing", []*cobra.Command{a.report(), a.web(), a.reject()}},
		{"Daemon", []*cobra.Command{
			a.serve(), a.add(), a.remove(), a.service(), a.top(), a.doctor(), a.demo(), a.version(),
		}},
		{"Agents", []*cobra.Command{a.setup(), a.plugin(), a.hook(), a.mcp()}},
	}
}
