package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"planwatchd/internal/api"
	"planwatchd/internal/watch"
)

func (b bench) measureStatus(ctx context.Context) ([]row, error) {
	_, roots, err := b.serveProjects(ctx, 1)
	if err != nil {
		return nil, err
	}
	place, err := json.Marshal(api.Place{Root: roots[0]})
	if err != nil {
		return nil, err
	}
	// api.Client connects anew for each request, which would hide the difference.
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", b.Paths.Socket)
	}
	client := &http.Client{Transport: &http.Transport{DialContext: dial}}
	defer client.CloseIdleConnections()
	times, err := interleave(5000,
		requestTrial(ctx, client, http.MethodPost, "status", place, "Write module 1"),
		requestTrial(ctx, client, http.MethodGet, "version", nil, `"pid"`))
	if err != nil {
		return nil, err
	}
	const work = "`status` on the socket, 20-node plan"
	return []row{comparisonRow(work, median(times[0]), median(times[1]), "`/v1/version`").atMost(3)}, nil
}

// requestTrial times one request, whose answer must contain proof.
func requestTrial(
	ctx context.Context, client *http.Client, method, route string, body []byte, proof string,
) trial[span] {
	return func() (span, error) {
		request, err := http.NewRequestWithContext(ctx, method, "http://planwatchd/v1/"+route, bytes.NewReader(body))
		if err != nil {
			return 0, err
		}
		began := time.Now()
		response, err := client.Do(request)
		if err != nil {
			return 0, err
		}
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		took := since(began)
		if err == nil && !bytes.Contains(answer, []byte(proof)) {
			err = fmt.Errorf("%s answered %s: %s", route, response.Status, answer)
		}
		return took, err
	}
}

func (b bench) measureEventLatency(ctx context.Context) ([]row, error) {
	const (
		saves           = 300
		slack           = 10 * time.Millisecond
		longestDebounce = 50 * time.Millisecond
	)
	d, roots, err := b.serveProjects(ctx, 100)
	if err != nil {
		return nil, err
	}
	events, err := d.client.Events(ctx)
	if err != nil {
		return nil, err
	}
	defer events.Close()
	var times []span
	for i := range saves {
		root := roots[i%len(roots)]
		began := time.Now()
		if err := editPlan(root, i); err != nil {
			return nil, err
		}
		if err := awaitValidChange(events, root); err != nil {
			return nil, err
		}
		times = append(times, since(began))
	}
	p95 := percentile(times, 95)
	r := comparisonRow("Save to `plan.changed`, 100 roots: p95", p95, span(watch.Debounce), "the debounce")
	r.target = fmt.Sprintf("within %v of a debounce of at most %v", span(slack), span(longestDebounce))
	r.verdict = verdictOf(p95 <= span(watch.Debounce+slack) && watch.Debounce <= longestDebounce)
	const note = "Of %d saves, the median reached its event in %v and the slowest in %v."
	return []row{r.withNote(note, saves, median(times), percentile(times, 100))}, nil
}

// awaitValidChange waits for the event that root's plan has changed and is valid.
func awaitValidChange(events *api.Stream, root string) error {
	for {
		e, err := nextChange(events)
		if err != nil {
			return err
		}
		if e.Root == root && *e.Valid {
			return nil
		}
	}
}
