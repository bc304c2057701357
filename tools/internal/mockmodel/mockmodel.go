// Package mockmodel stands in for the model of a real coding agent. It speaks
// the four streaming APIs that the agents use, answers from scripts, and keeps
// what it was sent. It says nothing about what a provider's server accepts.
package mockmodel

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// Summary answers whatever no script does: a request for a title or a compaction, or a turn too many.
const Summary = "Summary of the chat so far."

// Reply is one answer of the model: a call if it has one, and otherwise text that ends the turn.
type Reply struct {
	Text string
	Call *Call
	// Status is an HTTP error to answer with instead, such as 401 or 429.
	Status int
	// InputTokens is the size that the model reports for the request. Zero means a small one.
	InputTokens int
}

// Call asks the agent to use a tool.
type Call struct {
	Name      string
	Namespace string
	Arguments json.RawMessage
	// Code takes the place of Arguments for a tool whose input is free text.
	Code string
}

// Turn gives the reply to one request. The agent waits meanwhile, so it may look at files or kill the agent.
type Turn func(Request) Reply

// Say is a turn that answers with text.
func Say(text string) Turn { return func(Request) Reply { return Reply{Text: text} } }

// Use is a turn that calls a tool.
func Use(call Call) Turn { return func(Request) Reply { return Reply{Call: &call} } }

// Refuse is a turn that answers with an HTTP error.
func Refuse(status int) Turn { return func(Request) Reply { return Reply{Status: status} } }

// Script answers the requests that hold its cue.
type Script struct {
	Cue      string
	server   *Server
	turns    []Turn
	rest     Turn
	requests []Request
}

// Requests returns what the script has been sent so far.
func (s *Script) Requests() []Request {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	return slices.Clone(s.requests)
}

// ThenAlways sets the turn that answers once the others are used up.
func (s *Script) ThenAlways(turn Turn) {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	s.rest = turn
}

// Server is a mock model on a loopback port.
type Server struct {
	http     *httptest.Server
	mu       sync.Mutex
	scripts  []*Script
	requests []Request
}

// Start starts a server that has no scripts yet.
func Start() *Server {
	s := &Server{}
	s.http = httptest.NewServer(s)
	return s
}

// URL is the server's address, without a path.
func (s *Server) URL() string { return s.http.URL }

// Close stops the server, once the turns in progress have returned.
func (s *Server) Close() { s.http.Close() }

// On adds a script for the requests in which someone other than the model says cue.
// A chat keeps its earlier prompts, so of several scripts that match, the newest answers.
func (s *Server) On(cue string, turns ...Turn) *Script {
	s.mu.Lock()
	defer s.mu.Unlock()
	script := &Script{Cue: cue, server: s, turns: turns, rest: Say(Summary)}
	s.scripts = append(s.scripts, script)
	return script
}

// Requests returns every request so far, whether or not a script answered it.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	write := writerFor(r.URL.Path)
	if write == nil {
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	request, err := parseRequest(body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	turn, serial := s.nextTurn(request)
	reply := turn(request)
	if reply.Status != 0 {
		writeError(w, reply.Status)
		return
	}
	write(w, reply, serial)
}

// nextTurn records a request, and returns the turn that answers it and a number for the reply's ids.
func (s *Server) nextTurn(request Request) (turn Turn, serial int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	serial = len(s.requests)
	for _, script := range slices.Backward(s.scripts) {
		if request.aside || !strings.Contains(request.Heard, script.Cue) {
			continue
		}
		script.requests = append(script.requests, request)
		if at := len(script.requests) - 1; at < len(script.turns) {
			return script.turns[at], serial
		}
		return script.rest, serial
	}
	return Say(Summary), serial
}
