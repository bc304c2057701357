package plans

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/view"
)

// History is a root's archived plans and the earlier versions of its plans, newest first.
type History struct {
	Archived []HistoryEntry `json:"archived"`
	Versions []HistoryEntry `json:"versions"`
}

// HistoryEntry is one archived plan or earlier version.
type HistoryEntry struct {
	// Version names it for `history` and `restore`.
	Version  string        `json:"version"`
	Path     string        `json:"path"`
	Time     time.Time     `json:"time"`
	Title    string        `json:"title"`
	Status   plan.Status   `json:"status"`
	Valid    bool          `json:"valid"`
	Progress plan.Progress `json:"progress"`
	Current  bool          `json:"current"` // the file holds it now
	// InState is set for a plan that is archived in our state, since a link kept it out of the history folder.
	InState bool `json:"in_state,omitempty"`
	// Diff is from the version before it or, when one version was asked for, from the file as it is.
	Diff string `json:"diff,omitempty"`
}

func historyEntry(version, path string, at time.Time, p *plan.Plan) HistoryEntry {
	return HistoryEntry{
		Version: version, Path: path, Time: at,
		Title: p.Title, Status: p.Status, Valid: p.Valid(), Progress: p.Progress(),
	}
}

// ListHistory lists what the root's plans have been. With a version it shows only that one.
func ListHistory(ctx context.Context, deps *app.Deps, target app.Target, version string, diffs bool) (History, error) {
	h := History{Archived: []HistoryEntry{}, Versions: []HistoryEntry{}}
	_, err := deps.Project(target.Root).Read(ctx, func(tx *project.ReadTx) error {
		files, err := tx.SeeWithOthers()
		if err != nil {
			return err
		}
		if version != "" {
			one, err := compareVersion(tx, files, version)
			h.Versions = append(h.Versions, one)
			return err
		}
		only, err := namedPath(tx.Project, target)
		if err != nil {
			return err
		}
		if f := tx.Files.OpenOther(only); f != nil {
			tx.See(f)
			files = append(files, f)
		}
		h.Archived = listArchived(tx.Project)
		h.Versions = listVersions(tx, files, only, diffs)
		return nil
	})
	return h, err
}

// listArchived names each plan by its file, or by its whole path if both history folders have that name.
func listArchived(p *project.Project) []HistoryEntry {
	files := p.Files.History()
	uses := map[string]int{}
	for _, f := range files {
		uses[filepath.Base(f.Path)]++
	}
	list := []HistoryEntry{}
	for _, f := range slices.Backward(files) {
		entry := historyEntry(filepath.Base(f.Path), p.Files.Abs(f.Path), f.ModTime, f.Plan)
		entry.InState = p.Files.InStateHistory(f.Path)
		if uses[entry.Version] > 1 {
			entry.Version = entry.Path
		}
		list = append(list, entry)
	}
	return list
}

// namedPath returns the path in the root that a target names, where there need be no file. It is "" if it names none.
func namedPath(p *project.Project, target app.Target) (string, error) {
	if target.Plan == "" {
		return "", nil
	}
	return p.Files.Rel(target.Plan)
}

func contentAt(files []*planfiles.File, path string) []byte {
	if f := project.ByPath(files, path); f != nil {
		return f.Data
	}
	return nil
}

// compareVersion describes a version, with what restoring it would change.
func compareVersion(tx *project.ReadTx, files []*planfiles.File, version string) (HistoryEntry, error) {
	saved, err := tx.ReadVersion(version, "")
	path := saved.Path
	data := saved.Data
	one := historyEntry(version, tx.Files.Abs(path), tx.Now, format.ParseFile(path, data).Plan)
	one.Current = bytes.Equal(contentAt(files, path), data)
	one.Diff = view.Diff(path, version, contentAt(files, path), data)
	return one, err
}

func listVersions(tx *project.ReadTx, files []*planfiles.File, only string, diffs bool) []HistoryEntry {
	type successor struct {
		index int
		data  []byte
	}
	list := []HistoryEntry{}
	successors := map[string]successor{} // by path
	isOursAndOpen := func(f *planfiles.File) bool { return !f.NeedsAdoption() && f.IsOpen() }
	oursOnly := only == "" && slices.ContainsFunc(files, isOursAndOpen)
	for _, version := range tx.Project.Versions(only) {
		origin, data, err := version.Read()
		if err != nil {
			continue
		}
		path := origin.Path
		was := format.ParseFile(path, data).Plan
		record := tx.Ledger.Plans[path]
		if oursOnly && was.Format.NeedsAdoption && (record == nil || record.NeedsAdoption()) {
			continue
		}
		entry := historyEntry(view.ShortVersion(version.Sum), tx.Files.Abs(path), version.Seen, was)
		entry.Current = bytes.Equal(contentAt(files, path), data)
		if next, ok := successors[path]; ok && diffs {
			list[next.index].Diff = view.Diff(entry.Version, list[next.index].Version, data, next.data)
		}
		successors[path] = successor{len(list), data}
		list = append(list, entry)
	}
	return list
}
