package rig

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"sync"
	"time"

	"planwatchd/internal/api"
)

// Server is a background process that listens on a socket.
type Server struct {
	Log    Log
	cmd    *exec.Cmd
	exited chan struct{}
}

// Serve starts planwatchd's daemon, and returns once it answers.
func (s *Sandbox) Serve(ctx context.Context, flags ...string) (*Server, error) {
	cmd := s.Planwatchd(ctx, s.Dir, append([]string{"serve"}, flags...)...)
	// A connection alone proves nothing: a killed daemon's child has its socket until it execs.
	return Start(ctx, cmd, func() bool {
		v, err := api.NewClient(s.Paths.Socket).Version(ctx)
		return err == nil && v.PID == cmd.Process.Pid
	})
}

// Start starts cmd, and returns once it answers.
func Start(ctx context.Context, cmd *exec.Cmd, answers func() bool) (*Server, error) {
	s := &Server{cmd: cmd, exited: make(chan struct{})}
	cmd.Stderr = &s.Log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(s.exited)
		_ = cmd.Wait() // Check reports how it ended
	}()
	err := Await(ctx, cmd.Path+" to answer", 30*time.Second, func() (bool, error) { return answers(), s.Check() })
	if err != nil {
		s.Kill()
		return nil, err
	}
	return s, nil
}

// PID returns the server's process id.
func (s *Server) PID() int { return s.cmd.Process.Pid }

// Check returns an error if the server has ended.
func (s *Server) Check() error {
	select {
	case <-s.exited:
		return fmt.Errorf("%v has ended (%v):\n%s", s.cmd, s.cmd.ProcessState, &s.Log)
	default:
		return nil
	}
}

// Kill sends SIGKILL to the server alone, and waits for it to end.
func (s *Server) Kill() {
	_ = s.cmd.Process.Kill() // it has ended already
	<-s.exited
}

// Log is a server's standard error, which may be read while it grows.
type Log struct {
	mu   sync.Mutex
	text []byte
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, p...)
	return len(p), nil
}

// Count says how often phrase has been logged.
func (l *Log) Count(phrase string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return bytes.Count(l.text, []byte(phrase))
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.text)
}
