package ops

import (
	"slices"
	"time"

	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
)

// locate finds a plan that may be over, and gives it its keys. The caller names its file, something
// that History lists, or neither. The result is the plan's file, an archive, or a saved version.
func locate(v *project.ReadTx, named, version string) (f *planfiles.File, archived bool, err error) {
	files, err := v.SeeWithOthers()
	switch {
	case err != nil:
	case version != "":
		f, archived, err = locateVersion(v, version)
	case named != "":
		f, archived, err = locatePath(v, named)
	default:
		f, archived, err = locateCurrent(v, files)
	}
	switch {
	case err != nil:
	case archived:
		v.IdentifyArchived(f)
	case f.Target() != "":
		v.See(f)
	}
	return f, archived, err
}

// locateCurrent finds the open plan. With none it finds the last archived
// one, unless a plan that is closed and still in place has changed since.
func locateCurrent(v *project.ReadTx, files []*planfiles.File) (f *planfiles.File, archived bool, err error) {
	f, err = v.Find("")
	isAtWork := func(open *planfiles.File) bool { return !open.IsForeign() || v.Ledger.Plans[open.Path].IsAdopted() }
	if !slices.ContainsFunc(project.OpenOnly(files), isAtWork) {
		last := v.Archived("", time.Time{})
		if last != nil && (err != nil || !f.ModTime.After(last.ModTime)) {
			return last, true, nil
		}
	}
	return f, false, err
}

// locatePath finds the plan in a file, an archived plan, or the last plan that a path held.
func locatePath(v *project.ReadTx, named string) (f *planfiles.File, archived bool, err error) {
	path, relErr := v.Rel(named) // Find reports a path that leads out
	if f := v.ArchivedAt(func(archive string) bool { return archive == path }); f != nil {
		return f, true, nil
	}
	f, err = v.Find(named)
	if err == nil || relErr == nil && v.Exists(path) {
		return f, false, err
	}
	if f := v.FindArchived(named); f != nil && v.Ledger.Plans[path] == nil {
		return f, true, nil
	}
	if versions := v.Versions(path); relErr == nil && len(versions) > 0 {
		return locateSaved(v, versions[0].Sum, path)
	}
	return nil, false, err
}

func locateVersion(v *project.ReadTx, version string) (f *planfiles.File, archived bool, err error) {
	if f := v.FindArchived(version); f != nil {
		return f, true, nil
	}
	return locateSaved(v, version, "")
}

// locateSaved finds the plan to which a saved version belongs, wherever that is by now.
func locateSaved(v *project.ReadTx, version, preferredPath string) (f *planfiles.File, archived bool, err error) {
	saved, err := v.ReadVersion(version, preferredPath)
	if err != nil {
		return nil, false, err
	}
	f = v.IdentifyCopy(saved)
	if path := v.Ledger.PathOf(f.Plan.Key); path != "" {
		if live, err := v.Open(path, nil); err == nil {
			return live, false, nil
		}
	} else if archive := v.LastArchive(f.Plan.Key); archive != nil {
		return archive, true, nil
	}
	return f, false, nil
}
