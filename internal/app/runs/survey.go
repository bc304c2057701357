package runs

import (
	"cmp"
	"context"
	"slices"

	"planwatchd/internal/app"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/view"
	workcopy "planwatchd/internal/work/copy"
)

// SurveyCopy says what an agent's copy of a root would hold, and makes nothing.
// It fails where no copy can be made, as without git.
func SurveyCopy(ctx context.Context, deps *app.Deps, root string) (view.Copy, error) {
	p := deps.Project(root)
	options := p.Site(planfiles.WorkDir(root)).Options("")
	leftBehind, err := workcopy.Survey(ctx, options)
	slices.SortStableFunc(leftBehind, func(a, b workcopy.LeftBehind) int { return cmp.Compare(b.Bytes, a.Bytes) })
	survey := view.Copy{Of: workcopy.Layout(ctx, options).Top, Limit: options.Limit}
	for _, left := range leftBehind {
		if left.Why == workcopy.Unreadable {
			survey.Unreadable = append(survey.Unreadable, left.Path)
		} else {
			survey.OverLimit = append(survey.OverLimit, view.SizedPath{Path: left.Path, Bytes: left.Bytes})
		}
	}
	return survey, err
}
