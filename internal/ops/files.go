package ops

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strconv"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"planwatchd/internal/engine"
	"planwatchd/internal/fault"
	"planwatchd/internal/format"
	"planwatchd/internal/format/andor"
	"planwatchd/internal/format/crashproof"
	"planwatchd/internal/plan"
	"planwatchd/internal/text"
	"planwatchd/internal/workspace"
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

// Format normalizes the plans that the targets name, through both stages. It moves nothing.
func (o *Ops) Format(ctx context.Context, write bool, targets ...Target) (Formatted, error) {
	result := Formatted{Files: []FormattedFile{}}
	m := reading
	if write {
		m = explicit
	}
	for _, target := range targets {
		files, err := o.selected(target)
		if err != nil {
			result.Files = append(result.Files, FormattedFile{Path: target.Plan, Error: fault.From(err)})
			continue
		}
		for _, found := range files {
			file := FormattedFile{Path: o.Project(target.Root).Abs(found.Path)}
			warnings, err := o.transact(ctx, target.Root, m, func(t *tx) error { return t.format(found, &file) })
			if err != nil {
				file = FormattedFile{Path: file.Path, Error: fault.From(err)}
			}
			result.Files, result.Warnings = append(result.Files, file), append(result.Warnings, warnings...)
		}
	}
	return result, ctx.Err()
}

func (t *tx) format(found *workspace.File, result *FormattedFile) error {
	if !found.Plan.Valid() {
		return format.Invalid(result.Path, found.Plan)
	}
	f, err := t.load(Target{t.project.Root, found.Path})
	if err != nil {
		return err
	}
	doc, err := normalForm(f.Document)
	if result.Changed = doc != f.Document; err != nil || !result.Changed {
		return err
	}
	if result.Diff = diff(f.Path, f.Path, f.Data, doc.Data); t.mode == reading {
		return nil
	}
	if err = t.replace(f, doc); err == nil {
		t.observe(f)
	}
	return err
}

func diff(oldName, newName string, old, next []byte) string {
	before, _, _ := text.Decode(old)
	after, _, _ := text.Decode(next)
	return udiff.Unified(oldName, newName, before, after)
}

// Filed says where a plan is after an operation that makes or moves one.
type Filed struct {
	Path string `json:"path"`
	// Archived is where a plan went in the history, if one did.
	Archived string `json:"archived,omitempty"`
	// Ignore suggests lines for .gitignore, which we never edit.
	Ignore   []string `json:"suggest_gitignore,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// NewPlan writes a plan from the template. A finished AND/OR plan in its way is archived first.
func (o *Ops) NewPlan(ctx context.Context, root string, caller Caller, title string, kind plan.FormatName) (filed Filed, err error) {
	title = text.Line(title, 200)
	filed.Warnings, err = o.transact(ctx, root, explicit, func(t *tx) error {
		path, src := plan.AndOrFile, andor.New(title, t.now)
		if kind == format.CrashProof {
			path, src = t.freeCrashProof(title)
		}
		if doc := format.Parse(kind, []byte(src)); title == "" || !doc.Plan.Valid() {
			return fault.New(fault.Usage, "cannot use %s as a title", text.Quote(title, 60)).WithHint("give a few plain words, without a status in brackets")
		}
		if t.project.Exists(path) {
			archived, err := t.archiveFinished(Target{root, path})
			if err != nil {
				return err
			}
			filed.Archived = t.project.Abs(archived)
		}
		t.forget(path)
		f, err := t.create(path, []byte(src))
		if err != nil {
			return err
		}
		if session := caller.session(t.ledger); session.ID != "" {
			own(t.ledger.Plans[f.Path], session)
		}
		filed.Path = t.project.Abs(path)
		return nil
	})
	if err == nil && kind == format.AndOr {
		filed.Ignore = o.UnignoredFiles(ctx, root)
	}
	return filed, err
}

// create makes a plan file where there is none, and notes it.
func (t *tx) create(path string, data []byte) (*workspace.File, error) {
	err := t.project.Create(path, data)
	if errors.Is(err, fs.ErrExist) {
		return nil, fault.New(fault.Conflict, "%s is already taken", t.project.Abs(path)).WithHint("move that file away first")
	} else if err != nil {
		return nil, err
	}
	f, err := t.project.Open(path, nil)
	if err == nil {
		t.observeOwn(f)
	}
	return f, err
}

// planDir is where new crash-proof plans go.
func (t *tx) planDir() string {
	for _, dir := range t.Config.PlanDirs {
		if t.project.Exists(dir) {
			return dir
		}
	}
	if len(t.Config.PlanDirs) == 0 {
		return "."
	}
	return t.Config.PlanDirs[0]
}

// freeCrashProof returns a new plan whose file name and id are both unused.
func (t *tx) freeCrashProof(title string) (path, src string) {
	for n, suffix := 2, ""; ; n, suffix = n+1, "-"+strconv.Itoa(n) {
		id := crashproof.NewID(title, t.now) + suffix
		if path = filepath.Join(t.planDir(), text.Slug(title)+suffix+".md"); !t.project.Exists(path) && t.project.Archived(id, time.Time{}) == nil {
			return path, crashproof.New(id, title, t.now)
		}
	}
}

// UnignoredFiles returns the lines that a project's .gitignore would do well to have.
func (o *Ops) UnignoredFiles(ctx context.Context, root string) (lines []string) {
	project := o.Project(root)
	for _, path := range []string{plan.AndOrFile, workspace.HistoryDir + "/"} {
		if project.InGit() && !project.Ignores(ctx, path) {
			lines = append(lines, path)
		}
	}
	return lines
}

// Archive moves a completed, failed or abandoned plan to the history.
func (o *Ops) Archive(ctx context.Context, target Target) (filed Filed, err error) {
	filed.Warnings, err = o.transact(ctx, target.Root, explicit, func(t *tx) error {
		f, err := t.open(target)
		if err != nil {
			return err
		}
		archived, err := t.archiveFinished(Target{target.Root, f.Path})
		if err == nil && archived == "" {
			t.warn("git tracks the plan, so it stays in place; it has been copied to the history before")
		} else if err == nil {
			filed.Archived = t.project.Abs(archived)
		}
		filed.Path = t.project.Abs(f.Path)
		return err
	})
	return filed, err
}

func (t *tx) archiveFinished(target Target) (string, error) {
	f, err := t.load(target)
	if err != nil {
		return "", err
	}
	next := engine.Settled(f.Plan)
	if !next.Status.Over() {
		return "", fault.New(fault.Conflict, "the plan %s in %s is not finished", text.Quote(next.Title, 80), f.Path).
			WithHint("`planwatchd next` shows what is left, and `planwatchd abandon` gives it up")
	}
	if next.Status != f.Plan.Status {
		if _, err := t.write(f, next, t.stages()); err != nil {
			return "", err
		}
	}
	return t.archive(f)
}
