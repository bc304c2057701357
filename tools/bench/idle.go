package main

import (
	"context"
	"errors"
	"os/exec"
	"time"

	"planwatchd/tools/internal/rig"
)

const (
	idleRoots, idleFiles = 100, 2000
	// idleWindow covers one of the daemon's timed rescans, which come as far apart.
	idleWindow = 2 * time.Minute
)

func (b bench) idle(ctx context.Context) ([]row, error) {
	roots, err := b.projects("root", idleRoots)
	if err != nil {
		return nil, err
	}
	for _, root := range roots {
		if err := fill(ctx, root, idleFiles); err != nil {
			return nil, err
		}
	}
	peer, err := b.startWatchman(ctx, roots)
	if err != nil && !errors.Is(err, exec.ErrNotFound) {
		return nil, err
	}
	d, err := b.serve(ctx, roots)
	if err != nil {
		return nil, err
	}
	used, err := d.cpuDuring(func() error { return rig.Sleep(ctx, idleWindow) })
	if err != nil {
		return nil, err
	}
	ours, err := d.footprint()
	if err != nil {
		return nil, err
	}
	if ours.watches < idleRoots {
		return nil, errors.New("the daemon polls, for want of watches; raise fs.inotify.max_user_watches")
	}

	const work = "Idle, 100 roots of 2,000 files: "
	beside := row{work: work + "memory", ours: ours.resident.String(), verdict: notMeasured, note: "watchman is not on PATH. On Debian, install the package `watchman`."}
	if peer != nil {
		theirs, err := peer.footprint()
		if err != nil {
			return nil, err
		}
		beside = versus(beside.work, ours.resident, theirs.resident, "watchman "+peer.version).atMost(1.0/6).
			noting("watchman indexes whole trees, which is more work than planwatchd does. It holds %v watches, and planwatchd %v.", theirs.watches, ours.watches)
	}
	return []row{
		capped(work+"memory", ours.resident, 30*mib),
		beside,
		capped(work+"watches a root", ours.watches/idleRoots, 5),
		capped(work+"share of a core over 120 s", 100*percent(used)/percent(idleWindow), 0.1),
	}, nil
}
