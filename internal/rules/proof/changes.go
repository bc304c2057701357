package proof

import (
	"path"
	"slices"
	"strings"

	"planwatchd/internal/base/lazyregexp"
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
	// Marked has those of the project's Conflicted files that have gained conflict markers.
	Marked []string
	// Any says that something has changed, if only a dependency or a folder. Sort leaves that to its caller.
	Any bool
}

// Sort sorts changed files. installed has those in folders of dependencies.
func (p Project) Sort(files, installed change.Set) Changes {
	var c Changes
	for _, f := range files.Files {
		if slices.Contains(p.Conflicted, f.Path) && countMarkers(f.After) > countMarkers(f.Before) {
			c.Marked = append(c.Marked, f.Path)
		}
		list := c.listFor(p.roleOfChange(f), f)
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

// marker leaves out the middle one, which may be the underline of a heading.
var marker = lazyregexp.New(`(?m)^(<{7}|>{7})( |\r?$)`)

func countMarkers(v change.Version) int {
	content, _ := v.Read() // what cannot be read is no text
	return len(marker.FindAllString(content, -1))
}

// roleOfChange is roleOf, less the changes to a manifest that a build needs and that cannot loosen a check.
func (p Project) roleOfChange(f change.File) role {
	r := p.roleOf(f.Path)
	folder := path.Dir(strings.TrimPrefix(f.Path, p.Root+"/"))
	switch {
	case r != either || p.isRun(f.Path):
	case f.Before.Kind == change.Absent && folder != "." && !strings.Contains(p.commands, path.Base(folder)):
		return work // a new package
	case f.Before.Kind != change.Absent && keeps(f, withoutDependencies, slices.Equal):
		return pinned
	}
	return r
}

// dependencies matches their lists in Cargo.toml and pom.xml, without which the work would not build.
var dependencies = lazyregexp.New(`(?m)^\[[^]\n]*dependencies[^]\n]*].*(\n([^[\n].*)?)*|` +
	`(?s:<dependencies>.*?</dependencies>)`)

func withoutDependencies(manifest string) []string {
	return strings.FieldsFunc(dependencies.ReplaceAllString(manifest, ""), func(r rune) bool { return r == '\n' })
}

func (c *Changes) listFor(r role, f change.File) *[]string {
	isNew := f.Before.Kind == change.Absent
	switch {
	case r == pinned:
		return nil
	case r == either, r == work && path.Ext(f.Path) == ".rs" && !isNew && !keeps(f, rustTests, isExtended):
		return &c.Either
	case r == work:
		return &c.Work
	case r == settings && (isNew || keeps(f, words, isSubsequence)):
		return &c.Settings
	case r == testCode && keeps(f, words, isExtended), r == testData && keeps(f, strings.Fields, slices.Equal), isNew:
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

var (
	comment    = lazyregexp.New(`(?m)^[ \t]*(//.*|#([^[\n].*)?$|(?s:/\*.*?\*/|""".*?"""|'''.*?'''))`)
	bareReturn = lazyregexp.New(`\breturn[ \t]*[;\r\n]`)
	word       = lazyregexp.New(`[\pL\pN]+|[-+*/%=!<>&|]`)
	// disabling has the words that, put into a test, keep it from failing.
	disabling = lazyregexp.New(`(?i)^(skip.*|x(it|test|describe|fail)|only|todo|pending|ignore|disabled|` +
		`try|rescue|recover|barereturn)$`)
)

// words returns the names, numbers and operators of some code, less its comments. It leaves out space, quotes,
// brackets and commas, which a formatter changes, and so does one more name in an import.
func words(source string) []string {
	source = strings.ReplaceAll(source, "//go:build", "go:build")
	source = bareReturn.ReplaceAllString(comment.ReplaceAllString(source, ""), "barereturn ")
	return word.FindAllString(source, -1)
}

// rustTests returns the words of the tests that Rust keeps at the end of the file that they test.
func rustTests(source string) []string {
	_, tests, _ := strings.Cut(source, "#[cfg(test)]")
	return words(tests)
}

// insertions returns the words that were put in ahead of the end of before, and whether after has all of before.
func insertions(before, after []string) (inserted []string, hasAll bool) {
	for _, word := range after {
		switch {
		case len(before) == 0:
		case before[0] == word:
			before = before[1:]
		default:
			inserted = append(inserted, word)
		}
	}
	return inserted, len(before) == 0
}

func isSubsequence(before, after []string) bool {
	_, hasAll := insertions(before, after)
	return hasAll
}

// isExtended reports whether tests have lost nothing, and none seems to have been turned off.
// That matters where a runner's output does not show that a test failed.
func isExtended(before, after []string) bool {
	inserted, hasAll := insertions(before, after)
	return hasAll && !slices.ContainsFunc(inserted, disabling.MatchString)
}
