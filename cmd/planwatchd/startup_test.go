package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

func TestNoRegexpIsCompiledAtStartUp(t *testing.T) {
	files := token.NewFileSet()
	check := func(n ast.Node) bool {
		if name, ok := n.(*ast.SelectorExpr); ok && name.Sel.Name == "MustCompile" {
			t.Errorf("%s: every hook pays for this; use lazyregexp.New", files.Position(n.Pos()))
		}
		_, isFunction := n.(*ast.FuncDecl)
		_, isLiteral := n.(*ast.FuncLit)
		return !isFunction && !isLiteral
	}
	err := filepath.WalkDir("../../internal", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err == nil {
			ast.Inspect(file, check)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
