package ops

import (
	"context"
	"slices"
	"time"

	"planwatchd/internal/fault"
	"planwatchd/internal/format"
	"planwatchd/internal/project"
	"planwatchd/internal/timeline"
	"planwatchd/internal/workspace"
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

// Timeline tells what has happened to the plan that the target names or, if version is not "",
// to the plan of something that History lists. If last is not 0, only so many of the newest entries are given.
func (o *Ops) Timeline(ctx context.Context, target Target, version string, last int) (result Timeline, err error) {
	switch {
	case last < 0:
		return result, fault.New(fault.Usage, "cannot show the last %d entries", last).
			WithHint("give a number above 0, or none for all of them")
	case version != "" && target.Plan != "":
		return result, fault.New(fault.Usage, "both a plan and a version are named").WithHint("name only one of them")
	}
	_, err = o.project(target.Root).Read(ctx, func(v *project.View) error {
		files, err := v.SeeWithOthers()
		switch {
		case err != nil:
		case version != "":
			result, err = timelineOfVersion(v, files, version)
		case target.Plan != "":
			result, err = timelineOfPath(v, files, target.Plan)
		default:
			result, err = currentTimeline(v, files)
		}
		return err
	})
	if extra := len(result.Entries) - last; last > 0 && extra > 0 {
		result.Entries = result.Entries[extra:]
		result.Dropped += extra
	}
	return result, err
}

func timelineOf(path, title string, log *timeline.Log) Timeline {
	return Timeline{Path: path, Title: title, Entries: log.Public(), Dropped: log.Dropped()}
}

func liveTimeline(v *project.View, f *workspace.File) Timeline {
	v.See(f)
	return timelineOf(v.Abs(f.Path), f.Plan.Title, v.Timeline(f))
}

func archivedTimeline(v *project.View, f *workspace.File) Timeline {
	result := timelineOf(v.Abs(f.Path), f.Plan.Title, v.ArchivedTimeline(f))
	result.Archived = true
	return result
}

// currentOrLatest finds the open plan. With none it finds the last archived
// one, unless a plan that is closed and still in place has changed since.
func currentOrLatest(v *project.View, files []*workspace.File) (f *workspace.File, archived bool, err error) {
	f, err = v.Find("")
	isAtWork := func(open *workspace.File) bool { return !open.IsForeign() || v.Ledger.Plans[open.Path].IsTakenUp() }
	if !slices.ContainsFunc(project.OpenOnly(files), isAtWork) {
		last := v.Archived("", time.Time{})
		if last != nil && (err != nil || !f.ModTime.After(last.ModTime)) {
			return last, true, nil
		}
	}
	return f, false, err
}

func currentTimeline(v *project.View, files []*workspace.File) (Timeline, error) {
	switch f, archived, err := currentOrLatest(v, files); {
	case err != nil:
		return Timeline{}, err
	case archived:
		return archivedTimeline(v, f), nil
	default:
		return liveTimeline(v, f), nil
	}
}

// timelineOfPath is that of the plan in a file, of an archived plan, or of the last plan that a path held.
func timelineOfPath(v *project.View, files []*workspace.File, named string) (Timeline, error) {
	path, relErr := v.Rel(named)
	if f := v.ArchivedAt(func(archive string) bool { return archive == path }); f != nil {
		return archivedTimeline(v, f), nil
	}
	f, err := v.Find(named)
	if err == nil {
		return liveTimeline(v, f), nil
	}
	if relErr == nil && v.Exists(path) {
		return Timeline{}, err
	}
	if record := v.Ledger.Plans[path]; record != nil {
		return timelineOf(v.Abs(path), record.Last.Title, v.RecordedTimeline(path)), nil
	}
	if f := v.FindArchived(named); f != nil {
		return archivedTimeline(v, f), nil
	}
	if versions := v.Versions(path); relErr == nil && len(versions) > 0 {
		return timelineOfVersion(v, files, versions[0].Sum)
	}
	return Timeline{}, err
}

// timelineOfVersion is that of the plan to which a saved version or an archive belongs.
func timelineOfVersion(v *project.View, files []*workspace.File, version string) (Timeline, error) {
	if f := v.FindArchived(version); f != nil {
		return archivedTimeline(v, f), nil
	}
	saved, err := v.ReadVersion(version, "")
	if err != nil {
		return Timeline{}, err
	}
	p := format.ParseFile(saved.Path, saved.Data).Plan
	if f := project.ByPath(files, saved.Path); f != nil && f.Plan.ID == p.ID {
		return liveTimeline(v, f), nil
	}
	if record := v.Ledger.Plans[saved.Path]; record != nil && record.Last.ID == p.ID {
		return timelineOf(v.Abs(saved.Path), p.Title, v.RecordedTimeline(saved.Path)), nil
	}
	if i := slices.IndexFunc(files, func(f *workspace.File) bool { return f.Plan.ID == p.ID }); i >= 0 {
		return liveTimeline(v, files[i]), nil
	}
	if f := v.Archived(p.ID, time.Time{}); f != nil && p.ID != "" {
		return archivedTimeline(v, f), nil
	}
	log := v.EndedTimeline(p.ID)
	if log == nil {
		log = &timeline.Log{}
	}
	return timelineOf(v.Abs(saved.Path), p.Title, log), nil
}
