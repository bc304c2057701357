package script

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// scope says what the failure of a line means where a statement stands. In the zero scope it
// means nothing: the statement is a condition, or its status is not looked at.
type scope struct {
	checked bool   // a line that fails ends the script, subshell or function
	leave   string // the builtin that ends it
	handled bool   // an || follows, which the end of a subshell would reach but that of the script would not
	last    bool   // the statement's status becomes that of the script, subshell or function
	loop    bool   // in a loop body, so that last holds only in the final iteration
}

func (e *editor) list(statements []*syntax.Stmt, outer scope) {
	for i, s := range statements {
		inner := outer
		inner.last = outer.last && i == len(statements)-1
		switch {
		case s.Background: // nothing waits for its status, and $! must stay its own
		case inner.checked && endsLine(e.text, s):
			e.line(s, inner)
		default:
			e.statement(s, inner)
		}
	}
}

// line edits a statement that ends a line.
func (e *editor) line(s *syntax.Stmt, at scope) {
	chain := operands(s, syntax.AndStmt)
	conditions := e.countConditions(chain)
	if conditions == 0 {
		e.statement(s, at)
		if !at.last || at.loop {
			e.stopOnFailure(s, at)
		}
		return
	}
	for _, condition := range chain[:conditions] {
		e.statement(condition, scope{})
	}
	if conditions < len(chain) {
		e.insert(int(chain[conditions].Pos().Offset()), "{ ")
		for _, action := range chain[conditions:] {
			e.statement(action, at)
		}
		e.stopOnFailure(s, at)
		e.insert(endOf(s), "; }")
	}
	if !at.last {
		e.insert(endOf(s), "; :") // or a false condition would fail the loop or `if` around it
	}
}

// stopOnFailure runs no command after a line that succeeds, since any command would change $_.
func (e *editor) stopOnFailure(s *syntax.Stmt, at scope) {
	onFailure := func(command string) string { return "case $((__pw=$?)) in (0) ;; (*) " + command + ";; esac" }
	leave := at.leave + " $__pw"
	if e.traced {
		e.insert(endOf(s), "; "+e.untraced(onFailure("false"))+" || "+leave)
		return
	}
	e.insert(endOf(s), "; "+onFailure(leave))
}

// countConditions returns how many commands at the start of an && chain stand for an `if`,
// so that their being false is no failure: `ready && break`, and outside a check `[ -d x ] && rm -r x`.
func (e *editor) countConditions(chain []*syntax.Stmt) int {
	last := chain[len(chain)-1]
	switch {
	case len(chain) == 1 && isCounter(last):
		return 1
	case jumps(last):
		return len(chain) - 1
	case e.purpose == Check:
		return 0
	}
	return max(0, slices.IndexFunc(chain, func(s *syntax.Stmt) bool { return !isTest(s) }))
}

// isCounter finds ((n++)), whose status is 1 when n was 0.
func isCounter(s *syntax.Stmt) bool {
	switch s.Cmd.(type) {
	case *syntax.ArithmCmd, *syntax.LetClause:
		return contains(s, func(node syntax.Node) bool {
			step, ok := node.(*syntax.UnaryArithm)
			return ok && (step.Op == syntax.Inc || step.Op == syntax.Dec)
		})
	}
	return false
}

func jumps(s *syntax.Stmt) bool {
	if block, ok := s.Cmd.(*syntax.Block); ok && len(block.Stmts) > 0 {
		return jumps(block.Stmts[len(block.Stmts)-1])
	}
	name, _ := programOf(s.Cmd)
	return isOneOf(name, "break", "continue", "return", "exit")
}

func isTest(s *syntax.Stmt) bool {
	switch s.Cmd.(type) {
	case *syntax.TestClause, *syntax.ArithmCmd:
		return true
	}
	name, _ := programOf(s.Cmd)
	return name == "[" || name == "test"
}

// statement edits the lines and pipelines inside a statement.
func (e *editor) statement(s *syntax.Stmt, at scope) {
	if s.Negated {
		at = scope{}
	}
	body := at
	body.loop = true
	switch c := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		e.binary(s, c, at)
	case *syntax.Block:
		e.list(c.Stmts, at)
	case *syntax.Subshell:
		e.list(c.Stmts, at.subshell())
	case *syntax.FuncDecl:
		e.statement(c.Body, scope{checked: true, leave: "return", last: true})
	case *syntax.IfClause:
		for branch := c; branch != nil; branch = branch.Else {
			e.list(branch.Cond, scope{})
			e.list(branch.Then, at)
		}
	case *syntax.WhileClause:
		e.list(c.Cond, scope{})
		e.list(c.Do, body)
	case *syntax.ForClause:
		e.list(c.Do, body)
	case *syntax.CaseClause:
		for _, item := range c.Items {
			e.list(item.Stmts, at)
		}
	case *syntax.TimeClause:
		if c.Stmt != nil {
			e.statement(c.Stmt, at)
		}
	case *syntax.CallExpr:
		if len(c.Args) == 0 {
			syntax.Walk(c, e.substitution)
		}
	}
}

// subshell returns the scope inside a subshell that stands in this one.
func (at scope) subshell() scope {
	return scope{checked: at.checked || at.handled, leave: "exit", last: true}
}

func (e *editor) binary(s *syntax.Stmt, c *syntax.BinaryCmd, at scope) {
	left := at
	left.last = false
	switch c.Op {
	case syntax.Pipe, syntax.PipeAll:
		e.pipeline(s, at)
		return
	case syntax.OrStmt:
		left = scope{handled: at.checked || at.handled}
	default:
	}
	e.statement(c.X, left)
	e.statement(c.Y, at)
}

// substitution edits the pipelines of x=$(...), whose status is the assignment's.
func (e *editor) substitution(node syntax.Node) (descend bool) {
	sub, ok := node.(*syntax.CmdSubst)
	if ok && !sub.Backquotes { // inside backquotes, offsets do not count the escapes
		e.list(sub.Stmts, scope{})
	}
	return !ok
}
