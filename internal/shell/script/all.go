package script

import (
	"slices"
	"strings"

	"planwatchd/internal/plan/format/markdown"
)

// All returns one command line that passes only if each line of some scripts does. No script affects the next.
func All(scripts []string) string {
	var parts []string
	for _, script := range scripts {
		commands := commandLines(script)
		part := strings.Join(commands, " && ")
		changesFolder := slices.ContainsFunc(commands, func(command string) bool { return strings.HasPrefix(command, "cd ") })
		if changesFolder && len(scripts) > 1 {
			part = "( " + part + " )"
		}
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, " && ")
}

// commandLines returns a script's lines without comments, each in a form that && can join.
func commandLines(script string) (commands []string) {
	for line := range strings.Lines(strings.ReplaceAll(script, "\\\n", " ")) {
		if comment := strings.Index(" "+markdown.Mask(line), " #"); comment >= 0 {
			line = line[:comment]
		}
		line = strings.TrimSpace(line)
		switch {
		case line == "":
		case strings.Contains(line, ";") || strings.Contains(line, "||") || strings.HasSuffix(line, "&"):
			commands = append(commands, "( "+line+" )")
		default:
			commands = append(commands, line)
		}
	}
	return commands
}
