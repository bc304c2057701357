package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// inspectSource visits every node of the module's source, less its tests. path is relative to the module.
func inspectSource(t *testing.T, visit func(path string, n ast.Node) (complaint string)) {
	t.Helper()
	files := token.NewFileSet()
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, 0)
		if err != nil {
			return err
		}
		path = strings.TrimPrefix(path, "../../")
		for n := range ast.Preorder(file) {
			if complaint := visit(path, n); complaint != "" {
				t.Errorf("%s:%d: %s", path, files.Position(n.Pos()).Line, complaint)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// The linter has no rule for these two ways of putting several statements on a line.
func TestOneStatementALine(t *testing.T) {
	loopClauses := map[ast.Node]bool{}
	inspectSource(t, func(_ string, n ast.Node) string {
		var init ast.Stmt
		switch n := n.(type) {
		case *ast.IfStmt:
			init = n.Init
		case *ast.SwitchStmt:
			init = n.Init
		case *ast.ForStmt:
			loopClauses[n.Init], loopClauses[n.Post] = true, true
		case *ast.AssignStmt:
			if len(n.Rhs) > 1 && !loopClauses[n] && !isSwap(n) {
				return "give each assignment a line"
			}
		}
		if assign, ok := init.(*ast.AssignStmt); init != nil && (!ok || assign.Tok != token.DEFINE) {
			return "an if or switch may declare what it tests, and nothing else"
		}
		return ""
	})
}

func isSwap(a *ast.AssignStmt) bool {
	same := func(x, y ast.Expr) bool { return types.ExprString(x) == types.ExprString(y) }
	return len(a.Rhs) == 2 && same(a.Lhs[0], a.Rhs[1]) && same(a.Lhs[1], a.Rhs[0])
}
