package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"planwatchd/internal/plan"
)

// bashism names the first thing in text that only bash reads as it was meant, or returns "".
func bashism(text string) string {
	if isPlain(text) {
		return bashBuiltin(strings.Fields(text))
	}
	file := parse(text, Bash)
	if file == nil {
		return ""
	}
	for node := range syntax.Preorder(file) {
		if why := bashBuiltin(wordsOf(node)); why != "" {
			return why
		}
		if isBashSyntax(node) || isBashWord(node) || readsBashVariable(node, text) {
			return plan.Excerpt(text[node.Pos().Offset():min(int(node.End().Offset()), len(text))])
		}
	}
	if parse(text, Sh) == nil {
		return "its syntax"
	}
	return ""
}

// isPlain reports whether text is one command of literal words, which needs no parser.
func isPlain(text string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(text), " ")
	return !strings.ContainsAny(text, "\n\t;&|<>(){}$`'\"\\!#") && !strings.Contains(first, "=")
}

// bashBuiltin names the builtin, or the use of one, that only bash has.
func bashBuiltin(words []string) string {
	for len(words) > 1 && words[0] == "command" {
		words = words[1:]
	}
	switch {
	case len(words) == 0:
		return ""
	case isBashBuiltin(words[0]):
		return words[0]
	case usesBashOption(words[0], words[1:]):
		return plan.Excerpt(strings.Join(words, " "))
	}
	return ""
}

func isBashBuiltin(name string) bool {
	return isOneOf(name, "source", "pushd", "popd", "dirs", "shopt", "declare", "typeset", "let", "mapfile",
		"readarray", "disown", "builtin", "caller", "compgen", "complete", "coproc", "[[")
}

func usesBashOption(name string, args []string) bool {
	has := func(choices ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return isOneOf(arg, choices...) })
	}
	hasPrefix := func(prefix string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, prefix) })
	}
	if len(args) == 0 {
		return name == "read"
	}
	switch name {
	case "echo":
		return hasOption(args[:1], "-", "eE") && strings.Trim(args[0][1:], "neE") == ""
	case "printf":
		return args[0] == "-v" || strings.Contains(args[0], "%q") || strings.Contains(args[0], `\x`)
	case "[", "test":
		return has("==") || args[0] == "-v" && len(args) > 1
	case "set":
		return has("pipefail", "errtrace", "functrace", "posix") || hasOption(args, "-", "ET")
	case "read":
		return hasOption(args, "-", "adeinNstu") || strings.HasPrefix(args[len(args)-1], "-")
	case "trap":
		return has("ERR", "DEBUG", "RETURN") || hasPrefix("SIG")
	case "kill":
		return hasPrefix("-SIG") || hasPrefix("SIG")
	case "time": // with other options it is the program of that name
		return args[0] == "-p" || !strings.HasPrefix(args[0], "-")
	case "export", "readonly", "local":
		return hasOption(args, "-", "aAfinr")
	case "ulimit":
		return hasOption(args, "-", "u")
	case "type", "wait", "exec":
		return hasOption(args, "-", "acflnpPt")
	}
	return false
}

// isBashSyntax finds the commands and redirections that sh lacks, or accepts with another meaning.
func isBashSyntax(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.TestClause, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CoprocClause, *syntax.ProcSubst:
		return true
	case *syntax.TimeClause:
		if n.Stmt == nil {
			return true
		}
		name, _ := programOf(operands(n.Stmt, syntax.Pipe, syntax.PipeAll)[0].Cmd)
		return !strings.HasPrefix(name, "-")
	case *syntax.DeclClause:
		return isBashBuiltin(n.Variant.Value) || slices.ContainsFunc(n.Args, func(a *syntax.Assign) bool {
			return a.Name == nil && a.Value != nil && usesBashOption(n.Variant.Value, []string{a.Value.Lit()})
		})
	case *syntax.FuncDecl:
		return n.RsrvWord || n.Name == nil || !syntax.ValidName(n.Name.Value)
	case *syntax.Assign:
		return n.Append || n.Array != nil || n.Index != nil
	case *syntax.Redirect:
		return isBashRedirect(n)
	case *syntax.CallExpr:
		return slices.ContainsFunc(n.Args, hasBraces)
	case *syntax.WordIter:
		return slices.ContainsFunc(n.Items, hasBraces)
	}
	return false
}

func isBashRedirect(r *syntax.Redirect) bool {
	target := unquote(r.Word.Parts)
	toFile := r.Op == syntax.DplOut && strings.Trim(target, "0123456789-$") != ""
	toNetwork := strings.HasPrefix(target, "/dev/tcp/") || strings.HasPrefix(target, "/dev/udp/")
	longDescriptor := r.N != nil && len(r.N.Value) > 1
	return toFile || toNetwork || longDescriptor || r.Op == syntax.RdrAll || r.Op == syntax.AppAll ||
		r.Op == syntax.WordHdoc
}

// hasBraces finds {a,b} and {1..3}, but not {} or @{u}.
func hasBraces(word *syntax.Word) bool {
	split := syntax.Word{Parts: slices.Clone(word.Parts)}
	return syntax.SplitBraces(&split) && slices.ContainsFunc(split.Parts, func(part syntax.WordPart) bool {
		_, expands := part.(*syntax.BraceExp)
		return expands
	})
}

// isBashWord finds the quotes, expansions and arithmetic that sh lacks.
func isBashWord(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.SglQuoted:
		return n.Dollar
	case *syntax.DblQuoted:
		return n.Dollar
	case *syntax.ExtGlob:
		return true
	case *syntax.ParamExp:
		return n.Excl || n.Index != nil || n.Slice != nil || n.Repl != nil
	case *syntax.ArithmExp:
		return n.Bracket || contains(n, func(inner syntax.Node) bool {
			lit, ok := inner.(*syntax.Lit)
			return ok && (isBashVariable(lit.Value) || len(lit.Value) > 1 && strings.Contains(lit.Value, "#"))
		})
	case *syntax.UnaryArithm:
		return n.Op == syntax.Inc || n.Op == syntax.Dec
	case *syntax.BinaryArithm:
		return n.Op == syntax.Pow || n.Op == syntax.Comma
	}
	return false
}

// readsBashVariable passes over a UID that the script sets itself, which bash would refuse.
func readsBashVariable(node syntax.Node, text string) bool {
	p, ok := node.(*syntax.ParamExp)
	if !ok || p.Param == nil || !isBashVariable(p.Param.Value) {
		return false
	}
	name := p.Param.Value
	return !isOneOf(name, "UID", "EUID") || !strings.Contains(text, name+"=") || strings.Contains(text, name+"=$"+name)
}

func isBashVariable(name string) bool {
	return strings.HasPrefix(name, "BASH_") || isOneOf(name, "BASH", "BASHPID", "RANDOM", "SRANDOM", "SECONDS",
		"EPOCHSECONDS", "EPOCHREALTIME", "PIPESTATUS", "FUNCNAME", "LINENO", "UID", "EUID", "HOSTNAME", "HOSTTYPE",
		"OSTYPE", "MACHTYPE", "_")
}
