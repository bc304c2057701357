// Package web is the page on which a person reviews plans, and the report as one HTML file.
// It has no rules of its own: it shows package report's model, and its buttons call the same use cases as the CLI.
//
// Every address starts with a random token. A cookie would be sent to every other port of the machine too.
package web

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/base/fault"
)

// Server serves the page on loopback.
type Server struct {
	deps     *app.Deps
	here     string // the root in which it was started
	listener net.Listener
	token    string
	pages    pages
	// notices has what each action said, by a random id, for the page that follows it.
	notices sync.Map
}

// Listen takes a port, or with 0 a free one. The page shows the root here beside the known ones.
func Listen(deps *app.Deps, here string, port uint16) (*Server, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		if inner, ok := errors.AsType[*net.OpError](err); ok {
			err = inner.Err
		}
		return nil, fault.New(fault.Conflict, "cannot listen on port %d: %v", port, err).
			WithHint("give another --port, or none for a free one")
	}
	return &Server{deps: deps, here: here, listener: listener, token: rand.Text(), pages: parsePages()}, nil
}

// URL returns the page's address, which is a secret.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() + "/" + s.token + "/" }

// Run serves until ctx ends, and then lets the actions that are under way finish.
func (s *Server) Run(ctx context.Context) error {
	server := &http.Server{Handler: s.guard(s.routes()), ReadHeaderTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	err := server.Shutdown(grace)
	if ended := <-failed; !errors.Is(ended, http.ErrServerClosed) {
		return ended
	}
	return err
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.board)
	mux.HandleFunc("GET /plan", s.page("plan", s.overview))
	mux.HandleFunc("GET /step", s.page("step", s.step))
	mux.HandleFunc("GET /changes", s.page("changes", s.changes))
	mux.HandleFunc("GET /log", s.page("log", s.log))
	mux.HandleFunc("GET /recovery", s.page("recovery", s.recovery))
	mux.HandleFunc("GET /markdown", s.page("markdown", s.overview))
	mux.HandleFunc("POST /answer", s.action(s.answer))
	mux.HandleFunc("POST /reject", s.action(s.reject))
	mux.HandleFunc("POST /cancel", s.action(s.cancel))
	for path, kind := range map[string]string{ // a file server would add package mime's tables to every hook's start
		"assets/style.css": "text/css", "assets/live.js": "text/javascript", "assets/icon.svg": "image/svg+xml",
	} {
		mux.HandleFunc("GET /"+path, func(w http.ResponseWriter, _ *http.Request) {
			data, _ := files.ReadFile(path) // it is embedded
			w.Header().Set("Content-Type", kind+"; charset=utf-8")
			_, _ = w.Write(data)
		})
	}
	return mux
}

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; frame-ancestors 'none'; base-uri 'none'"

// guard admits only requests that have the token, name this server, and come from no other site's page.
func (s *Server) guard(next http.Handler) http.Handler {
	_, port, _ := net.SplitHostPort(s.listener.Addr().String())
	next = http.StripPrefix("/"+s.token, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		token, _, hasSlash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		origin := r.Header.Get("Origin")
		switch {
		case r.Host != "127.0.0.1:"+port && r.Host != "localhost:"+port,
			origin != "" && origin != "http://"+r.Host,
			subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
			http.Error(w, "Open the address that `planwatchd web` printed. It is new each time.", http.StatusForbidden)
		case !hasSlash:
			http.Redirect(w, r, "/"+s.token+"/", http.StatusFound)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
