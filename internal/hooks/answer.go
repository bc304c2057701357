package hooks

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"planwatchd/internal/agent"
	recovery "planwatchd/internal/recover"
)

// maxOutput counts bytes of JSON, so the answer has no more characters than this in any language.
func maxOutput(hook agent.Hook) int {
	if hook == agent.SessionStart {
		return 3950
	}
	return 1950
}

// fit returns the fullest form of the message that is no longer than limit once wrapped.
// template is one of a profile's Answers.
func fit(m message, template string, limit int) []byte {
	var lines []string
	for _, layout := range recovery.ForPrompt() {
		lines = m(layout)
		if out := wrap(strings.Join(lines, "\n"), template); len(out) <= limit {
			return out
		}
	}
	// Drop whole lines, so that no quotation is left open. The last says where the rest is, so it goes last.
	for len(lines) > 0 {
		at := max(0, len(lines)-2)
		lines = slices.Delete(lines, at, at+1)
		if out := wrap(strings.Join(lines, "\n"), template); len(out) <= limit {
			return out
		}
	}
	return nil
}

// wrap puts text into the template as a JSON string, and ends the line.
func wrap(text, template string) []byte {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // strings always encode
	return fmt.Appendf(nil, template+"\n", strings.TrimSuffix(quoted.String(), "\n"))
}
