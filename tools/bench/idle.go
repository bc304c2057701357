package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"planwatchd/tools/internal/rig"
)

const (
	idleRoots = 100
	idleFiles = 2000 // in each root
	// idleWindow covers one of the daemon's timed rescans, which come as far apart.
	idleWindow = 2 * time.Minute
)

func (b bench) measureIdle(ctx context.Context) ([]row, error) {
	roots, err := b.makeProjects("root", idleRoots)
	if err != nil {
		return nil, err
	}
	for _, root := range roots {
		if err := addSourceFiles(ctx, root, idleFiles); err != nil {
			return nil, err
		}
		if err := b.addOtherPlans(ctx, root); err != nil {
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

	const work = "Idle, 100 roots of 2,000 files, with other tools' plans: "
	besidePeer, err := memoryBesideWatchman(work+"memory", ours, peer)
	if err != nil {
		return nil, err
	}
	return []row{
		limitRow(work+"memory", ours.resident, 30*mib),
		besidePeer,
		limitRow(work+"watches a root", ours.watches/idleRoots, 5),
		limitRow(work+"share of a core over 120 s", 100*percent(used)/percent(idleWindow), 0.1),
	}, nil
}

// addOtherPlans gives a project five lists of other tools,
// and has a session take up one, which the daemon then follows.
func (b bench) addOtherPlans(ctx context.Context, root string) error {
	const followed = "openspec/changes/add-search/tasks.md"
	var list strings.Builder
	list.WriteString("# Tasks\n\n## 1. Build it\n\n- [x] 1.1 Read the code\n")
	for n := 2; n <= typicalNodes; n++ {
		fmt.Fprintf(&list, "- [ ] 1.%d Write module %d\n", n, n)
	}
	for _, path := range []string{
		followed, "openspec/changes/add-export/tasks.md", "specs/001-login/tasks.md", ".kiro/specs/login/tasks.md",
		"task_plan.md",
	} {
		if err := rig.WriteFile(filepath.Join(root, path), list.String()); err != nil {
			return err
		}
	}
	mark := b.Planwatchd(ctx, root, "mark", "1.2", "done", "--plan", followed)
	mark.Env = append(mark.Env, "CLAUDE_CODE_SESSION_ID="+filepath.Base(root))
	_, err := rig.Output(mark)
	return err
}

// memoryBesideWatchman compares resident memory. peer is nil if watchman is not installed.
func memoryBesideWatchman(work string, ours footprint, peer *watchman) (row, error) {
	if peer == nil {
		return row{
			work:    work,
			ours:    ours.resident.String(),
			verdict: notMeasured,
			note:    "watchman is not on PATH. On Debian, install the package `watchman`.",
		}, nil
	}
	theirs, err := peer.footprint()
	if err != nil {
		return row{}, err
	}
	const note = "watchman indexes whole trees, which is more work than planwatchd does. " +
		"It holds %v watches, and planwatchd %v."
	r := comparisonRow(work, ours.resident, theirs.resident, "watchman "+peer.version)
	return r.atMost(1.0/6).withNote(note, theirs.watches, ours.watches), nil
}
