package planfiles

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/rules/ledger"
)

// File is a plan as it was read from the disk.
type File struct {
	*format.Document
	Path    string      // in the root, or absolute if it is archived in our state
	Mode    fs.FileMode // its permissions; 0 if they are not known
	ModTime time.Time
	target  string // absolute, with symlinks resolved
}

// Version returns the hash that names the file's content.
func (f *File) Version() string { return ledger.Sum(f.Data) }

// IsOpen reports whether anyone may still be expected to work on the plan, or to mend it.
func (f *File) IsOpen() bool { return !f.Plan.Valid() || f.Plan.Status.Open() }

// Target returns the absolute path of the file itself, which differs from its Path behind a symlink.
func (f *File) Target() string { return f.target }

func unreadable(err error) *format.Document {
	message := err.Error()
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		message = pathErr.Err.Error()
	}
	return format.Refuse(format.AndOr, plan.Unreadable, "cannot read the plan: "+message,
		"make it a readable, regular file inside the project")
}

// load reads a file, and returns nil if it is no plan. Unless it is named, only one of
// ours counts, and little is read of a file that cannot be one.
func (w Workspace) load(path, target string, named bool, known *File) (*File, error) {
	if _, fixed := format.ByName(path); !named && !fixed {
		if head, _, err := safefile.ReadHead(target, sniffBytes); err != nil || !format.MayBePlan(head) {
			return nil, err
		}
	}
	f, err := w.loadWhole(path, target, named, known)
	if f != nil && f.NeedsAdoption() && !named {
		return nil, nil
	}
	return f, err
}

// loadWhole is load for a plan of any format. It does not parse again what known already holds.
func (w Workspace) loadWhole(path, target string, named bool, known *File) (*File, error) {
	data, info, err := safefile.Read(target, plan.MaxBytes)
	tooLarge := errors.Is(err, safefile.ErrTooLarge)
	if tooLarge {
		data, info, err = safefile.ReadHead(target, 2*plan.MaxFrontmatter)
	}
	if err != nil {
		return nil, err
	}
	mode := cmp.Or(info.Mode().Perm(), 0o400) // root can read a file of mode 0, which must not pass for unknown
	if known != nil && known.target == target && bytes.Equal(known.Data, data) {
		known.Mode = mode
		return known, nil
	}
	kind, isPlan := format.Detect(path, data, named)
	if !isPlan {
		return nil, nil
	}
	f := &File{Path: path, Mode: mode, ModTime: info.ModTime(), target: target, Document: format.TooLarge(kind)}
	if !tooLarge {
		f.Document = w.LastParse.parse(kind, data, path)
	}
	return f, nil
}

// Open reads the plan at a path in the root, and recognises it by its content.
// If the file still holds the bytes of known, which may be nil, it returns known, with its mode up to date.
func (w Workspace) Open(path string, known *File) (*File, error) {
	target, err := w.Resolve(path)
	var f *File
	if err == nil {
		f, err = w.load(path, target, true, known)
		f = w.inPlace(f)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.New(fault.NoPlan, "there is no file %s", w.Abs(path)).
			WithHint("`planwatchd list` shows the plans, and %s the archived and deleted ones", hint.History)
	case errors.Is(err, safefile.ErrNotRegular):
		return nil, fault.New(fault.InvalidPlan, "%s is not a regular file", w.Abs(path)).WithHint("name a Markdown file")
	case err != nil:
		return nil, err
	case f == nil:
		return nil, fault.New(fault.NoPlan, "%s is not a plan", w.Abs(path)).
			WithHint("a plan is a `- [ ]` checklist, has an AND/OR tree, or has frontmatter with a real plan-id, " +
				"checkpoint and total-steps; start one with `planwatchd new TITLE`, or " + plan.ConvertAdvice)
	case f != known && len(f.Plan.StepList.DependsOn) > 0:
		others, _ := w.Beside(f) // without them, the dependencies are unknown
		w.Link([]*File{f}, others)
	}
	return f, nil
}

// HoldsPlan reports whether the file at a path in the root is a plan of ours.
func (w Workspace) HoldsPlan(path string) bool {
	if !IsMarkdown(path) {
		return false
	}
	target, err := w.Resolve(path)
	if err != nil {
		return false
	}
	f, _ := w.load(path, target, false, nil)
	return f != nil
}
