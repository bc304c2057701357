package main

import (
	"context"
	"time"

	"planwatchd/internal/api"
	"planwatchd/internal/app"
	"planwatchd/tools/internal/rig"
)

const waitLimit = time.Minute

// A daemon is a running planwatchd that has finished its first scan.
type daemon struct {
	*rig.Server
	process
	client  *api.Client
	startUp span // from its launch until it had validated every root
}

func (b bench) serve(ctx context.Context, roots []string) (*daemon, error) {
	began := time.Now()
	server, err := b.Serve(ctx, append([]string{"--verbose"}, roots...)...)
	if err != nil {
		return nil, err
	}
	d := &daemon{Server: server, process: process(server.PID()), client: api.NewClient(b.Paths.Socket)}
	if err := d.awaitLog(ctx, "validated", len(roots)); err != nil {
		return nil, err
	}
	d.startUp = since(began)
	return d, d.awaitIdle(ctx)
}

// serveProjects starts a daemon on n new projects.
func (b bench) serveProjects(ctx context.Context, n int) (d *daemon, roots []string, err error) {
	roots, err = b.makeProjects("root", n)
	if err != nil {
		return nil, nil, err
	}
	d, err = b.serve(ctx, roots)
	return d, roots, err
}

func (d *daemon) awaitLog(ctx context.Context, phrase string, times int) error {
	return rig.Await(ctx, "the daemon to log "+phrase, waitLimit, func() (bool, error) {
		return d.Log.Count(phrase) >= times, d.Check()
	})
}

// nextChange waits for a plan.changed event.
func nextChange(events *api.Stream) (e app.Event, err error) {
	for err == nil && e.Type != app.PlanChanged {
		e, err = events.Next()
	}
	return e, err
}
