package mockmodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// writer sends a reply in the form of one API. serial makes its ids unique.
type writer func(w http.ResponseWriter, reply Reply, serial int)

// writerFor returns nil for a route that is not served.
func writerFor(path string) writer {
	for suffix, write := range map[string]writer{
		"/v1/messages":           writeMessages,
		"/v1/responses":          writeResponses,
		"/v1/chat/completions":   writeChat,
		":streamGenerateContent": writeGeminiStream,
		":generateContent":       writeGemini,
	} {
		if strings.HasSuffix(path, suffix) {
			return write
		}
	}
	return nil
}

// Quote returns text as a JSON string.
func Quote(text string) string {
	quoted, _ := json.Marshal(text) // strings always encode
	return string(quoted)
}

func (r Reply) tokens() int { return cmp.Or(r.InputTokens, 100) }

func writeError(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error":{"code":%d,"message":%s}}`, status, Quote(http.StatusText(status)))
}

// sendData sends an event that has no name.
func sendData(w http.ResponseWriter, data string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\n", data)
}

// sendEvent sends an object whose type is also the event's name. fields are its other members.
func sendEvent(w http.ResponseWriter, name string, fields ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	members := append([]string{`"type":` + Quote(name)}, fields...)
	fmt.Fprintf(w, "event: %s\ndata: {%s}\n\n", name, strings.Join(members, ","))
}

// writeMessages speaks Anthropic's Messages API.
func writeMessages(w http.ResponseWriter, reply Reply, serial int) {
	block := `{"type":"text","text":""}`
	delta := `{"type":"text_delta","text":` + Quote(reply.Text) + `}`
	stop := "end_turn"
	if call := reply.Call; call != nil {
		block = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":%s,"input":{}}`, serial, Quote(call.Name))
		delta = `{"type":"input_json_delta","partial_json":` + Quote(string(call.Arguments)) + `}`
		stop = "tool_use"
	}
	usage := fmt.Sprintf(`"usage":{"input_tokens":%d,"output_tokens":10}`, reply.tokens())
	sendEvent(w, "message_start", fmt.Sprintf(
		`"message":{"id":"msg_%d","type":"message","role":"assistant","model":"mock","content":[],%s}`, serial, usage))
	sendEvent(w, "content_block_start", `"index":0`, `"content_block":`+block)
	sendEvent(w, "content_block_delta", `"index":0`, `"delta":`+delta)
	sendEvent(w, "content_block_stop", `"index":0`)
	sendEvent(w, "message_delta", `"delta":{"stop_reason":`+Quote(stop)+`}`, usage)
	sendEvent(w, "message_stop")
}

// writeResponses speaks OpenAI's Responses API.
func writeResponses(w http.ResponseWriter, reply Reply, serial int) {
	item := `"type":"message","role":"assistant","content":[{"type":"output_text","text":` + Quote(reply.Text) + `}]`
	if call := reply.Call; call != nil {
		item = `"type":"function_call","arguments":` + Quote(string(call.Arguments))
		if call.Code != "" {
			item = `"type":"custom_tool_call","input":` + Quote(call.Code)
		}
		item += fmt.Sprintf(`,"call_id":"call_%d","name":%s`, serial, Quote(call.Name))
		if call.Namespace != "" {
			item += `,"namespace":` + Quote(call.Namespace)
		}
	}
	sendEvent(w, "response.created", fmt.Sprintf(`"response":{"id":"resp_%d"}`, serial))
	sendEvent(w, "response.output_item.done", `"item":{`+item+`}`)
	sendEvent(w, "response.completed", fmt.Sprintf(
		`"response":{"id":"resp_%d","usage":{"input_tokens":%d,"output_tokens":10,"total_tokens":%d}}`,
		serial, reply.tokens(), reply.tokens()+10))
}

// writeChat speaks OpenAI's Chat Completions API.
func writeChat(w http.ResponseWriter, reply Reply, serial int) {
	delta := `"content":` + Quote(reply.Text)
	finish := "stop"
	if call := reply.Call; call != nil {
		delta = fmt.Sprintf(
			`"tool_calls":[{"index":0,"id":"call_%d","type":"function","function":{"name":%s,"arguments":%s}}]`,
			serial, Quote(call.Name), Quote(string(call.Arguments)))
		finish = "tool_calls"
	}
	head := fmt.Sprintf(`{"id":"chat_%d","object":"chat.completion.chunk","created":0,"model":"mock",`, serial)
	usage := fmt.Sprintf(`"usage":{"prompt_tokens":%d,"completion_tokens":10,"total_tokens":%d}`,
		reply.tokens(), reply.tokens()+10)
	sendData(w, head+`"choices":[{"index":0,"delta":{"role":"assistant",`+delta+`},"finish_reason":null}]}`)
	sendData(w, head+`"choices":[{"index":0,"delta":{},"finish_reason":`+Quote(finish)+`}],`+usage+`}`)
	sendData(w, "[DONE]")
}

func writeGeminiStream(w http.ResponseWriter, reply Reply, _ int) { sendData(w, geminiContent(reply)) }

func writeGemini(w http.ResponseWriter, reply Reply, _ int) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, geminiContent(reply))
}

func geminiContent(reply Reply) string {
	part := `{"text":` + Quote(reply.Text) + `}`
	if call := reply.Call; call != nil {
		part = fmt.Sprintf(`{"functionCall":{"name":%s,"args":%s}}`, Quote(call.Name), call.Arguments)
	}
	return fmt.Sprintf(`{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],`+
		`"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":10,"totalTokenCount":%d}}`,
		part, reply.tokens(), reply.tokens()+10)
}
