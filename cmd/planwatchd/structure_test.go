package main

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// inspectTyped visits every node of the product's source, with its types and the name of its package and function.
func inspectTyped(t *testing.T, visit func(where string, n ast.Node, info *types.Info) (complaint string)) {
	t.Helper()
	const line = `{{.ImportPath}}|{{.Export}}|{{.Dir}}|{{join .GoFiles " "}}`
	out, err := exec.Command("go", "list", "-buildvcs=false", "-deps", "-export", "-f", line, ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	files, exports := token.NewFileSet(), map[string]string{}
	config := types.Config{Importer: importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })}
	for line := range strings.Lines(string(out)) { // a package comes after its imports
		fields := strings.Split(strings.TrimSpace(line), "|")
		exports[fields[0]] = fields[1]
		name, ours := strings.CutPrefix(fields[0], "planwatchd/internal/")
		if !ours {
			continue
		}
		var parsed []*ast.File
		for file := range strings.FieldsSeq(fields[3]) {
			f, err := parser.ParseFile(files, filepath.Join(fields[2], file), nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			parsed = append(parsed, f)
		}
		info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}, Defs: map[*ast.Ident]types.Object{}}
		if _, err := config.Check(fields[0], files, parsed, info); err != nil {
			t.Fatal(err)
		}
		for _, f := range parsed {
			where := name + "."
			for n := range ast.Preorder(f) {
				if function, ok := n.(*ast.FuncDecl); ok {
					where = name + "." + function.Name.Name
				}
				if complaint := visit(where, n, info); complaint != "" {
					t.Errorf("%s: %s", files.Position(n.Pos()), complaint)
				}
			}
		}
	}
}

// assignedFields returns the struct fields that a node assigns.
func assignedFields(n ast.Node, info *types.Info) (fields []*types.Var) {
	var targets []ast.Expr
	switch n := n.(type) {
	case *ast.AssignStmt:
		targets = n.Lhs
	case *ast.KeyValueExpr:
		targets = []ast.Expr{n.Key}
	}
	for _, target := range targets {
		if index, ok := target.(*ast.IndexExpr); ok {
			target = index.X
		}
		if selector, ok := target.(*ast.SelectorExpr); ok {
			target = selector.Sel
		}
		if name, ok := target.(*ast.Ident); ok {
			if field, ok := info.Uses[name].(*types.Var); ok && field.IsField() {
				fields = append(fields, field)
			}
		}
	}
	return fields
}

func declares(pkg *types.Package, structName string, field *types.Var) bool {
	for f := range pkg.Scope().Lookup(structName).Type().Underlying().(*types.Struct).Fields() {
		if f == field {
			return true
		}
	}
	return false
}

func TestEachRuleHasOneHome(t *testing.T) {
	inspectTyped(t, func(where string, n ast.Node, info *types.Info) string {
		for _, field := range assignedFields(n, info) {
			pkg := field.Pkg()
			switch {
			case field.Type().String() == "planwatchd/internal/rules/run.State" && where != "rules/run.Apply":
				return "only run.Record.Apply assigns a run's state"
			case pkg.Name() == "ledger" && !strings.HasPrefix(where, "rules/ledger.") && !strings.HasPrefix(where, "project/migrate.") &&
				(declares(pkg, "Record", field) || declares(pkg, "Ledger", field)):
				return "only package ledger assigns " + field.Name()
			}
		}
		if selector, ok := n.(*ast.SelectorExpr); ok && !strings.HasPrefix(where, "app") && !strings.HasPrefix(where, "project") {
			// app.Deps hands these out, so they can be reached without an import.
			if used := info.Uses[selector.Sel]; used != nil && used.Pkg() != nil {
				if name, _ := ourName(used.Pkg().Path()); name == "project" || name == "project/store" {
					return "only the use cases touch " + name
				}
			}
		}
		var compared ast.Expr
		switch n := n.(type) {
		case *ast.BinaryExpr:
			compared = n.X
		case *ast.SwitchStmt:
			compared = n.Tag
		}
		if compared != nil && info.TypeOf(compared).String() == "planwatchd/internal/plan.FormatName" && !strings.HasPrefix(where, "plan/format.") {
			return "ask the format for a trait, instead of comparing its name"
		}
		return ""
	})
}
