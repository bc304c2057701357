package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"planwatchd/internal/app/plans"
	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

func toStrings[W ~string](list []W) []string {
	result := make([]string, len(list))
	for i, word := range list {
		result[i] = string(word)
	}
	return result
}

func completeFolders(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

const orderedNoFiles = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder

// completeMark offers the ids of the actions that can be marked, then the outcomes.
func (a *application) completeMark(
	cmd *cobra.Command, args []string, _ string,
) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) == 1 {
		return toStrings(engine.Outcomes()), orderedNoFiles
	}
	c, err := a.newCall(cmd.Context())
	if err != nil || len(args) > 1 {
		return nil, orderedNoFiles
	}
	v, _ := plans.Status(forThisShell(c.deps), c.target) // without a plan there is nothing to offer
	var ids []cobra.Completion
	for _, n := range v.Rows() {
		markable := n.Status.Open() || n.Status == plan.Blocked || n.RollbackState.IsUnfinished()
		if n.Type == plan.Action && markable {
			ids = append(ids, cobra.CompletionWithDesc(n.ID, text.Line(n.Text, 60)))
		}
	}
	return ids, orderedNoFiles
}

// completeVersions offers the earlier versions and the archived plans.
func (a *application) completeVersions(
	cmd *cobra.Command, args []string, _ string,
) ([]string, cobra.ShellCompDirective) {
	c, err := a.newCall(cmd.Context())
	if err != nil || len(args) > 0 {
		return nil, orderedNoFiles
	}
	h, _ := plans.ListHistory(c.ctx, c.deps, c.target, "", false) // without a history there is nothing to offer
	var versions []string
	for _, p := range slices.Concat(h.Versions, h.Archived) {
		versions = append(versions, cobra.CompletionWithDesc(text.Escape(p.Version), text.Line(p.Title, 60)))
	}
	return versions, orderedNoFiles
}
