package plans

import (
	"context"

	"planwatchd/internal/app"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/project"
	"planwatchd/internal/rules/timeline"
)

// Timeline is what has happened to one plan.
type Timeline struct {
	Path     string            `json:"path"`
	Title    string            `json:"title"`
	Archived bool              `json:"archived"`
	Entries  []timeline.Public `json:"entries"` // oldest first
	// Dropped is how many earlier entries are left out, by the cap or on request.
	Dropped int `json:"dropped"`
}

// TimelineOf tells what has happened to the plan that the target names or, if version is not "",
// to the plan of something that `history` lists. If last is not 0, only so many of the newest entries are given.
func TimelineOf(
	ctx context.Context, deps *app.Deps, target app.Target, version string, last int,
) (result Timeline, err error) {
	switch {
	case last < 0:
		return result, fault.New(fault.Usage, "cannot show the last %d entries", last).
			WithHint("give a number above 0, or none for all of them")
	case version != "" && target.Plan != "":
		return result, fault.New(fault.Usage, "both a plan and a version are named").WithHint("name only one of them")
	}
	_, err = deps.Project(target.Root).Read(ctx, func(tx *project.ReadTx) error {
		f, archived, err := locate(tx, target.Plan, version)
		if err == nil {
			log := tx.Timeline(f)
			result = Timeline{tx.Files.Abs(f.Path), f.Plan.Title, archived, log.Public(), log.Dropped()}
		}
		return err
	})
	if extra := len(result.Entries) - last; last > 0 && extra > 0 {
		result.Entries = result.Entries[extra:]
		result.Dropped += extra
	}
	return result, err
}
