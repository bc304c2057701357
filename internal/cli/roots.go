package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"planwatchd/internal/app/roots"
	"planwatchd/internal/base/text"
)

// registration is the JSON of `add` and `remove`.
type registration struct {
	Root       string `json:"root"`
	Registered bool   `json:"registered"`
}

func (a *application) add() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "add [DIR]",
		Short:             "Have the daemon watch a project",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolders,
		Example:           "  planwatchd add ~/code/shop",
	}
	return a.command(cmd, withJSON, func(c *call) (err error) {
		root := c.target.Root
		if len(c.args) == 1 {
			root, err = c.deps.RootAt(c.abs(c.args[0]))
			if err != nil {
				return err
			}
		}
		if above, found, _ := c.deps.FindRoot(root); found && above != root {
			c.warn(root + " is inside the project " + above +
				", and is a project of its own from now on; `planwatchd remove` undoes that")
		}
		added, err := roots.Add(c.ctx, c.deps, root)
		if err != nil {
			return err
		}
		verb := "Already added:"
		if added {
			verb = "Added"
		}
		result := registration{Root: root, Registered: true}
		return show(c.application, result, func() { c.out.Printf("%s %s", verb, text.Escape(root)) })
	})
}

func (a *application) remove() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "remove [DIR]",
		Short:             "Stop watching a project, end its approvals and free its copies and snapshots; its files stay",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolders,
		Example:           "  planwatchd remove ~/code/shop",
	}
	cmd.PreRun = func(_ *cobra.Command, args []string) {
		if len(args) == 1 && filepath.IsAbs(args[0]) {
			a.leaveDeletedFolder()
		}
	}
	return a.command(cmd, withJSON, func(c *call) error {
		dir := c.target.Root
		if len(c.args) == 1 {
			dir = c.abs(c.args[0])
		}
		removed, err := roots.Remove(c.ctx, c.deps, dir)
		if err != nil {
			return err
		}
		c.warn(removed.Warnings...)
		return show(c.application, registration{Root: removed.Root}, func() {
			c.out.Printf("Removed %s", text.Escape(removed.Root))
			for _, kept := range removed.Kept {
				c.out.Printf("Kept %s, which is yours to delete", text.Escape(kept))
			}
		})
	})
}
