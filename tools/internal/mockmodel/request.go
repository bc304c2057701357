package mockmodel

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// Request is what an agent sent the model, whichever API it used.
type Request struct {
	Body json.RawMessage
	// Text is every string in the request, with the system prompt and the tools.
	Text string
	// Heard is the chat, less what the model said.
	Heard string
	// News is the chat since the model last spoke: a prompt, a tool's result, a hook's output.
	News string
	// aside marks a request that is no turn of the chat, such as one for a title.
	aside bool
}

func parseRequest(body []byte) (Request, error) {
	var fields struct {
		Messages, Input, Contents []json.RawMessage
		Tools                     []json.RawMessage
		Text                      struct{ Format json.RawMessage }
	}
	if err := json.Unmarshal(body, &fields); err != nil {
		return Request{}, err
	}
	r := Request{Body: body, Text: stringsIn(body)}
	offersTools := len(fields.Tools) > 0
	for _, raw := range slices.Concat(fields.Messages, fields.Input, fields.Contents) {
		var item struct{ Role, Type string }
		if err := json.Unmarshal(raw, &item); err != nil {
			return Request{}, err
		}
		switch {
		case item.Type == "additional_tools":
			offersTools = true
		case item.Role == "assistant" || item.Role == "model" || strings.HasSuffix(item.Type, "_call"):
			r.News = ""
		default:
			text := stringsIn(raw)
			r.Heard += text
			r.News += text
		}
	}
	r.aside = !offersTools || fields.Text.Format != nil // Codex offers tools even when it wants a title
	return r, nil
}

// stringsIn returns the keys and strings of valid JSON, each ending a line.
func stringsIn(data []byte) string {
	var all strings.Builder
	decoder := json.NewDecoder(bytes.NewReader(data))
	for {
		token, err := decoder.Token()
		if err != nil {
			return all.String()
		}
		if text, ok := token.(string); ok {
			all.WriteString(text + "\n")
		}
	}
}
