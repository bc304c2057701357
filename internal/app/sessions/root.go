package sessions

import (
	"slices"

	"planwatchd/internal/app"
	"planwatchd/internal/rules/ledger"
)

// RootFor picks the root that a caller means by naming none. Its session's roots come before
// others. Among them it is the first with an open plan, or else the one in which
// the session owns an open plan, or else the first. It is "" if there are none at all.
func RootFor(deps *app.Deps, caller ledger.Caller, others func() []string) string {
	session := ledger.New("").SessionOf(caller)
	roots := deps.Store.Session(session.ID).Location().Roots
	if len(roots) == 0 {
		roots = others()
	}
	return rootAmong(deps, roots, session)
}

// RootOfOwnPlan returns the root in which the requester's session owns an open plan,
// if root has no open plan. Otherwise it is root.
func RootOfOwnPlan(deps *app.Deps, root string) string {
	return rootAmong(deps, []string{root}, deps.Project(root).StoredLedger().SessionOf(deps.Requester.Caller()))
}

func rootAmong(deps *app.Deps, roots []string, session ledger.Session) string {
	var owning []string
	for _, root := range deps.Store.Session(session.ID).Roots() {
		if !slices.Equal(roots, []string{root}) && len(deps.Project(root).OpenPlansOf(session)) > 0 {
			owning = append(owning, root)
		}
	}
	if len(roots)+len(owning) > 1 {
		for _, root := range roots {
			if p := deps.Project(root); p.HasOpenPlan() {
				return root
			}
		}
	}
	switch {
	case len(owning) == 1:
		return owning[0]
	case len(roots) > 0:
		return roots[0]
	}
	return ""
}
