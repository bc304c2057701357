package proof

import (
	"path"
	"slices"
	"strings"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/shell/script"
)

// role is what a file is to a check.
type role uint8

const (
	work     role = iota
	pinned        // says which dependencies there are
	testCode      // that a test runner finds
	testData      // expected output, fixtures and check scripts
	settings      // of a test runner, linter or type checker
	either        // may be both work and check
)

func named(names string) *lazyregexp.Regexp {
	return lazyregexp.From(func() string { return `(^|/)(` + strings.Join(strings.Fields(names), "|") + `)$` })
}

const code = `\.(go|py|rb|rs|php|java|kt|scala|swift|cs|exs?|dart|lua|c|cc|cpp|[cm]?[jt]sx?)`

// roles sorts files by name and place. The first row that matches decides, and any other file is work.
var roles = []struct {
	role role
	path *lazyregexp.Regexp
}{
	{work, named(`(?i:readme[^/]*) \.gitignore \.gitkeep`)},
	{pinned, named(`go\.(mod|sum|work) [^/]*[.-]lock(\.json|\.yaml|b)? requirements[^/]*\.txt Gemfile Pipfile`)},
	{settings, named(`conftest\.py sitecustomize\.py \.?(pytest|mypy|tox|ruff|golangci|nextest|clippy|rubocop)\.\w+
		(ts|js|pyright)config(\.[\w-]+)*\.json phpunit\.xml(\.dist)? phpstan\.neon biome\.jsonc? \.flake8 \.rspec
		\.?(coverage|mocha|nyc|c8|eslint|prettier|stylelint|pylint|shellcheck)(rc|ignore)(\.\w+)?
		(jest|vitest|playwright|cypress|ava|karma|eslint|prettier|stylelint)\.(config|conf|setup|workspace)(\.\w+)+`)},
	{testData, named(`(testdata|fixtures|__fixtures__|__snapshots__|golden|expected)/.*
		[^/]*\.(snap|golden|expected|bats) ([^/]*[._-])?(expected|golden)([._-][^/]*)?\.(txt|out|json|csv|xml|html|ya?ml)
		([^/]*[._-])?(tests?|checks?|verify|lint|ci)([\d._-][^/]*)?\.(ba|z)?sh \.ci/.*`)},
	{testCode, named(`((tests?|__tests__|__mocks__|e2e)/.*|tests?([\d_-][^/]*)?|[^/]*[._-]tests?|` +
		`[^/]*[a-z\d]Tests?)` + code + ` (spec/.*|[^/]*[._-]specs?)\.(rb|lua|php|[cm]?[jt]sx?)`)},
	{testData, named(`(tests?|__tests__)/.*`)},
	{either, named(`(GNUm|M|m)akefile [^/]*\.mk \.?[jJ]ustfile [tT]askfile(\.dist)?\.ya?ml Rakefile noxfile\.py
		CMakeLists\.txt package\.json \.npmrc deno\.jsonc? bunfig\.toml vite\.config\.\w+ pyproject\.toml setup\.(cfg|py)
		Cargo\.toml pom\.xml build\.gradle(\.kts)? [^/]*\.csproj mix\.exs composer\.json
		(bin|scripts?)/(tests?|checks?|verify|lint|ci|cibuild)`)},
}

// Project is what sorting needs to know besides a file's path.
type Project struct {
	// Root is the folder where checks start, from the top of the work tree, or "".
	Root string
	// Conflicted has the files in which an earlier attempt clashed with other edits. Elsewhere, a marker may be meant.
	Conflicted []string
	// runs has the files that the checks run as programs.
	runs []string
	// commands has the text of all the checks.
	commands string
}

// NewProject prepares to sort files for some checks. follow returns the file that a path in a command leads to, if
// that is by a link, or else "".
func NewProject(root string, checks Checks, follow func(path string) string) Project {
	p := Project{Root: root, commands: strings.Join(checks.Commands(), "\n")}
	for _, command := range checks.Commands() {
		p.runs = append(p.runs, Programs(command)...)
	}
	for _, file := range p.runs {
		if target := follow(file); target != "" {
			p.runs = append(p.runs, target)
		}
	}
	return p
}

// Programs returns the files that a command may run, as it spells them.
func Programs(command string) (files []string) {
	for _, words := range script.Calls(command) {
		files = append(files, programsOf(words)...)
	}
	return files
}

var interpreter = named(`(ba|da|z|k|a)?sh source (python|pypy|ruby|perl|php|lua)[\d.]* node(js)? tsx ts-node Rscript`)

// programsOf returns the files that a simple command may run: its program, and an interpreter's script.
func programsOf(words []string) (files []string) {
	if strings.Contains(words[0], "/") {
		files = append(files, words[0])
	}
	at := slices.IndexFunc(words, interpreter.MatchString)
	if at < 0 && words[0] != "." {
		return files
	}
	for _, word := range words[max(at, 0)+1:] {
		switch {
		case slices.Contains([]string{"-c", "-m", "-l", "-n", "--check", "--test"}, word): // no script follows
			return files
		case !strings.HasPrefix(word, "-"):
			return append(files, word)
		}
	}
	return files
}

// isRun reports whether a check runs a file. It goes by the path's end, since a check may change its folder.
func (p Project) isRun(file string) bool {
	return slices.ContainsFunc(p.runs, func(word string) bool {
		word = strings.TrimLeft(path.Clean("/"+strings.TrimPrefix(word, "$")), "/")
		return word != "" && (strings.HasSuffix("/"+file, "/"+word) || strings.HasSuffix(word, "/"+file))
	})
}

// roleOf sorts a file, whose path is from the top of the work tree.
func (p Project) roleOf(file string) role {
	found := work
	inRoot := strings.TrimPrefix(file, p.Root+"/")
	for _, row := range roles {
		if row.path.MatchString(inRoot) {
			found = row.role
			break
		}
	}
	switch {
	case found == work && p.isRun(file):
		return either
	case found == testCode && p.isRun(file): // no runner reports on it
		return testData
	}
	return found
}

// MayBeCheckFile reports whether a change to a file could change what a check does.
func (p Project) MayBeCheckFile(file string) bool {
	return p.roleOf(file) >= testCode || path.Ext(file) == ".rs"
}
