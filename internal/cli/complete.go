package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/text"
)

func words[W ~string](list []W) []string {
	result := make([]string, len(list))
	for i, word := range list {
		result[i] = string(word)
	}
	return result
}

func completeFolders(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

const inOrder = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder

// completeMark offers the ids of the actions that can be marked, then the outcomes.
func (a *app) completeMark(cmd *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 1 {
		return words(engine.Outcomes()), inOrder
	}
	c, err := a.begin(cmd.Context())
	if err != nil || len(args) > 1 {
		return nil, inOrder
	}
	v, _ := c.ops.Status(c.target) // without a plan there is nothing to offer
	for _, n := range v.Rows() {
		if n.Type == plan.Action && (n.Status.Open() || n.Status == plan.Blocked || n.RollbackState == plan.RollbackPending) {
			ids = append(ids, cobra.CompletionWithDesc(n.ID, text.Line(n.Text, 60)))
		}
	}
	return ids, inOrder
}

func (a *app) completeVersions(cmd *cobra.Command, args []string, _ string) (versions []cobra.Completion, _ cobra.ShellCompDirective) {
	c, err := a.begin(cmd.Context())
	if err != nil || len(args) > 0 {
		return nil, inOrder
	}
	h, _ := c.ops.History(c.ctx, c.target, "", false) // without a history there is nothing to offer
	for _, p := range slices.Concat(h.Versions, h.Archived) {
		versions = append(versions, cobra.CompletionWithDesc(text.Escape(p.Version), text.Line(p.Title, 60)))
	}
	return versions, inOrder
}
