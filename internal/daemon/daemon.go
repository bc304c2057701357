// Package daemon is the long-lived process. It starts and joins every goroutine:
//
//   - the watcher turns file events into "this root is dirty";
//   - four workers rescan dirty roots, never two the same one;
//   - the queue starts each run as a process of its own, and follows its record;
//   - the socket server answers from the files, and streams events;
//   - the notifier talks to the desktop, and runs on_notice.
//
// Events are hints. Start-up, an event, an overflow and a timer all cause the
// same rescan, so the daemon holds nothing that it could not find again, except
// the environments of queued runs.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"planwatchd/internal/api"
	"planwatchd/internal/app"
	"planwatchd/internal/app/roots"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/base/version"
	"planwatchd/internal/config"
	"planwatchd/internal/watch"
)

const (
	workers = 4
	// rescanEvery catches what no event reports: a renamed ancestor, a network
	// mount, a session that ended. A shorter stale_after shortens it.
	rescanEvery = 2 * time.Minute
)

// The keys of what is watched besides roots, whose keys are absolute paths.
const (
	configKey = "config"
	runsKey   = "runs"
)

// Options is what a daemon starts with.
type Options struct {
	Paths      config.Paths
	Config     config.Config
	Roots      []string // watched until it exits, besides the configured and registered ones
	Executable string   // starts the runs
	Log        *slog.Logger
}

type daemon struct {
	Options
	started time.Time
	folders roots.StateFolders
	deps    atomic.Pointer[app.Deps] // replaced when the config changes
	watcher *watch.Watcher
	dirty   *workQueue
	events  api.Hub
	notices *notifier
	queue   *queue

	mu          sync.Mutex
	roots       map[string]*root
	configError string
}

func newDaemon(opts Options) *daemon {
	d := &daemon{
		Options: opts,
		started: time.Now(),
		watcher: watch.New(opts.Log),
		dirty:   newWorkQueue(),
		roots:   map[string]*root{},
	}
	d.deps.Store(app.New(opts.Config, opts.Paths))
	d.queue = newQueue(d)
	return d
}

// Run serves until ctx ends. Runs that it has started go on without it.
func Run(ctx context.Context, opts Options) error {
	d := newDaemon(opts)
	d.notices = newNotifier(d)

	var err error
	d.folders, err = roots.MakeStateFolders(d.deps.Load())
	if err != nil {
		return err
	}
	_ = os.MkdirAll(filepath.Dir(opts.Paths.Config), 0o700) // a folder that is missing is polled instead of watched
	lock, err := safefile.LockFile(ctx, opts.Paths.Lock)
	if errors.Is(err, safefile.ErrLocked) {
		return fault.New(fault.Conflict, "another planwatchd daemon is already running for this user").
			WithHint("`planwatchd add DIR` has it watch another project; `planwatchd service stop` stops the service")
	}
	if err != nil {
		return err
	}
	defer lock.Unlock()
	holding, err := runs.LockAsDaemon(ctx, d.deps.Load())
	if err != nil {
		return err
	}
	defer holding.Unlock()
	d.reload()
	d.watcher.Watch(runsKey, []string{d.folders.Runs}, func(path string) bool { return filepath.Ext(path) == ".json" })
	listener, err := api.Listen(opts.Paths.Socket)
	if err != nil {
		return err
	}
	server := &api.Server{
		Backend: d.backend,
		Version: api.Version{Version: version.String(), PID: os.Getpid(), StateFormat: app.StateFormat},
		Health:  d.health,
		Events:  &d.events,
		Log:     opts.Log,
	}
	opts.Log.Info("started", "version", server.Version.Version, "socket", opts.Paths.Socket, "roots", len(d.rootPaths()))

	parts := []func(context.Context) error{
		func(ctx context.Context) error { return d.watcher.Run(ctx, d.markDirty) },
		func(ctx context.Context) error { return server.Run(ctx, listener) },
		d.notices.desktop.Run,
		d.notices.command.Run,
		d.queue.run,
		d.rescanPeriodically,
		d.forgetMissingRoots,
	}
	for range workers {
		parts = append(parts, d.runWorker)
	}
	err = runAll(ctx, parts)
	opts.Log.Info("stopped")
	return err
}

// runAll runs the parts until ctx ends or one of them fails, and joins them.
func runAll(ctx context.Context, parts []func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var wg sync.WaitGroup
	errs := make([]error, len(parts))
	for i, part := range parts {
		wg.Go(func() {
			errs[i] = part(ctx)
			if errs[i] != nil {
				cancel()
			}
		})
	}
	wg.Wait()
	return errors.Join(errs...)
}

// markDirty schedules a new read of what key stands for: a root, the config or the runs' records.
func (d *daemon) markDirty(key string) {
	if key == runsKey {
		d.queue.wake()
	} else {
		d.dirty.add(key)
	}
}

// runWorker handles dirty keys, one at a time, until ctx ends.
func (d *daemon) runWorker(ctx context.Context) error {
	for {
		key, ok := d.dirty.take(ctx)
		if !ok {
			return nil
		}
		if key == configKey {
			d.reload()
		} else if r := d.root(key); r != nil {
			d.visit(ctx, r)
		}
		d.dirty.done(key)
	}
}

// rescanPeriodically marks everything dirty at intervals. It fails if the socket has been deleted.
func (d *daemon) rescanPeriodically(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(min(rescanEvery, max(d.deps.Load().Config.StaleAfter, time.Second))):
		}
		if _, err := os.Lstat(d.Paths.Socket); err != nil {
			return fmt.Errorf("the socket is gone, so nobody can reach this daemon: %w", err)
		}
		for _, key := range append(d.rootPaths(), configKey, runsKey) {
			d.markDirty(key)
		}
	}
}
