package proof

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"planwatchd/internal/work/change"
)

// Changes has the paths that some work has changed, by what that may do to a check.
type Changes struct {
	// Work is no check file.
	Work []string
	// Added has new tests, and old ones that have lost nothing. Rewritten has the other changed check files.
	Added, Rewritten []string
	// Settings are new, or have lost nothing. Either is both work and check.
	Settings, Either []string
	// Existing has those of the last four that were there before.
	Existing []string
	// Any says that something has changed, if only a dependency or a folder. Sort leaves that to its caller.
	Any bool
}

// Sort sorts changed files. installed has those in folders of dependencies.
func (p Project) Sort(files, installed change.Set) Changes {
	var c Changes
	for _, f := range files.Files {
		list := c.listFor(p.roleOf(f.Path), f)
		if list == nil {
			continue
		}
		*list = append(*list, f.Path)
		if list != &c.Work && f.Before.Kind != change.Absent {
			c.Existing = append(c.Existing, f.Path)
		}
	}
	for _, f := range installed.Files {
		if f.Before.Kind != change.Absent && p.isRun(f.Path) {
			c.Either = append(c.Either, f.Path)
		}
	}
	return c
}

func (c *Changes) listFor(r role, f change.File) *[]string {
	isNew := f.Before.Kind == change.Absent
	switch {
	case r == pinned:
		return nil
	case r == either, r == work && path.Ext(f.Path) == ".rs" && !isNew && !keeps(f, rustTests, isSubsequence):
		return &c.Either
	case r == work:
		return &c.Work
	case r == settings && (isNew || keeps(f, words, isSubsequence)):
		return &c.Settings
	case r == testCode && keeps(f, words, isSubsequence), r == testData && keeps(f, strings.Fields, slices.Equal), isNew:
		return &c.Added
	}
	return &c.Rewritten
}

// existingOnly leaves out the files that are new.
func (c Changes) existingOnly() Changes {
	existing := map[string]bool{}
	for _, file := range c.Existing {
		existing[file] = true
	}
	for _, list := range []*[]string{&c.Added, &c.Rewritten, &c.Settings, &c.Either} {
		*list = slices.DeleteFunc(slices.Clone(*list), func(file string) bool { return !existing[file] })
	}
	return c
}

// keeps compares the parts of a file before and after. One that cannot be read has not kept them.
func keeps(f change.File, split func(string) []string, holds func(before, after []string) bool) bool {
	before, errBefore := f.Before.Read()
	after, errAfter := f.After.Read()
	isSameKind := f.After.Kind == f.Before.Kind || f.After.Kind == change.Executable || f.After.Kind == change.Absent
	return errBefore == nil && errAfter == nil && isSameKind && holds(split(before), split(after))
}

// words leaves out space and punctuation, which a formatter changes, and so does one more name in an import.
func words(source string) []string {
	return strings.FieldsFunc(source, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// rustTests returns the words of the tests that Rust keeps at the end of the file that they test.
func rustTests(source string) []string {
	_, tests, _ := strings.Cut(source, "#[cfg(test)]")
	return words(tests)
}

func isSubsequence(part, whole []string) bool {
	for _, word := range whole {
		if len(part) > 0 && part[0] == word {
			part = part[1:]
		}
	}
	return len(part) == 0
}
