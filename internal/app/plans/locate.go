package plans

import (
	"slices"
	"time"

	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
)

// locate finds a plan that may be over, and gives it its keys. The caller names its file, something
// that `history` lists, or neither. The result is the plan's file, an archive, or a saved version.
func locate(tx *project.ReadTx, named, version string) (f *planfiles.File, archived bool, err error) {
	files, err := tx.SeeWithOthers()
	switch {
	case err != nil:
	case version != "":
		f, archived, err = locateVersion(tx, version)
	case named != "":
		f, archived, err = locatePath(tx, named)
	default:
		f, archived, err = locateCurrent(tx, files)
	}
	switch {
	case err != nil:
	case archived:
		tx.IdentifyArchived(f)
	case f.Target() != "":
		tx.See(f)
	}
	return f, archived, err
}

// locateCurrent finds the open plan. With none it finds the last archived
// one, unless a plan that is closed and still in place has changed since.
func locateCurrent(tx *project.ReadTx, files []*planfiles.File) (f *planfiles.File, archived bool, err error) {
	f, err = tx.Project.Find("")
	isAtWork := func(open *planfiles.File) bool {
		return !open.NeedsAdoption() || tx.Ledger.Plans[open.Path].IsAdopted()
	}
	if !slices.ContainsFunc(project.OpenOnly(files), isAtWork) {
		last := tx.Files.Archived("", time.Time{})
		if last != nil && (err != nil || !f.ModTime.After(last.ModTime)) {
			return last, true, nil
		}
	}
	return f, false, err
}

// locatePath finds the plan in a file, an archived plan, or the last plan that a path held.
func locatePath(tx *project.ReadTx, named string) (f *planfiles.File, archived bool, err error) {
	path, relErr := tx.Files.Rel(named) // Find reports a path that leads out
	if f := tx.Files.ArchivedAt(func(archive string) bool { return archive == path }); f != nil {
		return f, true, nil
	}
	f, err = tx.Project.Find(named)
	if err == nil || relErr == nil && tx.Files.Exists(path) {
		return f, false, err
	}
	if f := tx.Project.FindArchived(named); f != nil && tx.Ledger.Plans[path] == nil {
		return f, true, nil
	}
	if versions := tx.Project.Versions(path); relErr == nil && len(versions) > 0 {
		return locateSaved(tx, versions[0].Sum, path)
	}
	return nil, false, err
}

func locateVersion(tx *project.ReadTx, version string) (f *planfiles.File, archived bool, err error) {
	if f := tx.Project.FindArchived(version); f != nil {
		return f, true, nil
	}
	return locateSaved(tx, version, "")
}

// locateSaved finds the plan to which a saved version belongs, wherever that is by now.
func locateSaved(tx *project.ReadTx, version, preferredPath string) (f *planfiles.File, archived bool, err error) {
	saved, err := tx.ReadVersion(version, preferredPath)
	if err != nil {
		return nil, false, err
	}
	f = tx.IdentifyCopy(saved)
	if path := tx.Ledger.PathOf(f.Plan.Key); path != "" {
		if live, err := tx.Files.Open(path, nil); err == nil {
			return live, false, nil
		}
	} else if archive := tx.LastArchive(f.Plan.Key); archive != nil {
		return archive, true, nil
	}
	return f, false, nil
}
