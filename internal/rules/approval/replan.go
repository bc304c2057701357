package approval

import (
	"slices"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/shell/script"
)

// NewCommands names what would run or be restored in a subtree that has been added to the plan which a covers.
// Only a check that a has already is not new: any other command would run once more than was approved.
func (a Approval) NewCommands(subtree *plan.Node) (found []string) {
	for n := range subtree.Walk {
		for _, role := range commandRoles {
			command, runs := a.Command(n, role)
			isApproved := func(item Item) bool {
				return item.Role == Verify && item.Text == command && !item.Declined &&
					item.Shell == script.ShellFor(CommandOf(n, role)) && n.Retries <= item.Retries
			}
			isPlanCheck := a.Agent != nil && command == a.Agent.PlanCheck && n.Retries == 0
			if runs && (role != Verify || !isPlanCheck && !slices.ContainsFunc(a.Items, isApproved)) {
				found = append(found, string(role)+" "+text.Quote(command, 100))
			}
		}
		if n.Rollback.Form == plan.Nothing { // it would keep the work of an alternative that fails
			found = append(found, string(Rollback)+" none")
		}
		for _, path := range n.Restore {
			found = append(found, string(Restore)+" "+text.Quote(path, 100))
		}
	}
	return found
}

// Extended returns the approval for the plan that a covers, once a subtree without NewCommands has been added.
// It approves no note that a lacks.
func (a Approval) Extended(p *plan.Plan, prose []plan.Passage) Approval {
	extended := Accepting(p, a.accepts).WithAgent(*a.Agent, p, prose)
	extended.Items = extended.filter(func(item Item) bool { return item.Role != Note })
	extended.Items = append(extended.Items, a.filter(func(item Item) bool { return item.Role == Note })...)
	extended.Folder = a.Folder
	extended.Standing = a.Standing
	extended.NoRetries = a.NoRetries
	return extended
}
