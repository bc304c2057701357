package ops

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"planwatchd/internal/fault"
	"planwatchd/internal/format"
	"planwatchd/internal/plan"
	"planwatchd/internal/store"
	"planwatchd/internal/text"
	"planwatchd/internal/workspace"
)

// History is a root's archived plans and the earlier versions of its plans, newest first.
type History struct {
	Archived []Past `json:"archived"`
	Versions []Past `json:"versions"`
}

// Past is one archived plan or earlier version.
type Past struct {
	// Version names it for `history` and `restore`.
	Version  string        `json:"version"`
	Path     string        `json:"path"`
	Time     time.Time     `json:"time"`
	Title    string        `json:"title"`
	Status   plan.Status   `json:"status"`
	Valid    bool          `json:"valid"`
	Progress plan.Progress `json:"progress"`
	Current  bool          `json:"current"` // the file holds it now
	// Diff is from the version before it or, when one version was asked for, from the file as it is.
	Diff string `json:"diff,omitempty"`
}

func shortVersion(sum string) string { return sum[:min(len(sum), 8)] }

func past(version, path string, at time.Time, p *plan.Plan) Past {
	return Past{Version: version, Path: path, Time: at, Title: p.Title, Status: p.Status, Valid: p.Valid(), Progress: p.Progress()}
}

func parseVersion(path string, data []byte) *format.Document {
	kind, _ := format.Detect(path, data, true)
	return format.Parse(kind, data)
}

// History lists what the root's plans have been. With a version it shows only that one.
func (o *Ops) History(ctx context.Context, target Target, version string, diffs bool) (h History, err error) {
	h = History{Archived: []Past{}, Versions: []Past{}}
	_, err = o.transact(ctx, target.Root, reading, func(t *tx) error {
		files, err := scan(t.project, t.ledger)
		if err != nil {
			return err
		}
		t.survey(files)
		current := func(path string) []byte {
			if f := byPath(files, path); f != nil {
				return f.Data
			}
			return nil
		}
		if version != "" {
			path, data, err := t.version(version)
			one := past(version, t.project.Abs(path), t.now, parseVersion(path, data).Plan)
			one.Current, one.Diff = bytes.Equal(current(path), data), diff(path, version, current(path), data)
			h.Versions = append(h.Versions, one)
			return err
		}
		only := ""
		if target.Plan != "" {
			if only, err = t.project.Rel(target.Plan); err != nil {
				return err
			}
		}
		for _, f := range t.project.History() {
			h.Archived = append([]Past{past(filepath.Base(f.Path), t.project.Abs(f.Path), f.ModTime, f.Plan)}, h.Archived...)
		}
		h.Versions = t.versions(only, current, diffs)
		return nil
	})
	return h, err
}

func (t *tx) versions(only string, current func(path string) []byte, diffs bool) []Past {
	list := []Past{}
	type later struct {
		index int
		data  []byte
	}
	after := map[string]later{}
	for _, v := range t.state.Versions(only) {
		path, data, err := v.Read()
		if err != nil {
			continue
		}
		entry := past(shortVersion(v.Sum), t.project.Abs(path), v.Seen, parseVersion(path, data).Plan)
		entry.Current = bytes.Equal(current(path), data)
		if next, ok := after[path]; ok && diffs {
			list[next.index].Diff = diff(entry.Version, list[next.index].Version, data, next.data)
		}
		after[path], list = later{len(list), data}, append(list, entry)
	}
	return list
}

// version finds an earlier version by the start of its name, or an archived plan
// by its file name. path is where it belongs.
func (t *tx) version(name string) (path string, data []byte, err error) {
	for _, v := range t.state.Versions("") {
		if len(name) >= 4 && strings.HasPrefix(v.Sum, name) {
			return v.Read()
		}
	}
	for _, f := range t.project.History() {
		base := filepath.Base(f.Path)
		switch {
		case base != filepath.Base(name) && base != name+".md":
		case f.Plan.Format.Name == format.AndOr:
			return plan.AndOrFile, f.Data, nil
		default:
			return filepath.Join(t.planDir(), text.Slug(f.Plan.Title)+".md"), f.Data, nil
		}
	}
	return "", nil, fault.New(fault.NotFound, "there is no version %s", text.Quote(name, 80)).WithHint("`planwatchd history` lists them")
}

// Restored is the result of Restore.
type Restored struct {
	Path    string `json:"path"`
	Version string `json:"version"`
	// Replaced is the version that the file held, which can be restored in turn.
	Replaced string   `json:"replaced,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Restore brings a version back. Without one it takes the version that was
// lost when a plan vanished or went backwards. What the file holds now is saved
// first, and a different, unfinished plan is never overwritten.
func (o *Ops) Restore(ctx context.Context, target Target, version string) (r Restored, err error) {
	r.Warnings, err = o.transact(ctx, target.Root, explicit, func(t *tx) error {
		files, err := scan(t.project, t.ledger)
		if err != nil {
			return err
		}
		t.survey(files)
		if r.Version = version; version == "" {
			if r.Version, err = t.lostVersion(target); err != nil {
				return err
			}
		}
		path, data, err := t.version(r.Version)
		if err == nil && target.Plan != "" {
			path, err = t.project.Rel(target.Plan)
		}
		if err != nil {
			return err
		}
		doc := parseVersion(path, data)
		if doc.Plan.Status == plan.StatusCompleted && o.Config.Archive {
			t.warn("this plan is completed, so a running daemon archives it again after %s; reopen an action and its status to keep it", o.Config.Settle)
		}
		if r.Path = t.project.Abs(path); !t.project.Exists(path) {
			_, err = t.create(path, data)
			return err
		}
		f, err := t.project.Open(path, nil)
		if err == nil {
			r.Replaced = shortVersion(store.Sum(f.Data))
			err = t.overwrite(f, doc)
		}
		return err
	})
	return r, err
}

func (t *tx) overwrite(f *workspace.File, doc *format.Document) error {
	if run := t.liveRun(t.project.Root, f.Path); run != nil {
		return StillRunning(run.ID)
	}
	if f.Data == nil || f.Plan.Valid() && doc.Plan.Valid() && f.Plan.ID != doc.Plan.ID && !f.Plan.Status.Over() {
		return fault.New(fault.Conflict, "%s holds a different, unfinished plan: %s", f.Path, text.Quote(f.Plan.Title, 80)).
			WithHint("abandon that one first, or restore to another file with --plan FILE")
	}
	t.observe(f)
	t.keep(t.state.SaveVersion(f.Path, f.Data, t.now))
	if err := t.mustKeep(); err != nil {
		return err
	}
	if err := t.replace(f, doc); err != nil {
		return err
	}
	t.observeOwn(f)
	return nil
}

func (t *tx) lostVersion(target Target) (string, error) {
	only, _ := t.project.Rel(target.Plan)
	var lost []string
	for path, record := range t.ledger.Plans {
		switch {
		case target.Plan != "" && path != only:
		case !record.GoneAt.IsZero():
			lost = append(lost, shortVersion(cmp.Or(record.Last.Version, record.Version)))
		case record.Ahead != nil:
			lost = append(lost, shortVersion(record.Ahead.Version))
		}
	}
	if len(lost) != 1 {
		return "", fault.New(fault.Usage, "say which version to restore").WithHint("`planwatchd history` lists them")
	}
	return lost[0], nil
}
