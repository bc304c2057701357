package script

import "mvdan.cc/sh/v3/syntax"

// Calls returns the words of each simple command of a script. They have no quotes, and an expansion in one is "$".
// It is nil for a script that bash would not accept.
func Calls(text string) (calls [][]string) {
	file := parse(text, Bash)
	if file == nil {
		return nil
	}
	for node := range syntax.Preorder(file) {
		if words := wordsOf(node); len(words) > 0 {
			calls = append(calls, words)
		}
	}
	return calls
}
