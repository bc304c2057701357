package project

import (
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"planwatchd/internal/fault"
	"planwatchd/internal/format"
	"planwatchd/internal/plan"
	"planwatchd/internal/store"
	"planwatchd/internal/text"
	"planwatchd/internal/workspace"
)

// Versions lists the saved versions of the plan at path, or with "" of every plan, newest first.
func (p *Project) Versions(path string) []store.Version { return p.state.Versions(path) }

// ReadVersion finds a saved version by the start of its name, or an archived plan
// by its file name. path is where it belongs.
func (p *Project) ReadVersion(name string) (path string, data []byte, err error) {
	const shortest = 4
	for _, v := range p.Versions("") {
		if len(name) >= shortest && strings.HasPrefix(v.Sum, name) {
			return v.Read()
		}
	}
	for _, f := range p.History() {
		if base := filepath.Base(f.Path); base == filepath.Base(name) || base == name+".md" {
			return p.pathFor(f.Plan.Format, f.Plan.Title, ""), f.Data, nil
		}
	}
	return "", nil, fault.New(fault.NotFound, "there is no version %s", text.Quote(name, 80)).
		WithHint("`planwatchd history` lists them")
}

// WasAt reports whether an archived plan is the last that path held.
func (p *Project) WasAt(archived *workspace.File, path string) bool {
	if path == archived.Plan.Format.FixedPath {
		return true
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
		if doc.Plan.Format.FixedPath != "" || !p.Exists(path) && p.Archived(doc.Plan.ID, time.Time{}) == nil {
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
	for _, dir := range p.PlanDirs {
		if p.Exists(dir) {
			return dir
		}
	}
	if len(p.PlanDirs) == 0 {
		return "."
	}
	return p.PlanDirs[0]
}
