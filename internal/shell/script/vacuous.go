package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"planwatchd/internal/plan"
)

// VerifyCannotFail is the code of the warning that WarnOfVacuousChecks gives.
const VerifyCannotFail plan.Code = "verify_cannot_fail"

// WarnOfVacuousChecks adds a warning for each action whose Verify: passes whatever has happened.
func WarnOfVacuousChecks(p *plan.Plan, diagnostics *plan.Diagnostics) {
	for _, n := range p.Nodes {
		if cannotFail(n.Verify) {
			diagnostics.Warn(n.Line, VerifyCannotFail,
				"the Verify: "+plan.Excerpt(n.Verify.Text)+" cannot fail, so it checks nothing",
				"end it with a command that fails when the work is wrong, with no `|| true`, `; echo` or `&` after that")
		}
	}
}

// cannotFail reports whether a check succeeds whatever its programs do. In doubt it says no.
func cannotFail(c plan.Command) bool {
	isCommand := c.Form == plan.Explicit || c.Form == plan.Bare && !isSentence(c.Text)
	if !isCommand {
		return false
	}
	file := parse(c.Text, ShellFor(c))
	if file == nil || contains(file, mayEndScript) {
		return false
	}
	return successAnalysis{text: c.Text, asWritten: contains(file, handlesStatus)}.list(file.Stmts)
}

// mayEndScript finds what can fail a script from anywhere in it.
func mayEndScript(node syntax.Node) bool {
	if p, ok := node.(*syntax.ParamExp); ok && p.Exp != nil {
		return p.Exp.Op == syntax.ErrorUnset || p.Exp.Op == syntax.ErrorUnsetOrNull
	}
	name, args := programOf(node)
	return name == "exit" && !slices.Equal(args, []string{"0"}) || setsErrexit(node, "-") ||
		isOneOf(name, "exec", "eval", ".", "source", "trap")
}

// successAnalysis decides whether the parts of one script always succeed.
type successAnalysis struct {
	text      string
	asWritten bool // the script goes on after a line that fails
}

func (v successAnalysis) list(statements []*syntax.Stmt) bool {
	for i, s := range statements {
		counts := i == len(statements)-1 || !v.asWritten && endsLine(v.text, s)
		if counts && !v.statement(s) {
			return false
		}
	}
	return true
}

func (v successAnalysis) statement(s *syntax.Stmt) bool {
	if s.Background {
		return true
	}
	if s.Negated || slices.ContainsFunc(s.Redirs, opensFile) {
		return false
	}
	switch c := s.Cmd.(type) {
	case *syntax.CallExpr:
		name, _ := programOf(c)
		return isOneOf(name, "true", ":", "echo", "printf", "exit", "sleep", "set")
	case *syntax.Block:
		return v.list(c.Stmts)
	case *syntax.Subshell:
		return v.list(c.Stmts)
	case *syntax.IfClause:
		for branch := c; branch != nil; branch = branch.Else {
			if !v.list(branch.Then) {
				return false
			}
		}
		return true
	case *syntax.BinaryCmd:
		return v.binary(c)
	}
	return false
}

func (v successAnalysis) binary(c *syntax.BinaryCmd) bool {
	switch c.Op {
	case syntax.OrStmt:
		return v.statement(c.X) || v.statement(c.Y)
	case syntax.AndStmt:
		return v.statement(c.X) && v.statement(c.Y)
	default:
		name, _ := programOf(c.Y.Cmd)
		ignoresInput := name == "wc" || v.statement(c.Y)
		return ignoresInput && !strings.Contains(v.text, "pipefail") || isFilter(c.Y) && v.statement(c.X)
	}
}

func opensFile(r *syntax.Redirect) bool { return r.Op != syntax.DplOut && r.Word.Lit() != "/dev/null" }
