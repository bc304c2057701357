package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// choice is a flag that takes one of some words.
type choice struct {
	value   string
	options []string
}

func (c *choice) String() string { return c.value }

func (c *choice) Type() string { return strings.Join(c.options, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.options, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.options, ", "))
	}
	c.value = value
	return nil
}

// choiceFlag defines a flag whose default is its first option.
func choiceFlag(cmd *cobra.Command, name, usage string, options ...string) *choice {
	c := &choice{options[0], options}
	cmd.Flags().Var(c, name, usage)
	complete := cobra.FixedCompletions(options, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc(name, complete) // the flag was defined just above
	return c
}
