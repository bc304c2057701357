package project

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
)

// Versions lists the saved versions of the plan at path, or with "" of every plan, newest first.
func (p *Project) Versions(path string) []store.Version { return p.state.Versions(path) }

// Copy is a saved version of a plan, or an archived plan.
type Copy struct {
	Path string // where it belongs
	Data []byte
	Mode fs.FileMode // the permissions to give it; 0 if they are not known
	Plan plan.Key    // "" if that is not known
}

// IsOf reports whether the copy, which reads as content, is a version of a plan that has its key.
func (c Copy) IsOf(p, content *plan.Plan) bool { return c.Plan == p.Key || content.ID == p.ID }

// ReadVersion finds a saved version by the start of its name, or an archived plan by its path or
// file name. If several files have held that version, the one at preferred, which may be "", wins.
func (tx *ReadTx) ReadVersion(name, preferred string) (Copy, error) {
	const shortest = 4
	for _, version := range slices.Concat(tx.Project.Versions(preferred), tx.Project.Versions("")) {
		if len(name) >= shortest && strings.HasPrefix(version.Sum, name) {
			return tx.copyOf(version)
		}
	}
	f := tx.Project.FindArchived(name)
	if f == nil {
		return Copy{}, fault.New(fault.NotFound, "there is no version %s", text.Quote(name, 80)).
			WithHint("%s lists them", hint.History)
	}
	tx.IdentifyArchived(f)
	path := cmp.Or(tx.Project.formerPath(f), tx.Project.pathFor(f.Plan.Format, f.Plan.Title, ""))
	return Copy{Path: path, Data: f.Data, Mode: f.Mode, Plan: f.Plan.Key}, nil
}

// FindArchived returns the archived plan with this path or file name, or nil.
func (p *Project) FindArchived(name string) *planfiles.File {
	if f := p.Files.ArchivedAt(func(path string) bool { return p.Files.Abs(path) == name }); f != nil {
		return f
	}
	return p.Files.ArchivedAt(func(path string) bool {
		base := filepath.Base(path)
		return base == filepath.Base(name) || base == name+".md"
	})
}

// copyOf reads a version. If its plan has been made more private since, so is the copy.
func (tx *ReadTx) copyOf(version store.Version) (Copy, error) {
	origin, data, err := version.Read()
	if err != nil {
		return Copy{}, err
	}
	p := format.ParseFile(origin.Path, data).Plan
	if e := tx.endings().OfArchive(origin.Path, version.Sum, p); origin.Plan == "" && e != nil {
		origin.Plan = e.Key
	}
	mode := noMoreOpen(origin.Mode.Perm(), tx.Project.lastMode(origin.Path, p.ID))
	return Copy{Path: origin.Path, Data: data, Mode: mode, Plan: origin.Plan}, nil
}

// lastMode returns the permissions that the plan with this id was last seen to have at path, or 0.
func (p *Project) lastMode(path, id string) fs.FileMode {
	for _, v := range p.Versions(path) {
		mode := v.Origin().Mode.Perm()
		if mode == 0 {
			continue
		}
		if _, data, err := v.Read(); err == nil && format.ParseFile(path, data).Plan.ID == id {
			return mode
		}
	}
	return 0
}

// noMoreOpen takes from mode the rights that limit denies to the group and to others.
// If one of the two is not known, it returns the other.
func noMoreOpen(mode, limit fs.FileMode) fs.FileMode {
	if mode == 0 || limit == 0 {
		return cmp.Or(mode, limit)
	}
	return mode & (limit | 0o700)
}

// WasAt reports whether an archived plan is the last that path held.
func (p *Project) WasAt(archived *planfiles.File, path string) bool {
	if path == archived.Plan.Format.FixedPath {
		return cmp.Or(p.formerPath(archived), path) == path
	}
	versions := p.Versions(path)
	if len(versions) == 0 {
		return false
	}
	_, data, err := versions[0].Read()
	return err == nil && format.ParseFile(path, data).Plan.ID == archived.Plan.ID
}

// NewPlan returns a plan from the template, and the path for it. Unless its
// format has a fixed path, both that and its id are unused.
func (p *Project) NewPlan(name plan.FormatName, title string, now time.Time) (path string, doc *format.Document) {
	suffix := ""
	for n := 2; ; n++ {
		doc = format.New(name, title, suffix, now)
		path = p.pathFor(doc.Plan.Format, title, suffix)
		if doc.Plan.Format.FixedPath != "" || !p.Files.Exists(path) && p.Files.Archived(doc.Plan.ID, time.Time{}) == nil {
			return path, doc
		}
		suffix = "-" + strconv.Itoa(n)
	}
}

// pathFor returns where a plan goes that has no file yet.
func (p *Project) pathFor(kind plan.Format, title, suffix string) string {
	if kind.FixedPath != "" {
		return kind.FixedPath
	}
	return filepath.Join(p.planDir(), text.Slug(title)+suffix+".md")
}

// planDir returns the first plan folder that exists, or else the first.
func (p *Project) planDir() string {
	for _, dir := range p.Files.PlanDirs {
		if p.Files.Exists(dir) {
			return dir
		}
	}
	if len(p.Files.PlanDirs) == 0 {
		return "."
	}
	return p.Files.PlanDirs[0]
}
