package daemon

import (
	"os"
	"path/filepath"
	"runtime"

	"planwatchd/internal/api"
	"planwatchd/internal/app/runner"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/project/planfiles"
)

func (d *daemon) backend() api.Backend {
	return api.Backend{Deps: d.deps.Load(), Root: d.registeredRoot, Enqueue: d.queue.enqueue, Checker: runner.QuietChecker}
}

// registeredRoot admits only the roots that the user has named.
func (d *daemon) registeredRoot(named string) (string, error) {
	if d.root(named) != nil {
		return named, nil
	}
	if !filepath.IsAbs(named) {
		return "", fault.New(fault.Usage, "the request must name its root").
			WithHint(`send {"root": "/absolute/path/to/project"}`)
	}
	deps := d.deps.Load()
	root, err := deps.RootAt(named)
	if err == nil && (deps.Registered(root) || planfiles.FoldersAt(d.rootPaths()).Has(root)) {
		return root, nil
	}
	return "", fault.New(fault.UnknownRoot, "%s is not a registered root", named).
		WithHint("`planwatchd add DIR` registers it")
}

func (d *daemon) health() api.Health {
	h := api.Health{
		State:      d.Paths.State,
		Roots:      d.rootPaths(),
		Named:      d.Roots,
		Polled:     []string{},
		RootErrors: map[string]string{},
		Goroutines: runtime.NumGoroutine(),
	}
	for _, key := range d.watcher.Polled() {
		if _, err := os.Stat(key); err == nil && filepath.IsAbs(key) {
			h.Polled = append(h.Polled, key)
		}
	}
	for _, path := range h.Roots {
		if planfiles.IsMissing(path) {
			h.Missing = append(h.Missing, path)
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	h.ConfigError = d.configError
	for path, r := range d.roots {
		if r.problem != "" {
			h.RootErrors[path] = r.problem
		}
	}
	return h
}
