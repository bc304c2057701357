package safefile

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"planwatchd/internal/base/safefile/racetest"
)

// A rigged kernel lacks some features, and calls at on both sides of each change.
type rigged struct {
	host
	noLease, noExchange, noRenameNew, noLink bool
	onShare                                  bool

	at     func(boundary string)
	leased *os.File
}

func (k *rigged) around(name string, missing bool, call func() error) error {
	if missing {
		return errors.ErrUnsupported
	}
	if k.at == nil {
		return call()
	}
	k.at("before " + name)
	defer k.at("after " + name)
	return call()
}

func (k *rigged) lease(f *os.File, against openers) error {
	return k.around("lease", k.noLease, func() error {
		err := k.host.lease(f, against)
		if err == nil {
			k.leased = f
		}
		return err
	})
}

func (k *rigged) shared(string) bool { return k.onShare }

func (k *rigged) unlease(f *os.File) {
	k.host.unlease(f)
	k.leased = nil
}

// overwrite has a boundary after each page, where a kill can cut the real call.
func (k *rigged) overwrite(f *os.File, data []byte) error {
	for end := page; end < len(data); end += page {
		if err := k.around("page", false, func() error { return k.host.overwrite(f, data[:end]) }); err != nil {
			return err
		}
	}
	return k.around("overwrite", false, func() error { return k.host.overwrite(f, data) })
}

func (k *rigged) truncate(f *os.File, size int64) error {
	return k.around("truncate", false, func() error { return k.host.truncate(f, size) })
}

func (k *rigged) exchange(a, b string) error {
	return k.around("exchange", k.noExchange, func() error { return k.host.exchange(a, b) })
}

func (k *rigged) renameNew(from, to string) error {
	return k.around("renameNew", k.noRenameNew, func() error { return k.host.renameNew(from, to) })
}

func (k *rigged) rename(from, to string) error {
	return k.around("rename", false, func() error { return k.host.rename(from, to) })
}

func (k *rigged) link(from, to string) error {
	return k.around("link", k.noLink, func() error { return k.host.link(from, to) })
}

func (k *rigged) remove(path string) error {
	return k.around("remove", false, func() error { return k.host.remove(path) })
}

// script runs each action once, the first time that its boundary is reached.
func (k *rigged) script(actions map[string]func()) {
	k.at = func(boundary string) {
		if action := actions[boundary]; action != nil {
			delete(actions, boundary)
			action()
		}
	}
}

// A route is one way through Replace or Move.
type route struct {
	name   string
	kernel rigged
	move   bool
	pager  bool
}

func routes() []route {
	return []route{
		{name: "in place"},
		{name: "swap under a pager", pager: true},
		{name: "swap without leases", kernel: rigged{noLease: true}},
		{name: "neither lease nor swap", kernel: rigged{noLease: true, noExchange: true}},
		{name: "move", move: true},
		{name: "move without leases", move: true, kernel: rigged{noLease: true}},
		{name: "move by copy", move: true, kernel: rigged{noRenameNew: true}},
		{name: "move by copy without leases", move: true, kernel: rigged{noLease: true, noRenameNew: true}},
	}
}

func (rt *route) run(ctx context.Context, r racetest.Race) error {
	if rt.move {
		return move{&rt.kernel, r.Path, r.To, r.Old}.run(ctx)
	}
	replacement := replacement{kernel: &rt.kernel, path: r.Path, old: r.Old, next: r.Next}
	if !rt.pager {
		return replacement.run(ctx)
	}
	// Straight to the swap, rather than wait out a real pager each time.
	return retry(ctx, ErrBusy, replacement.swap)
}

func (rt *route) method(r racetest.Race) (bool, error) {
	err := rt.run(context.Background(), r)
	if errors.Is(err, ErrChanged) {
		return false, nil
	}
	return err == nil, err
}

func eachRoute(t *testing.T, test func(t *testing.T, rt route)) {
	for _, rt := range routes() {
		t.Run(rt.name, func(t *testing.T) {
			if !rt.kernel.noLease {
				needLeases(t)
			}
			test(t, rt)
		})
	}
}

func needLeases(t *testing.T) {
	t.Helper()
	if !racetest.HasLeases(t.TempDir()) {
		t.Skip("no leases here")
	}
}

// plan returns three pages of text whose first line ends in status.
func plan(status string) []byte {
	return slices.Concat([]byte("- AND: all ["+status+"]\n"), bytes.Repeat([]byte("  - ACTION: one of many [PENDING]\n"), 300))
}

func raceIn(dir, status string) racetest.Race {
	return racetest.Race{Path: filepath.Join(dir, "plan.md"), To: filepath.Join(dir, "done.md"), Old: plan("PENDING"), Next: plan(status)}
}

func newRace(t *testing.T) racetest.Race {
	r := raceIn(t.TempDir(), "FAILED")
	put(t, r.Path, r.Old)
	return r
}

// ended returns a context that allows one try and no waiting.
func ended(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	return ctx
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantErr(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("error %v, want %v", err, want)
	}
}

func put(t *testing.T, path string, data []byte) {
	t.Helper()
	must(t, os.WriteFile(path, data, 0o644))
}

func get(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func open(t *testing.T, path string, flag int) *os.File {
	t.Helper()
	f, err := os.OpenFile(path, flag, 0)
	must(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}

// files returns the contents of path's folder, by path.
func files(t *testing.T, path string) map[string][]byte {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	all := map[string][]byte{}
	for _, entry := range entries {
		name := filepath.Join(filepath.Dir(path), entry.Name())
		all[name] = get(t, name)
	}
	return all
}

// wantOnly checks that path holds want and is alone in its folder.
func wantOnly(t *testing.T, path string, want []byte) {
	t.Helper()
	all := files(t, path)
	if got, ok := all[path]; !ok || !bytes.Equal(got, want) || len(all) != 1 {
		t.Fatalf("%d files, and %s holds %.40q; want only %.40q", len(all), path, got, want)
	}
}

// holder returns a file beside path that contains edit, or "".
func holder(t *testing.T, path string, edit []byte) string {
	t.Helper()
	for name, data := range files(t, path) {
		if bytes.Contains(data, edit) {
			return name
		}
	}
	return ""
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(100 * time.Microsecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
