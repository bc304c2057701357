package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
)

// Purpose says what a command's exit status is taken for.
type Purpose uint8

// The purposes.
const (
	Work  Purpose = iota // Run: and Rollback:, where finding nothing is no failure
	Check                // Verify:
)

// Program is what a shell is started with.
type Program struct {
	Shell Shell
	Text  string
}

// Prepare returns the program that runs a command, stops at its first line that fails, and fails
// if a stage before a mere filter does. It only inserts text, and never a line break, so all of
// the author's bytes stay, in order and on their lines. A command that cannot be parsed, or that
// looks after exit statuses itself, is returned as written.
//
// It does without `set -e`, which lets `a && b` through and stops at `a; b`, and without
// pipefail, which dash lacks and which takes a broken pipe for a failure.
func Prepare(c plan.Command, purpose Purpose) Program {
	written := Program{ShellFor(c), c.Text}
	// The parser and the shells differ on CRLF, and a final backslash would escape what is inserted.
	if !strings.ContainsAny(c.Text, "\n|") || strings.Contains(c.Text, "\r\n") || strings.HasSuffix(c.Text, `\`) {
		return written
	}
	file := parse(c.Text, written.Shell)
	if file == nil || contains(file, handlesStatus) {
		return written
	}
	e := editor{text: c.Text, out: text.NewSplicer(c.Text), purpose: purpose, channels: freeChannels(file)}
	e.traced = contains(file, startsTrace)
	e.exports = written.Shell == Bash && contains(file, exportsFunction)
	e.list(file.Stmts, scope{leave: "exit", checked: true, last: true})
	edited := e.result()
	if parse(edited, written.Shell) == nil {
		return written
	}
	return Program{written.Shell, edited}
}

// handlesStatus finds $?, PIPESTATUS and `set +e`.
func handlesStatus(node syntax.Node) bool {
	if p, ok := node.(*syntax.ParamExp); ok {
		return p.Param != nil && isOneOf(p.Param.Value, "?", "PIPESTATUS")
	}
	return setsErrexit(node, "+")
}

// setsErrexit finds `set -e` or `set +e`, according to sign, in any spelling.
func setsErrexit(node syntax.Node, sign string) bool {
	name, args := programOf(node)
	return name == "set" && (hasOption(args, sign, "e") || strings.Contains(strings.Join(args, " "), sign+"o errexit"))
}

// startsTrace finds `set -x`, in any spelling.
func startsTrace(node syntax.Node) bool {
	name, args := programOf(node)
	return name == "set" && slices.ContainsFunc(args, func(arg string) bool {
		return arg == "xtrace" || hasOption([]string{arg}, "-", "x")
	})
}

// exportsFunction finds `export -f` and `declare -fx`.
func exportsFunction(node syntax.Node) bool {
	declaration, ok := node.(*syntax.DeclClause)
	return ok && slices.ContainsFunc(declaration.Args, func(a *syntax.Assign) bool {
		return a.Name == nil && a.Value != nil && hasOption([]string{a.Value.Lit()}, "-", "f")
	})
}

// editor collects what is to be inserted into a script.
type editor struct {
	text      string
	purpose   Purpose
	channels  *channels // nil if pipelines are to stay as written
	functions []string  // the definitions that the insertions call
	traced    bool      // the shell prints the commands that it runs
	exports   bool      // the script's functions may run in another bash, which then needs ours too
	out       *text.Splicer
}

// insert adds text at an offset, after whatever has been inserted there already.
func (e *editor) insert(offset int, s string) {
	e.out.Replace(text.Span{Start: offset, End: offset}, s)
}

// untraced keeps an inserted command out of what `set -x` prints.
func (e *editor) untraced(command string) string {
	if !e.traced {
		return command
	}
	return "{ " + command + "; } 2>/dev/null"
}

func (e *editor) define(function string) {
	if !slices.Contains(e.functions, function) {
		e.functions = append(e.functions, function)
	}
}

func (e *editor) result() string {
	var b strings.Builder
	for _, function := range e.functions {
		b.WriteString(function + "; ")
		if name, _, _ := strings.Cut(function, "("); e.exports {
			b.WriteString("export -f " + name + "; ")
		}
	}
	return b.String() + e.out.String()
}
