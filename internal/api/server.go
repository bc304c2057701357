package api

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
)

// The limits that keep one client from holding up another.
const (
	maxBody      = 1 << 20
	readTimeout  = 5 * time.Second
	writeTimeout = time.Minute
	eventTimeout = 5 * time.Second
)

// Version is the answer of GET /v1/version.
type Version struct {
	Version string `json:"version"`
	PID     int    `json:"pid"`
	// StateFormat is the format of the state that it reads and writes. It is 0 for a release that does not say.
	StateFormat int `json:"state_format"`
}

// CheckFormat returns an error if the daemon cannot share this process's state.
func (v Version) CheckFormat() error {
	if v.StateFormat == app.StateFormat {
		return nil
	}
	return fault.New(fault.Conflict,
		"the daemon (version %s) is of another release, which keeps its state in another format",
		text.Line(v.Version, 80)).WithHint(RestartHint)
}

// RestartHint says how to replace a daemon of another release.
const RestartHint = "`planwatchd service restart` restarts it; " +
	"`planwatchd service install` also points the service at this binary"

// Health is the answer of GET /v1/health.
type Health struct {
	State   string   `json:"state"` // the folder
	Roots   []string `json:"roots"`
	Named   []string `json:"named"`             // the roots on the daemon's command line
	Polled  []string `json:"polled"`            // roots for which there are no watches
	Missing []string `json:"missing,omitempty"` // roots whose folders are gone
	// RootErrors says, for each other root that has one, what went wrong at the daemon's last visit.
	RootErrors  map[string]string `json:"root_errors,omitempty"`
	ConfigError string            `json:"config_error,omitempty"`
	Goroutines  int               `json:"goroutines"`
}

// Server answers on the socket.
type Server struct {
	Backend func() Backend // with the current config
	Version Version
	Health  func() Health
	Events  *Hub
	Log     *slog.Logger
}

// Run serves until ctx ends, and then lets requests in flight finish.
func (s *Server) Run(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:        s.routes(ctx),
		ConnContext:    notePeer,
		ReadTimeout:    readTimeout,
		WriteTimeout:   writeTimeout,
		IdleTimeout:    time.Minute,
		MaxHeaderBytes: 16 << 10,
		ErrorLog:       slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	stopped := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(stopped)
		grace, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		if server.Shutdown(grace) != nil {
			server.Close()
		}
	})
	err := server.Serve(listener)
	if stop() {
		return err
	}
	<-stopped
	return nil
}

func (s *Server) routes(ctx context.Context) http.Handler {
	mux := http.NewServeMux()
	for _, op := range Operations() {
		if op.OnlyMCP {
			continue
		}
		mux.HandleFunc("POST /v1/"+op.Name, func(w http.ResponseWriter, r *http.Request) {
			body, err := readBody(w, r)
			if err == nil && op.Effect != Reads {
				err = refuseConfined(r.Context())
			}
			if err == nil {
				// A check takes as long as its own timeout allows, so only the answer has a limit.
				control := http.NewResponseController(w)
				_ = control.SetWriteDeadline(time.Time{}) // it fails only if the client has gone
				body, err = op.Call(r.Context(), s.Backend(), body)
				_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
			}
			reply(w, r, body, err)
		})
		mux.HandleFunc("/v1/"+op.Name, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Allow", http.MethodPost)
			problem := fault.New(fault.Usage, "%s takes a POST", op.Name).WithHint(`send {"root": "/path/to/project"}`)
			replyError(w, r, http.StatusMethodNotAllowed, problem)
		})
	}
	mux.HandleFunc("GET /v1/version", func(w http.ResponseWriter, r *http.Request) {
		body, err := Encode(s.Version)
		reply(w, r, body, err)
	})
	mux.HandleFunc("GET /v1/health", func(w http.ResponseWriter, r *http.Request) {
		body, err := Encode(s.Health())
		reply(w, r, body, err)
	})
	mux.HandleFunc("GET /v1/events", func(w http.ResponseWriter, r *http.Request) { s.streamEvents(ctx, w, r) })
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		reply(w, r, nil, fault.New(fault.NotFound, "there is no route %s", text.Line(r.Method+" "+r.URL.Path, 80)).
			WithHint("operations are POST /v1/NAME; this daemon is version %s", s.Version.Version))
	})
	return mux
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, fault.New(fault.TooLarge, "the request is larger than the limit of 1 MiB").
			WithHint("a request names a plan; it does not carry one")
	}
	if err != nil {
		return nil, fault.New(fault.Usage, "cannot read the request: %v", err).
			WithHint("send the whole body within %s", readTimeout)
	}
	return body, nil
}

func reply(w http.ResponseWriter, r *http.Request, body []byte, err error) {
	if err != nil {
		e := fault.From(err)
		replyError(w, r, httpStatus(e.Code), e)
		return
	}
	send(w, http.StatusOK, body)
}

func replyError(w http.ResponseWriter, r *http.Request, status int, e *fault.Error) {
	failure := Failure{Error: e}
	if r.URL.Query().Has(withHintParts) {
		failure.HintParts = e.Hint
	}
	body, _ := Encode(failure) // strings always encode
	send(w, status, body)
}

func send(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // it fails only if the client has gone
}

func httpStatus(code fault.Code) int {
	switch code {
	case fault.Usage:
		return http.StatusBadRequest
	case fault.NotApproved, fault.OutsideRoot, fault.UnknownRoot:
		return http.StatusForbidden
	case fault.NoPlan, fault.NotFound:
		return http.StatusNotFound
	case fault.Conflict, fault.Ambiguous, fault.CheckFailed:
		return http.StatusConflict
	case fault.TooLarge:
		return http.StatusRequestEntityTooLarge
	case fault.InvalidPlan:
		return http.StatusUnprocessableEntity
	case fault.Busy:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}

func (s *Server) streamEvents(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	lines, unsubscribe := s.Events.subscribe()
	defer unsubscribe()
	w.Header().Set("Content-Type", "application/x-ndjson")
	control := http.NewResponseController(w)
	for control.Flush() == nil {
		select {
		case <-ctx.Done():
			return
		case <-r.Context().Done():
			return
		case line, open := <-lines:
			if !open || control.SetWriteDeadline(time.Now().Add(eventTimeout)) != nil {
				return
			}
			_, _ = w.Write(line) // Flush reports it
		}
	}
}
