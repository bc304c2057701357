package plans

import (
	"context"

	"planwatchd/internal/app"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/view"
)

// Formatted is what Format did, or would do, to some plans.
type Formatted struct {
	Files    []FormattedFile `json:"files"`
	Warnings []string        `json:"warnings,omitempty"`
}

// FormattedFile is one of them. An invalid plan is left untouched.
type FormattedFile struct {
	Path    string       `json:"path"`
	Changed bool         `json:"changed"`
	Diff    string       `json:"diff,omitempty"`
	Error   *fault.Error `json:"error,omitempty"`
}

// Format normalizes the plans that the targets name, through both stages. It moves none of them.
func Format(ctx context.Context, deps *app.Deps, write bool, targets ...app.Target) (Formatted, error) {
	result := Formatted{Files: []FormattedFile{}}
	for _, target := range targets {
		files, err := selected(deps, target)
		if err != nil {
			result.Files = append(result.Files, FormattedFile{Path: target.Plan, Error: fault.From(err)})
			continue
		}
		p := deps.Project(target.Root)
		for _, f := range files {
			diff, warnings, err := formatFile(ctx, p, f, write)
			file := FormattedFile{Path: p.Files.Abs(f.Path), Changed: diff != "", Diff: diff}
			if err != nil {
				file = FormattedFile{Path: file.Path, Error: fault.From(err).For(p.AddressOf(f))}
			}
			result.Files = append(result.Files, file)
			result.Warnings = append(result.Warnings, warnings...)
		}
	}
	return result, ctx.Err()
}

// formatFile returns what normalizing changes in a plan, which is "" for one that is right.
func formatFile(
	ctx context.Context, p *project.Project, found *planfiles.File, write bool,
) (diff string, warnings []string, err error) {
	if found.Plan.Format.MarkersOnly {
		return "", nil, view.NotApplicableError("fmt", found.Path, found.Plan.Format)
	}
	if !found.Plan.Valid() {
		return "", nil, format.Invalid(p.Files.Abs(found.Path), found.Plan)
	}
	var f *planfiles.File
	var normal *format.Document
	compare := func(tx *project.ReadTx) (err error) {
		f, _, err = tx.Load(found.Path)
		if err == nil {
			normal, err = project.NormalForm(f.Document)
		}
		if err == nil {
			diff = view.Diff(f.Path, f.Path, f.Data, normal.Data)
		}
		return err
	}
	if !write {
		warnings, err = p.Read(ctx, compare)
		return diff, warnings, err
	}
	warnings, err = p.Update(ctx, project.Requested, func(tx *project.Tx) error {
		if err := compare(tx.Read); err != nil {
			return err
		}
		return tx.Replace(f, normal)
	})
	return diff, warnings, err
}
