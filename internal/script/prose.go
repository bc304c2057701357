package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// LooksLikeCommand reports whether s parses as shell and starts with a program on PATH.
func LooksLikeCommand(s string, onPath func(program string) bool) bool {
	const longest = 4096 // bounds the parser's recursion
	if len(s) > longest {
		return false
	}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(s), "")
	if err != nil || len(file.Stmts) == 0 {
		return false
	}
	first := file.Stmts[0].Cmd
	for {
		switch c := first.(type) {
		case *syntax.BinaryCmd:
			first = c.X.Cmd
		case *syntax.CallExpr:
			if len(c.Args) == 0 {
				return false
			}
			program := c.Args[0].Lit()
			return program != "" && (onPath(program) || isChdir(program, file))
		default:
			return false
		}
	}
}

// isChdir accepts "cd web && npm test", whose first word is a program on macOS but not on Linux.
func isChdir(program string, file *syntax.File) bool {
	return program == "cd" && slices.ContainsFunc(file.Stmts, func(s *syntax.Stmt) bool {
		_, chained := s.Cmd.(*syntax.BinaryCmd)
		return chained
	})
}
