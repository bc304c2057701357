package script

import (
	"strings"

	"planwatchd/internal/plan/format/markdown"
)

// All returns one command line that passes only if each of some commands does. None affects the next.
func All(commands []string) string {
	var parts []string
	for _, command := range commands {
		if comment := strings.Index(markdown.Mask(command), " #"); comment >= 0 {
			command = strings.TrimSpace(command[:comment])
		}
		if len(commands) > 1 && (strings.ContainsAny(command, ";&|") || strings.HasPrefix(command, "cd ")) {
			command = "( " + command + " )"
		}
		parts = append(parts, command)
	}
	return strings.Join(parts, " && ")
}
