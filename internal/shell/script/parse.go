package script

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parse reads text as the shell would. It returns nil if it cannot.
func parse(text string, shell Shell) *syntax.File {
	const longest = 128 << 10 // bounds the parser's recursion; Linux passes no longer argument to a shell
	if len(text) > longest {
		return nil
	}
	variant := syntax.LangPOSIX
	if shell == Bash {
		variant = syntax.LangBash
	}
	file, err := syntax.NewParser(syntax.Variant(variant)).Parse(strings.NewReader(text), "")
	if err != nil {
		return nil
	}
	return file
}

// contains reports whether a node, or any node under it, matches.
func contains(root syntax.Node, matches func(syntax.Node) bool) bool {
	for node := range syntax.Preorder(root) {
		if matches(node) {
			return true
		}
	}
	return false
}

// wordsOf returns the words of a simple command without their quotes, and nil for any other node.
func wordsOf(node syntax.Node) (words []string) {
	if call, ok := node.(*syntax.CallExpr); ok {
		for _, word := range call.Args {
			words = append(words, unquote(word.Parts))
		}
	}
	return words
}

// Words returns every word of a script without its quotes, the targets of redirections included.
// It is nil for a script that bash would not accept.
func Words(text string) (words []string) {
	file := parse(text, Bash)
	if file == nil {
		return nil
	}
	for node := range syntax.Preorder(file) {
		if word, ok := node.(*syntax.Word); ok {
			words = append(words, unquote(word.Parts))
		}
	}
	return words
}

// unquote joins the parts of a word. An expansion becomes "$".
func unquote(parts []syntax.WordPart) string {
	var b strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			b.WriteString(part.Value)
		case *syntax.SglQuoted:
			b.WriteString(part.Value)
		case *syntax.DblQuoted:
			b.WriteString(unquote(part.Parts))
		default:
			b.WriteByte('$')
		}
	}
	return b.String()
}

// programOf returns the name of the program that a simple command starts, and its arguments.
func programOf(node syntax.Node) (name string, args []string) {
	words := wordsOf(node)
	for len(words) > 1 && isOneOf(words[0], "sudo", "command", "env") {
		words = words[1:]
	}
	if len(words) == 0 {
		return "", nil
	}
	return path.Base(strings.TrimPrefix(words[0], `\`)), words[1:]
}

func isOneOf(word string, choices ...string) bool { return slices.Contains(choices, word) }

// hasOption reports whether the options that lead args include one of the letters. sign is "-" or "+".
func hasOption(args []string, sign, letters string) bool {
	for _, arg := range args {
		if !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+") || strings.HasPrefix(arg, "--") {
			break
		}
		if strings.HasPrefix(arg, sign) && strings.ContainsAny(arg, letters) {
			return true
		}
	}
	return false
}

// operands returns the statements that the operators join, such as a pipeline's stages.
func operands(s *syntax.Stmt, operators ...syntax.BinCmdOperator) []*syntax.Stmt {
	joined, ok := s.Cmd.(*syntax.BinaryCmd)
	if !ok || !slices.Contains(operators, joined.Op) {
		return []*syntax.Stmt{s}
	}
	return append(operands(joined.X, operators...), operands(joined.Y, operators...)...)
}

// startOf returns the offset at which a statement begins, after any "!".
func startOf(s *syntax.Stmt) int {
	if len(s.Redirs) > 0 && (s.Cmd == nil || s.Cmd.Pos().After(s.Redirs[0].Pos())) {
		return int(s.Redirs[0].Pos().Offset())
	}
	if s.Cmd == nil {
		return int(s.Pos().Offset())
	}
	return int(s.Cmd.Pos().Offset())
}

// endOf returns the offset at which a statement ends, before its ";" and the bodies of its here-documents.
func endOf(s *syntax.Stmt) (end int) {
	switch c := s.Cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		end = endOf(c.Y)
	case *syntax.FuncDecl:
		end = endOf(c.Body)
	case *syntax.TimeClause:
		end = int(c.End().Offset())
		if c.Stmt != nil {
			end = endOf(c.Stmt)
		}
	default:
		end = int(c.End().Offset())
	}
	for _, redirect := range s.Redirs {
		end = max(end, int(redirect.Word.End().Offset()))
	}
	return end
}

// endsLine reports whether another line follows the statement, with nothing before it but a comment.
func endsLine(text string, s *syntax.Stmt) bool {
	for rest := text[endOf(s):]; ; {
		var continued bool
		rest, continued = strings.CutPrefix(strings.TrimLeft(rest, " \t;"), "\\\n")
		if !continued {
			return strings.HasPrefix(rest, "\n") || strings.HasPrefix(rest, "#")
		}
	}
}
