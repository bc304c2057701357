package daemon

import (
	"path/filepath"
	"slices"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/app/roots"
	"planwatchd/internal/project/planfiles"
)

// maxOthersFolders bounds the watches that one root gets for the plans of other tools that we do not follow.
const maxOthersFolders = 8

// addOthers adds to a scan the plans of other tools that we follow, and returns the folders to watch for them.
// Of the rest it keeps only when each was saved, to publish the next save.
func (d *daemon) addOthers(deps *app.Deps, r *root, scan *planfiles.Scan) (dirs []string) {
	project := deps.Files(r.path)
	var places planfiles.Places
	if !slices.ContainsFunc(scan.Files, (*planfiles.File).IsOpen) {
		places = project.OthersPlaces()
	}
	for _, f := range roots.FollowedOthers(deps, r.path) {
		scan.Files = append(scan.Files, f)
		dirs = append(dirs, filepath.Dir(f.Target()))
	}
	for _, folder := range places.Folders[:min(len(places.Folders), maxOthersFolders)] {
		dirs = append(dirs, project.Abs(folder.Path))
	}
	if r.lastOtherSaved.After(time.Now()) { // the clock has stepped back
		r.lastOtherSaved = time.Time{}
	}
	since := r.lastOtherSaved
	if since.IsZero() {
		since = byCurrentClock(r.since).Add(-clockSlack)
	}
	for _, e := range places.Files {
		isFollowed := slices.ContainsFunc(scan.Files, func(f *planfiles.File) bool { return f.Path == e.Path })
		if !e.ModTime.After(since) || e.ModTime.After(time.Now()) || isFollowed {
			continue
		}
		if e.ModTime.After(r.lastOtherSaved) {
			r.lastOtherSaved = e.ModTime
		}
		if f := project.OpenOther(e.Path); f != nil {
			d.publish(roots.ChangedEvent(deps, r.path, f))
		}
	}
	return dirs
}

// clockSlack is how far the time that the kernel gives a saved file may lag behind ours.
const clockSlack = 20 * time.Millisecond
