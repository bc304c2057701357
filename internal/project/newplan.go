package project

import (
	"path/filepath"
	"strconv"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project/planfiles"
)

// SparePath returns an unused path in a plan folder, for a plan whose usual one is taken.
func (p *Project) SparePath(kind plan.Format, title string) string {
	stem := filepath.Join(p.planDir(), text.Slug(title))
	ending := kind.Suffix
	if ending == "" {
		ending = ".md"
	}
	path := stem + ending
	for n := 2; p.Files.Exists(path); n++ {
		path = stem + "-" + strconv.Itoa(n) + ending
	}
	return path
}

// PathForNew returns the path in the root that a caller has named for a new plan.
// It refuses a name under which that plan would not be recognised.
func (p *Project) PathForNew(named string, doc *format.Document) (string, error) {
	path, err := p.Files.Rel(named)
	if err != nil {
		return "", err
	}
	kind := doc.Plan.Format
	marksAnotherRoot := filepath.Base(path) == plan.AndOrFile && path != plan.AndOrFile
	inHistory := planfiles.Within(planfiles.HistoryDir, path)
	if format.Recognised(path, doc) && planfiles.IsMarkdown(path) && !marksAnotherRoot && !inHistory {
		return path, nil
	}
	return "", fault.New(fault.Usage, "a new %s plan would not be found as %s", kind.Title, text.Escape(path)).
		WithHint("use --plan %s, or another --format", p.FullAddress(p.SparePath(kind, doc.Plan.Title)))
}

// formerPath returns where an archived plan was, if its name there gave its format. Otherwise it is "".
func (p *Project) formerPath(archived *planfiles.File) string {
	for _, v := range p.Versions("") {
		origin, data, err := v.Read()
		path := origin.Path
		if _, named := format.ByName(path); err == nil && named && format.ParseFile(path, data).Plan.ID == archived.Plan.ID {
			return path
		}
	}
	return ""
}
