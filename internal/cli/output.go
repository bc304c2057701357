package cli

import (
	"strings"

	"planwatchd/internal/api"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/project/planfiles"
)

func (a *application) printDiff(diff string) {
	for line := range strings.Lines(text.EscapeLines(diff)) {
		ink := map[byte]term.Ink{'+': term.Green, '-': term.Red, '@': term.Cyan}[line[0]]
		a.out.Lines(a.out.Paint(ink, strings.TrimSuffix(line, "\n")))
	}
}

// show prints a result as JSON or, by calling printText, as text.
func show[R any](a *application, result R, printText func()) error {
	if a.json {
		return printJSON(a, result)
	}
	printText()
	return nil
}

func printJSON[R any](a *application, result R) error {
	data, err := api.Encode(result)
	if err == nil {
		_, err = a.out.Write(data)
	}
	return err
}

func (a *application) warn(warnings ...string) {
	for _, warning := range warnings {
		a.err.Lines(a.err.Paint(term.Yellow, "warning: ") + text.Escape(warning))
	}
}

// shortPath returns a path as a person would type it from here.
func (a *application) shortPath(path string) string {
	if dir, err := planfiles.Folder(a.dir); err == nil {
		path = strings.TrimPrefix(path, dir+"/")
	}
	return text.Escape(path)
}

func (a *application) printError(problem *fault.Error) {
	a.err.Lines(a.err.Paint(term.Red, "planwatchd: ") + text.EscapeLines(problem.Message))
	if len(problem.Hint) > 0 {
		a.err.Lines("  fix: " + text.EscapeLines(problem.Hint.String()))
	}
}
