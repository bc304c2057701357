package script

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// statusFunction is a shell function that computes a pipeline's status. It reads one line for each of $1 stages:
// the stage's status, and a status that is harmless for it. It returns the first status that is not 0, harmless or
// 141 (SIGPIPE). A stage that never reports has failed.
const statusFunction = `__pw_judge() { __pw_left=$1; __pw_result=0; ` +
	`while IFS=' ' read -r __pw_got __pw_harmless; do __pw_left=$((__pw_left - 1)); ` +
	`case $__pw_result:$__pw_got in 0:141 | "0:$__pw_harmless") ;; 0:*) __pw_result=$__pw_got ;; esac; done; ` +
	`case $__pw_result:$__pw_left in 0:0) ;; 0:*) return 1 ;; esac; return "$__pw_result"; }`

// brokenPipeFunction is a shell function that forwards a stage's standard error until the stage's status report.
// Python, Node, `go run` and xargs exit with an ordinary status at a broken pipe, so it reports SIGPIPE for a stage
// that printed such an error. Python's 120 means that it could not flush its output. Afterwards a cat forwards the
// errors of any processes that the stage left running.
const brokenPipeFunction = `__pw_watch() { trap '' PIPE; __pw_broken=; ` +
	`while IFS= read -r __pw_line; do case $__pw_line in ` +
	`*__pw_report:*) printf %s "${__pw_line%__pw_report:*}" >&2 || :; __pw_line=${__pw_line##*__pw_report:}; ` +
	`case $__pw_broken$__pw_line in y* | '120 '*) echo 141 ;; *) echo "$__pw_line" ;; esac; ` +
	`exec >&2; { cat <&3 2>/dev/null & } 3<&0; return 0 ;; ` +
	`*[Bb]'roken pipe'* | *'write EPIPE'* | *'by signal 13'*) __pw_broken=y ;; esac; ` +
	`printf '%s\n' "$__pw_line" >&2 || :; done; }`

// channels are two descriptors that a script does not use. Its commands see neither.
type channels struct {
	reports int // leads to statusFunction
	output  int // keeps standard output while that leads elsewhere
}

// freeChannels returns nil for a script that has chosen for or against pipefail, or leaves no two descriptors free.
func freeChannels(file *syntax.File) *channels {
	free := []int{9, 8, 7, 6, 5, 4, 3}
	for node := range syntax.Preorder(file) {
		if name, args := programOf(node); name == "set" && slices.Contains(args, "pipefail") {
			return nil
		}
		if r, ok := node.(*syntax.Redirect); ok {
			free = slices.DeleteFunc(free, func(fd int) bool {
				return r.N != nil && r.N.Value == fmt.Sprint(fd) || r.Word.Lit() == fmt.Sprint(fd)
			})
		}
	}
	if len(free) < 2 {
		return nil
	}
	return &channels{reports: free[0], output: free[1]}
}

// pipeline has each stage of a pipeline that ends in a filter report its status. In outline, `a | tail` becomes
//
//	{ { ( trap REPORT EXIT; ( a ) ) | ( trap REPORT EXIT; ( tail ) ) >&8; } 9>&1 | __pw_judge 2; } 8>&1
//
// A trap reports, since `a || report` would turn off the author's `set -e` inside a.
func (e *editor) pipeline(s *syntax.Stmt, at scope) {
	stages := operands(s, syntax.Pipe, syntax.PipeAll)
	last := stages[len(stages)-1]
	if e.channels == nil || !isFilter(last) {
		for _, stage := range stages[:len(stages)-1] {
			e.statement(stage, scope{})
		}
		e.statement(last, at.subshell())
		return
	}
	reports := e.channels.reports
	output := e.channels.output
	e.define(statusFunction)
	e.insert(startOf(stages[0]), "{ { ")
	drains := e.drainingStages(stages)
	for i, stage := range stages {
		mayBeCutOff := slices.ContainsFunc(stages[i+1:], func(s *syntax.Stmt) bool { return quitsEarly(s) && !drains[s] })
		harmless := e.harmlessStatus(stage, mayBeCutOff)
		before := "( " + e.reportOnExit("", harmless, drains[stage]) + "; ( "
		after := fmt.Sprintf(` ) %d>&- %d>&- )`, reports, output)
		pipesErrors := strings.HasPrefix(strings.TrimLeft(e.text[endOf(stage):], " \t"), "|&")
		if !pipesErrors && mayBeCutOff {
			e.define(brokenPipeFunction)
			before = "{ ( " + e.reportOnExit("__pw_report:", harmless, drains[stage]) + "; ( "
			after = fmt.Sprintf(` ) 2>&%[1]d %[1]d>&- %[2]d>&- ) %[1]d>&1 >&%[2]d | `+
				`( %[3]s; exec >&%[1]d %[1]d>&- %[2]d>&-; __pw_watch ); } %[2]d>&1`, reports, output, e.untraced("set +x"))
		}
		e.insert(startOf(stage), before)
		e.statement(stage, at.subshell())
		e.insert(endOf(stage), after)
	}
	verdict := e.untraced(fmt.Sprintf("__pw_judge %d", len(stages)))
	e.insert(endOf(last), fmt.Sprintf(" >&%[2]d; } %[1]d>&1 | %[3]s; } %[2]d>&1", reports, output, verdict))
}

// reportOnExit returns the command that has a subshell report its status when it ends. If it drains, it leaves a cat
// to read the rest of its input. That runs in the background, since an earlier stage may leave a server on the pipe.
func (e *editor) reportOnExit(prefix string, harmless int, drains bool) string {
	report := fmt.Sprintf(`echo "%s$? %d" >&%d`, prefix, harmless, e.channels.reports)
	if drains {
		report += fmt.Sprintf(`; { cat <&%[1]d >/dev/null 2>&1 %[2]d>&- & } %[1]d<&0`, e.channels.reports, e.channels.output)
	}
	return e.untraced("trap '" + e.untraced(report) + "' EXIT")
}

// drainingStages returns the filters that must not cut off the stage before them. In a check that stage has to run
// to its end, or its status would say nothing. One that has no end is still cut off.
func (e *editor) drainingStages(stages []*syntax.Stmt) map[*syntax.Stmt]bool {
	if e.purpose != Check {
		return nil
	}
	drains := map[*syntax.Stmt]bool{}
	var stream, answers bool // the stage's input is endless, and comes from a stream or from `yes`
	for i, stage := range stages {
		name, _ := programOf(stage.Cmd)
		passesOn := isFilter(stage) || isSearch(stage)
		drains[stage] = i > 0 && passesOn && !stream && !answers
		stream = stream && !quitsEarly(stage) || contains(stage, isEndless)
		// Any other program takes only the answers that it needs.
		answers = answers && passesOn && !quitsEarly(stage) || name == "yes"
	}
	return drains
}

// isEndless finds what is written to go on until it is stopped: an endless device or loop, or following a log.
func isEndless(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Word:
		path := strings.TrimPrefix(unquote(node.Parts), "if=")
		return isOneOf(path, "/dev/urandom", "/dev/random", "/dev/zero")
	case *syntax.WhileClause:
		leaves := func(n syntax.Node) bool {
			s, ok := n.(*syntax.Stmt)
			return ok && jumps(s)
		}
		return !node.Until && len(node.Cond) == 1 && isTrue(node.Cond[0]) && !contains(node, leaves)
	case *syntax.CallExpr:
		words := wordsOf(node)
		at := slices.IndexFunc(words, func(word string) bool { return isOneOf(word, "tail", "logs", "journalctl") })
		return at >= 0 && slices.ContainsFunc(words[at:], func(word string) bool {
			return hasOption([]string{word}, "-", "fF") || strings.HasPrefix(word, "--follow")
		})
	}
	return false
}

func isTrue(s *syntax.Stmt) bool {
	name, _ := programOf(s.Cmd)
	return isOneOf(name, "true", ":")
}

// harmlessStatus returns the status that is no failure for a stage, or 0.
func (e *editor) harmlessStatus(stage *syntax.Stmt, mayBeCutOff bool) int {
	const curlCouldNotWrite = 23 // curl ignores SIGPIPE, and never calls it a broken pipe
	name, _ := programOf(stage.Cmd)
	switch {
	case name == "curl" && mayBeCutOff:
		return curlCouldNotWrite
	case e.purpose == Work && isSearch(stage):
		return 1
	}
	return 0
}

// isFilter reports whether a command only passes on or reshapes text, so that its status says nothing of that text.
func isFilter(s *syntax.Stmt) bool {
	name, _ := programOf(s.Cmd)
	return isOneOf(name, "tail", "head", "tee", "cat", "less", "more", "sort", "uniq", "cut", "tr", "sed", "nl",
		"tac", "column", "fold")
}

// isSearch reports whether a command's status 1 only says "not found" or "different".
func isSearch(s *syntax.Stmt) bool {
	name, args := programOf(s.Cmd)
	if name == "git" {
		name = gitSubcommand(args)
	}
	return isOneOf(name, "grep", "egrep", "fgrep", "zgrep", "rg", "diff", "cmp")
}

func gitSubcommand(args []string) string {
	for i, arg := range args {
		isValue := i > 0 && isOneOf(args[i-1], "-C", "-c", "--git-dir", "--work-tree")
		if !isValue && !strings.HasPrefix(arg, "-") {
			return arg
		}
	}
	return ""
}

// quitsEarly reports whether a command may stop reading before its input ends.
func quitsEarly(s *syntax.Stmt) bool {
	name, args := programOf(s.Cmd)
	return name == "head" || slices.ContainsFunc(args, func(arg string) bool {
		limitsMatches := strings.HasPrefix(arg, "-m") || strings.HasPrefix(arg, "--max-count")
		return isSearch(s) && limitsMatches || name == "sed" && strings.HasSuffix(arg, "q")
	})
}
