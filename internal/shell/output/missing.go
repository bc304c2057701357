package output

import (
	"path"
	"strings"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/base/text"
)

// trailerLines is how much npm, make and the like may print between a program's failure to start and their own end.
const trailerLines = 10

// missingProgram is the last program that the output says could not be started.
type missingProgram struct {
	name string
	// notFound says that the file may not exist at all. dash also says that of a script whose interpreter does not.
	notFound bool
	// anyStatus says that the failure has no status of its own, or that make has reported it.
	anyStatus bool
	since     int // lines
}

const (
	// cannotStart is how a line ends after the program's name.
	cannotStart = `: (not found|[cC]ommand not found|No such file or directory|Permission denied|cannot execute.*)$`
	pythonTools = `pytest|mypy|ruff|black|flake8|pylint|pyright|isort|coverage|tox|nox|pip`
)

// startFailures capture a program's name, and then what was wrong with it. The first row that matches decides.
var startFailures = []struct {
	pattern   *lazyregexp.Regexp
	prefix    string // of the name
	anyStatus bool
}{
	{pattern: lazyregexp.New(`: (\S+): (bad interpreter): `)},
	{pattern: lazyregexp.New(`^[^:]+: (?:line )?\d+: (?:exec: |eval: )?([^:]+)` + cannotStart)},
	{pattern: lazyregexp.New(`^\S*sh: ([^:]+): (command not found)$`)}, // bash before 5.1
	{pattern: lazyregexp.New(`^(?:\S*/)?(?:env|g?make(?:\[\d+\])?|timeout|xargs): (?:failed to run command )?` +
		`[‘']?([^:’']+)[’']?` + cannotStart)},
	{pattern: lazyregexp.New(`^\S*python[\d.]*: No module named (` + pythonTools + `)()$`), anyStatus: true},
	{pattern: lazyregexp.New("^error: no such command: `([\\w-]+)`()$"), prefix: "cargo-", anyStatus: true},
}

var makeCouldNotStart = lazyregexp.New(`^g?make(?:\[\d+\])?: \*\*\* .* Error 12[67]$`)

func (m *missingProgram) add(line string) {
	m.since++
	if m.name != "" && m.since <= trailerLines && makeCouldNotStart.MatchString(line) {
		m.anyStatus = true
	}
	if !containsAny(line, "not found", "o such ", "Permission denied", "cannot execute", "No module named") {
		return
	}
	for _, row := range startFailures {
		if match := row.pattern.FindStringSubmatch(line); match != nil {
			notFound := match[2] == "not found" || containsAny(match[2], "ommand not found", "No such file")
			*m = missingProgram{name: row.prefix + match[1], notFound: notFound, anyStatus: row.anyStatus}
			return
		}
	}
}

// program returns the name if that program is why the command failed, and it is not a file that work is yet to make.
func (m *missingProgram) program(e Ending) string {
	const cannotExecute, commandNotFound = 126, 127
	isCause := e.Status == cannotExecute || e.Status == commandNotFound || m.anyStatus && e.Status > 0
	if !isCause || m.since > trailerLines {
		return ""
	}
	relative := strings.TrimPrefix(m.name, e.Dir+"/")
	isInProject := strings.Contains(m.name, "/") && !path.IsAbs(relative)
	if isInProject && m.notFound && !e.Exists(relative) {
		return ""
	}
	return text.Clip(m.name, whyLength)
}
