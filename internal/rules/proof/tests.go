package proof

import (
	"path"
	"slices"
	"strings"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/work/change"
)

var (
	testName = lazyregexp.New(`^tests?([_-].*)?\.(py|sh|rb|[cm]?[jt]s|c|cc|cpp|lua)$|` +
		`[._-](test|spec)s?\.\w+$|[a-z\d]Tests?\.\w+$|\.(bats|snap)$`)
	testFolder = lazyregexp.New(`(^|/)(tests?|__tests__|testdata|__snapshots__)/`)
	notATest   = lazyregexp.New(`(?i)(^|/)(readme[^/]*|\.gitignore)$|\.(pyc|log|o|class)$`)
	prose      = lazyregexp.New(`\.(md|rst)$`)
)

// isTest reports whether a file is a test, or data for one.
func isTest(file string) bool {
	inFolder := testFolder.MatchString(file)
	named := testName.MatchString(path.Base(file)) && !prose.MatchString(file)
	return (inFolder || named) && !notATest.MatchString(file) && !isInstalled(file)
}

// changedTest says how a change weakens a test that was there before, if it does.
func changedTest(f change.File) string {
	const rustTests = "#[cfg(test)]"
	mayHoldTests := path.Ext(f.Path) == ".rs" && !isInstalled(f.Path)
	isNew := f.Before.Kind == change.Absent
	switch {
	case !isTest(f.Path) && !mayHoldTests || isNew && !sourceName.MatchString(f.Path):
		return ""
	case f.SameContent && f.After.Kind == change.Executable:
		return ""
	case isTest(f.Path) && f.After.Kind == change.Absent:
		return "it deleted or renamed the test " + shown(f.Path)
	case isTest(f.Path) && !isNew && f.Before.Kind != f.After.Kind && f.After.Kind != change.Executable:
		return "it changed the mode of the test " + shown(f.Path)
	}
	before, after, doubt := contents(f)
	if !isTest(f.Path) { // Rust keeps tests at the end of the file that they test
		_, before, _ = strings.Cut(before, rustTests)
		_, after, _ = strings.Cut(after, rustTests)
	}
	switch {
	case doubt != "":
		return doubt
	case bypassesTests(after) && !bypassesTests(before):
		return "it keeps other tests from running, in " + shown(f.Path)
	case before == "":
		return ""
	case !keepsLines(linesOf(before), linesOf(after)):
		return "it changed or removed lines of the test " + shown(f.Path)
	case addsSkip(linesOf(before), linesOf(after)):
		return "it added a skip to the test " + shown(f.Path)
	}
	return ""
}

var (
	focus = lazyregexp.New(`\b(it|test|describe)\.only\b|(?m)^\s*f(it|describe)\(`)
	usesM = lazyregexp.New(`\.Run\(\)|\(m[,)]`)
)

// bypassesTests reports whether code singles out some tests, or has a TestMain that runs none.
func bypassesTests(code string) bool {
	_, main, hasMain := strings.Cut(code, "\nfunc TestMain(")
	_, main, _ = strings.Cut(main, "{")
	return focus.MatchString(code) || hasMain && (!usesM.MatchString(main) || strings.Contains(main, "os.Exit(0)"))
}

// linesOf returns the lines that are not blank, without the space at their ends.
func linesOf(content string) (lines []string) {
	for line := range strings.Lines(content) {
		line = strings.TrimRight(line, " \t\r\n")
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

var (
	importLine = lazyregexp.New(`^\s*(import|from|use)\s|^(const|let|var)\s.*\brequire\(`)
	word       = lazyregexp.New(`\w+`)
)

// keepsLines reports whether every line is still there, in order. An import may have gained names, for new tests.
func keepsLines(before, after []string) bool {
	rest := after
	for _, line := range before {
		if importLine.MatchString(line) && slices.ContainsFunc(after, func(now string) bool { return widens(line, now) }) {
			continue
		}
		at := slices.IndexFunc(rest, func(now string) bool { return sameButForSpacing(line, now) })
		if at < 0 {
			return false
		}
		rest = rest[at+1:]
	}
	return true
}

// sameButForSpacing lets a formatter line up a table anew. Indentation counts.
func sameButForSpacing(a, b string) bool {
	isAligned := strings.HasSuffix(a, ",") && indentOf(a) == indentOf(b)
	return a == b || isAligned && slices.Equal(strings.Fields(a), strings.Fields(b))
}

func widens(oldImport, line string) bool {
	words := append(word.FindAllString(line, -1), "import") // Go's may have become a block
	isLost := func(w string) bool { return !slices.Contains(words, w) }
	return !slices.ContainsFunc(word.FindAllString(oldImport, -1), isLost)
}

var (
	// skip matches a line that keeps a test, or the rest of it, from running or from failing.
	skip = lazyregexp.New(`(?i:\b(skip(f|now|if|unless|test)?|xfail|expectedFailure)\s*(\(|$))|` +
		`^\s*(skip|pending)\b[^:=]*$|` +
		`\bpytestmark\b|__test__|SkipTest|@(Disabled|Ignore)|#\[(ignore|should_panic)|^//\s*(go:build|\+build)|` +
		`(^|[{;:)])\s*(return|exit( 0)?)\s*;?\s*}?$|\b[eE]xit\(0?\)|` +
		`^\s*(/\*[^/]*|"""|'''|if \(?(false|False|0)\)?\s*[{:]|set \+e)$`)
	declaration = lazyregexp.New(`^\s*((pub |async |export |public |private )*` +
		`(func|def|fn|function|class|void|mod)\b|` +
		`(it|test|describe|context|t\.Run)\b|@test\s|\w+\(\)\s*\{)`)
	decorator  = lazyregexp.New(`^\s*(@|#\[)`)
	pythonTest = lazyregexp.New(`^(def test|class Test)\w*`)
)

// addsSkip reports whether the old tests have gained a line that turns them off. A new test may skip itself.
func addsSkip(before, after []string) bool {
	old := map[string]int{}
	for _, line := range before {
		old[line]++
	}
	skips := 0
	for i, line := range after {
		isNew := func(owner string) bool { return declaration.MatchString(owner) && old[owner] == 0 }
		if skip.MatchString(line) && !slices.ContainsFunc(ownersOf(after, i), isNew) {
			skips++
		}
	}
	for _, line := range before {
		if skip.MatchString(line) {
			skips--
		}
	}
	return skips > 0 || redefinitions(after) > redefinitions(before)
}

// ownersOf returns a line, or what it decorates, and the lines that open the blocks around that.
func ownersOf(lines []string, at int) []string {
	for at+1 < len(lines) && decorator.MatchString(lines[at]) && !declaration.MatchString(lines[at]) {
		at++
	}
	owners := []string{lines[at]}
	for i := at - 1; i >= 0 && indentOf(owners[len(owners)-1]) > 0; i-- {
		if indentOf(lines[i]) < indentOf(owners[len(owners)-1]) {
			owners = append(owners, lines[i])
		}
	}
	return owners
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// redefinitions counts the Python tests that a later one of the same name replaces.
func redefinitions(lines []string) (count int) {
	seen := map[string]bool{}
	for _, line := range lines {
		if name := pythonTest.FindString(line); name != "" {
			if seen[name] {
				count++
			}
			seen[name] = true
		}
	}
	return count
}
