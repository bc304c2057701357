package daemon

import (
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/app/roots"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/config"
)

// reload applies the config and the registered roots as they are now. A bad
// config keeps the last good one.
func (d *daemon) reload() {
	cfg, err := config.Load(d.Paths.Config)
	changed := err == nil && !reflect.DeepEqual(cfg, d.deps.Load().Config)
	if changed {
		d.deps.Store(app.New(cfg, d.Paths))
		d.Log.Info("config applied")
		d.queue.wake()
	}
	deps := d.deps.Load()
	paths, rootsErr := roots.All(deps)
	if err == nil {
		err = rootsErr
	}
	d.setConfigError(err)
	d.setRoots(roots.Distinct(deps, append(paths, d.Roots...)), changed)
	d.watchConfig(deps.Config)
}

// watchConfig watches the config file, and the folders in which new roots can appear.
func (d *daemon) watchConfig(cfg config.Config) {
	_, globbed := cfg.ExpandRoots(d.Paths.Home)
	files := []string{d.Paths.Config}
	if target, err := filepath.EvalSymlinks(d.Paths.Config); err == nil {
		files = append(files, target)
	}
	dirs := append([]string{d.folders.Roots}, globbed...)
	watched := slices.Clone(dirs)
	for _, file := range files {
		watched = append(watched, filepath.Dir(file))
	}
	d.watcher.Watch(configKey, slices.Compact(slices.Sorted(slices.Values(watched))), func(path string) bool {
		return slices.Contains(files, path) || slices.Contains(dirs, filepath.Dir(path))
	})
}

// setConfigError records err for the health route, and logs it if it is new. nil clears it.
func (d *daemon) setConfigError(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err == nil {
		d.configError = ""
	} else if problem := fault.From(err); problem.Message != d.configError {
		d.configError = problem.Message
		d.Log.Error("keeping the last good config", "error", problem.Message, "fix", problem.Hint.String())
	}
}

func (d *daemon) setRoots(paths []string, rescanAll bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	old := d.roots
	d.roots = make(map[string]*root, len(paths))
	for _, path := range paths {
		r, known := old[path]
		if !known {
			r = &root{path: path, since: time.Now()}
			d.Log.Debug("watching", "root", path)
		}
		d.roots[path] = r
		if !known || rescanAll {
			d.dirty.add(path)
		}
	}
	for path := range old {
		if d.roots[path] == nil {
			d.watcher.Forget(path)
			d.Log.Info("no longer watching", "root", path)
		}
	}
}

func (d *daemon) root(path string) *root {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.roots[path]
}

func (d *daemon) rootPaths() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Sorted(maps.Keys(d.roots))
}
