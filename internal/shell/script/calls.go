package script

import "mvdan.cc/sh/v3/syntax"

// Call is a simple command. Its words have no quotes, and an expansion in one is "$".
type Call struct {
	Words []string
	// Input is the file that "<" gives it, or the operand of a `cat` that is piped into it.
	Input string
}

// Calls returns the simple commands of a script in order, and the values that it gives to
// variables, those of loops included. ok is false for a script that bash would not accept.
func Calls(text string) (calls []Call, values []string, ok bool) {
	file := parse(text, Bash)
	if file == nil {
		return nil, nil, false
	}
	piped := map[*syntax.Stmt]string{}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Value != nil {
				values = append(values, unquote(node.Value.Parts))
			}
		case *syntax.ArrayElem:
			if node.Value != nil {
				values = append(values, unquote(node.Value.Parts))
			}
		case *syntax.WordIter:
			for _, item := range node.Items {
				values = append(values, unquote(item.Parts))
			}
		case *syntax.BinaryCmd:
			if name, args := programOf(node.X.Cmd); node.Op == syntax.Pipe && name == "cat" && len(args) > 0 {
				piped[node.Y] = args[0]
			}
		case *syntax.Stmt:
			if words := wordsOf(node.Cmd); len(words) > 0 {
				calls = append(calls, Call{Words: words, Input: inputOf(node, piped[node])})
			}
		}
	}
	return calls, values, true
}

func inputOf(s *syntax.Stmt, piped string) string {
	for _, redirect := range s.Redirs {
		if redirect.Op == syntax.RdrIn {
			return unquote(redirect.Word.Parts)
		}
	}
	return piped
}
