package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"planwatchd/internal/plan"
)

// IsCommand reports whether c is for a shell. A label needs only to look like a command,
// since it runs only once a person has confirmed that. A detail's value must also not be a sentence.
func IsCommand(c plan.Command, onPath func(program string) bool) bool {
	switch c.Form {
	case plan.Explicit:
		return true
	case plan.Label:
		return looksLikeCommand(c.Text, onPath)
	case plan.Bare:
		return !isSentence(c.Text) && looksLikeCommand(c.Text, onPath)
	default:
		return false
	}
}

// looksLikeCommand reports whether s parses as shell, and starts with a program on PATH or with a test.
func looksLikeCommand(s string, onPath func(program string) bool) bool {
	const longest = 4096
	if len(s) > longest {
		return false
	}
	file := parse(s, ShellFor(plan.Command{Text: s}))
	if file == nil || len(file.Stmts) == 0 {
		return false
	}
	chained := slices.ContainsFunc(file.Stmts, func(s *syntax.Stmt) bool {
		_, joined := s.Cmd.(*syntax.BinaryCmd)
		return joined
	})
	for first := file.Stmts[0]; first != nil; {
		switch c := first.Cmd.(type) {
		case *syntax.BinaryCmd:
			first = c.X
		case *syntax.TimeClause:
			first = c.Stmt
		case *syntax.TestClause:
			_, isOneWord := c.X.(*syntax.Word)
			return !isOneWord
		case *syntax.CallExpr:
			if len(c.Args) == 0 {
				return false
			}
			program := c.Args[0].Lit()
			// These builtins only prepare for another command, as in "cd web && npm test".
			return program != "" && (onPath(program) || chained && isOneOf(program, "cd", "pushd", "source"))
		default:
			return false
		}
	}
	return false
}

// isSentence reports whether s has a sentence's words, and no flag, path or operator.
func isSentence(s string) bool {
	if strings.HasPrefix(s, "make sure ") || strings.HasPrefix(s, "test that ") {
		return true // whatever path they go on to name
	}
	if strings.ContainsAny(s, "|&;<>=$*/\\") {
		return false
	}
	words := strings.Fields(s)
	if len(words) < 2 || slices.ContainsFunc(words, isFlagOrFile) {
		return false
	}
	if describesState(words) {
		return true
	}
	for i, word := range words[1:] {
		if strings.ContainsAny(word, `"'`) {
			break // what is quoted is an argument
		}
		bare := strings.TrimRight(word, ".,!?")
		isArticle := word == "a" && i+3 < len(words) && len(words[i+2]) > 1 // not in "cp a b"
		if bare != word || isArticle || isSentenceWord(strings.ToLower(bare)) {
			return true
		}
	}
	return false
}

// describesState finds "test passed" and "file uploaded". Run as commands, both succeed whatever has happened.
func describesState(words []string) bool {
	if words[0] == "test" { // with no flag or operator, it tests nothing
		return true
	}
	last := words[len(words)-1]
	isState := isOneOf(last, "ok", "green", "empty", "clean", "present", "gone", "written", "valid", "running") ||
		len(words) == 2 && strings.HasSuffix(last, "ed")
	return isState && isOneOf(words[0], "file", "diff", "patch", "script", "service", "size", "link", "host")
}

func isFlagOrFile(word string) bool {
	isFlag := len(word) > 1 && (word[0] == '-' || word[0] == '+')
	return isFlag || strings.Trim(word, ".") == "" || strings.Contains(strings.TrimRight(word, "."), ".")
}

// isSentenceWord knows words that are common in a description, and rare as a subcommand or a target.
func isSentenceWord(word string) bool {
	return isOneOf(word,
		"the", "an", "that", "this", "these", "those", "it", "its", "they", "their", "there", "we", "you", "your", "our",
		"is", "are", "was", "were", "be", "been", "has", "have", "does", "should", "must", "will", "can", "cannot",
		"and", "or", "but", "not", "no", "if", "whether", "when", "then", "still", "sure", "again", "each", "every",
		"of", "to", "for", "with", "without", "from", "in", "into", "by", "at", "as", "after", "before",
		"passes", "pass", "passing", "succeeds", "succeed", "fails", "works", "builds", "compiles", "runs", "starts",
		"loads", "renders", "returns", "shows", "prints", "reports", "exists", "exits", "contains", "matches", "looks",
		"responds", "completes", "stays", "remains", "manually", "correctly", "successfully", "cleanly", "properly")
}
