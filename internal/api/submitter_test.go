package api

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
)

func TestAUmaskIsOctalText(t *testing.T) {
	for text, valid := range map[string]bool{`"0077"`: true, `"77"`: true, `"1000"`: false, `"8"`: false, `""`: false, `77`: false} {
		var mask Umask
		if err := json.Unmarshal([]byte(text), &mask); (err == nil) != valid || valid && mask != 0o077 {
			t.Errorf("%s: %o, %v", text, mask, err)
		}
	}
}

func TestADaemonThatKnowsNoUmaskStillGetsTheRun(t *testing.T) {
	old := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "umask") {
			reply(w, r, nil, fault.New(fault.Usage, `cannot read the request: json: unknown field "umask"`))
			return
		}
		reply(w, r, []byte(`{"id": 4}`), nil)
	}))
	defer old.Close()
	dial := func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", old.Listener.Addr().String())
	}
	client := &Client{http: &http.Client{Transport: &http.Transport{DialContext: dial}}}
	if r, err := client.Enqueue(t.Context(), runs.Submission{}, Submitter{Umask: new(Umask(0))}); err != nil || r.ID != 4 {
		t.Errorf("got %+v, %v", r, err)
	}
}
