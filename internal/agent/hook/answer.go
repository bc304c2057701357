package hook

import (
	"encoding/json"
	"fmt"
	"strings"

	recovery "planwatchd/internal/recover"
	"planwatchd/internal/view"
)

// maxOutput counts bytes of JSON, so the answer has no more characters than this in any language.
const maxOutput = 1950

// fit returns the fullest form of the message that is short enough once wrapped.
// template is one of a profile's Answers.
func fit(m message, template string) []byte {
	sizes := []struct{ quoteLength, items int }{{160, 8}, {120, 5}, {80, 3}, {60, 2}, {40, 1}}
	var text string
	for _, size := range sizes {
		layout := recovery.Layout{Style: view.Style{Quoted: true, Limit: size.quoteLength}, Items: size.items}
		text = strings.Join(m(layout), "\n")
		if out := wrap(text, template); len(out) <= maxOutput {
			return out
		}
	}
	for { // drop whole lines, so that no quotation is left open
		text = text[:max(0, strings.LastIndexByte(text, '\n'))]
		if out := wrap(text+"\n`planwatchd recover` prints the whole report.", template); len(out) <= maxOutput {
			return out
		}
	}
}

// wrap puts text into the template as a JSON string, and ends the line.
func wrap(text, template string) []byte {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // strings always encode
	return fmt.Appendf(nil, template+"\n", strings.TrimSuffix(quoted.String(), "\n"))
}
