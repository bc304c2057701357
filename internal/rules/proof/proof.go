// Package proof tells whether some work has changed the check that is to judge it: what the check
// runs, how its test runner is set up, or a test that was there before. It does no I/O.
//
// It reads commands and never runs them, so it knows the usual ways and not every way.
package proof

import (
	"cmp"

	"planwatchd/internal/base/text"
	"planwatchd/internal/work/change"
)

// Project is the files as they are after the work. Paths are from the root, or absolute.
type Project interface {
	// Content is "" for a file that is missing.
	Content(path string) string
	// Resolve follows links.
	Resolve(path string) string
	Glob(pattern string) []string
	// ChangedOutOfSight reports whether a file that no change.Set covers, such as an ignored one, has changed.
	ChangedOutOfSight(path string) bool
}

// Find says why the checks, which are shell commands, no longer prove anything. It returns "" if they still do.
func Find(checks []string, work change.Set, project Project) string {
	if len(work.Unseen) > 0 {
		return CannotTell(shown(work.Unseen[0]) + " cannot be read")
	}
	t := newTracer(work, project)
	for _, check := range checks {
		t.mayBuild = false
		t.followScript(check, place{dirs: []string{"."}})
	}
	why := t.why
	for _, f := range work.Files {
		if why == "" && t.runsCode {
			why = changedSettings(f)
		}
		if why == "" {
			why = changedTest(f)
		}
	}
	return why
}

// CannotTell is the phrase for work that could not be examined.
func CannotTell(cause string) string {
	return "we could not tell whether it changed its check: " + cause
}

func shown(path string) string { return text.Line(path, 200) }

// did words what the work did to a file.
func did(f change.File) string {
	switch {
	case f.Before.Kind == change.Absent:
		return "it created " + shown(f.Path)
	case f.After.Kind == change.Absent:
		return "it deleted " + shown(f.Path)
	}
	return "it changed " + shown(f.Path)
}

// contents reads both versions of a file. doubt is a phrase for Find if that fails.
func contents(f change.File) (before, after, doubt string) {
	before, errBefore := f.Before.Read()
	after, errAfter := f.After.Read()
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return "", "", CannotTell(shown(f.Path) + ": " + text.Line(err.Error(), 200))
	}
	return before, after, ""
}
