package mockmodel

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestTheNewestScriptWhoseCueWasHeardAnswers(t *testing.T) {
	server := Start()
	defer server.Close()
	first := server.On("apple", Say("one"), Refuse(http.StatusTooManyRequests))
	server.On("pear").ThenAlways(Refuse(http.StatusUnauthorized))
	const apple, tools = `{"role":"user","content":"apple"}`, `"tools":[{}],`
	for _, c := range []struct {
		body, answer string
		status       int
	}{
		{`{"messages":[` + apple + `]}`, Summary, 200}, // without tools it is no turn of the chat
		{`{` + tools + `"messages":[` + apple + `]}`, `"one"`, 200},
		{`{` + tools + `"messages":[` + apple + `,{"role":"assistant","content":"pear"},{"role":"tool","content":"plum"}]}`, "Too Many", 429},
		{`{` + tools + `"messages":[` + apple + `]}`, Summary, 200},
		{`{` + tools + `"messages":[` + apple + `,{"role":"user","content":"pear"}]}`, "Unauthorized", 401},
		{`{`, "unexpected end", 400},
	} {
		response, err := http.Post(server.URL()+"/v1/chat/completions", "application/json", strings.NewReader(c.body))
		if err != nil {
			t.Fatal(err)
		}
		answer, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != c.status || !strings.Contains(string(answer), c.answer) {
			t.Errorf("%s got %s: %s", c.body, response.Status, answer)
		}
	}
	if news := first.Requests()[1].News; !strings.Contains(news, "plum") || strings.Contains(news, "apple") {
		t.Errorf("the news was %q", news)
	}
}
