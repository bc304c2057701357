package headless

import (
	"regexp"
	"slices"
	"strings"
)

// allowable returns the commands of the checks that an allow rule can name exactly. Agents judge each command
// of a list on its own, so `a && b` gives two. A check that is anything more than such a list gives none:
// in a rule, * is a wildcard, a comma or parenthesis starts another rule, and a lone interpreter allows any script.
func allowable(checks []string) (commands []string) {
	const plain = `[\pL\pN_./:=@%+~^-]`
	const quoted = `(?:'(?:` + plain + `| )*'|"(?:` + plain + `| )*")`
	const word = `(?:` + plain + `|` + quoted + `)+`
	simple := regexp.MustCompile(`^` + word + `(?: +` + word + `)*$`)
	separator := regexp.MustCompile(`&&|\|\||[|;\n]`)
	for _, check := range checks {
		parts := separator.Split(strings.TrimSpace(check), -1)
		for i := range parts {
			parts[i] = strings.TrimSpace(parts[i])
		}
		isUnsafe := func(part string) bool { return !simple.MatchString(part) || runsAnything(part) }
		if len(check) > maxCheckBytes || slices.ContainsFunc(parts, isUnsafe) {
			continue
		}
		for _, part := range parts {
			if !slices.Contains(commands, part) {
				commands = append(commands, part)
			}
		}
	}
	return commands
}

const maxCheckBytes = 2000

// runsAnything reports whether a command takes another from its input or from further arguments.
func runsAnything(command string) bool {
	launchers := []string{
		"sh", "bash", "dash", "zsh", "env", "xargs", "eval", "exec", "sudo", "time", "command",
		"python", "python3", "node", "perl", "ruby",
	}
	words := strings.Fields(command)
	program := words[0][strings.LastIndexByte(words[0], '/')+1:]
	hasOperand := slices.ContainsFunc(words[1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
	return slices.Contains(launchers, program) && !hasOperand
}
