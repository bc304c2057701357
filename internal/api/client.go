package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"time"

	"planwatchd/internal/agent"
	"planwatchd/internal/app"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/view"
)

// probeTimeout is how long a daemon has to show that it is not frozen.
const probeTimeout = 2 * time.Second

// Client talks to the daemon.
type Client struct {
	socket string
	http   *http.Client
}

// NewClient returns a client of the daemon at socket. It connects only when it is used.
func NewClient(socket string) *Client {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
		if unix, ok := conn.(*net.UnixConn); ok && !isSameUser(unix) { // it would get our environment
			conn.Close()
			return nil, errors.New("another user is listening on it")
		}
		return conn, err
	}
	return &Client{socket, &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}}
}

func (c *Client) do(ctx context.Context, method, route string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://planwatchd/v1/"+route, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	var failure Failure
	if json.NewDecoder(response.Body).Decode(&failure) != nil || failure.Error == nil {
		return nil, fault.New(fault.Failed, "the daemon answered %s", response.Status).
			WithHint("`planwatchd doctor` compares its version with this one")
	}
	if len(failure.HintParts) > 0 {
		failure.Error.Hint = failure.HintParts
	}
	return nil, failure.Error
}

// unreachable explains a failed connection: a sandbox, a frozen daemon, or no daemon.
func (c *Client) unreachable(err error) error {
	switch {
	case errors.Is(err, fs.ErrPermission) || agent.NetworkDisabled(os.Getenv):
		return fault.New(fault.Sandboxed, "a sandbox refuses the connection to %s", c.socket).
			WithHint("status, check, next and mark work without the daemon; run this one in your own terminal")
	case errors.Is(err, context.DeadlineExceeded):
		return fault.New(fault.Busy, "the daemon does not answer on %s", c.socket).
			WithHint("`planwatchd service restart` restarts it; %s needs no daemon", hint.Run)
	}
	return fault.New(fault.NoDaemon, "the daemon is not running: nothing answers on %s", c.socket).
		WithHint("%s runs a plan in this terminal; `planwatchd service install` or `planwatchd serve` starts the daemon",
			hint.Run)
}

// fetch sends one request and decodes the answer.
func fetch[R any](
	ctx context.Context, c *Client, timeout time.Duration, method, route string, request []byte,
) (result R, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	body, err := c.do(ctx, method, route, request)
	if err != nil {
		return result, err
	}
	defer body.Close()
	err = json.NewDecoder(body).Decode(&result)
	return result, err
}

// Version asks which daemon this is. It fails quickly if there is none, or a frozen one.
func (c *Client) Version(ctx context.Context) (Version, error) {
	return fetch[Version](ctx, c, probeTimeout, http.MethodGet, "version", nil)
}

// Health asks what the daemon is watching.
func (c *Client) Health(ctx context.Context) (Health, error) {
	return fetch[Health](ctx, c, probeTimeout, http.MethodGet, "health", nil)
}

// Enqueue submits a run.
func (c *Client) Enqueue(ctx context.Context, target runs.Submission, from Submitter) (view.Run, error) {
	request, err := Encode(EnqueueParams{Place{Root: target.Root, Plan: target.Plan}, from, target.NoAgent})
	if err != nil {
		return view.Run{}, err
	}
	return fetch[view.Run](ctx, c, 30*time.Second, http.MethodPost, "enqueue?"+withHintParts, request)
}

// Stream is a subscription to the daemon's events.
type Stream struct {
	io.Closer
	decoder *json.Decoder
}

// Events subscribes. Every event from its return until ctx ends will be in the stream.
func (c *Client) Events(ctx context.Context) (*Stream, error) {
	body, err := c.do(ctx, http.MethodGet, "events", nil)
	if err != nil {
		return nil, err
	}
	return &Stream{body, json.NewDecoder(body)}, nil
}

// Next waits for an event.
func (s *Stream) Next() (e app.Event, err error) {
	err = s.decoder.Decode(&e)
	return e, err
}
