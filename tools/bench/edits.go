package main

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"planwatchd/tools/internal/rig"
)

const (
	editStages, editsPerStage = 10, 10_000
	// editPace has each of 100 roots saved every 80 ms. That is well beyond the
	// debounce, so the daemon merges saves only when it falls behind.
	editPace = 800 * time.Microsecond
)

// A level is what the daemon holds when it has caught up with a stage of edits.
type level struct {
	footprint
	goroutines count
	state      size
}

func (b bench) edits(ctx context.Context) ([]row, error) {
	d, roots, err := b.serveProjects(ctx, 100)
	if err != nil {
		return nil, err
	}
	events, err := d.client.Events(ctx)
	if err != nil {
		return nil, err
	}
	changes, ended := 0, make(chan struct{})
	go func() {
		defer close(ended)
		for _, err := nextChange(events); err == nil; _, err = nextChange(events) {
			changes++
		}
	}()
	levels, err := b.editInStages(ctx, d, roots)
	events.Close()
	if <-ended; err != nil {
		return nil, err
	}
	if changes < editStages*editsPerStage/10 {
		return nil, fmt.Errorf("the edits gave only %d plan.changed events, which proves little", changes)
	}
	rows := []row{
		levelsOff("memory", each(levels, func(l level) size { return l.resident })),
		levelsOff("descriptors", each(levels, func(l level) count { return l.descriptors })),
		levelsOff("goroutines", each(levels, func(l level) count { return l.goroutines })),
		levelsOff("state folder", each(levels, func(l level) size { return l.state })),
	}
	rows[0].note = fmt.Sprintf("The 100,000 edits, over 100 roots, gave %d `plan.changed` events.\n\n%s", changes, rows[0].note)
	return rows, nil
}

func (b bench) editInStages(ctx context.Context, d *daemon, roots []string) (levels []level, err error) {
	for stage := range editStages {
		began := time.Now()
		for i := range editsPerStage {
			if err := rig.Sleep(ctx, time.Until(began.Add(time.Duration(i)*editPace))); err != nil {
				return nil, err
			}
			if err := edit(roots[i%len(roots)], stage*editsPerStage+i); err != nil {
				return nil, err
			}
		}
		l, err := b.level(ctx, d)
		if err != nil {
			return nil, err
		}
		levels = append(levels, l)
	}
	return levels, nil
}

func (b bench) level(ctx context.Context, d *daemon) (l level, err error) {
	if err := d.awaitRest(ctx); err != nil {
		return l, err
	}
	if l.footprint, err = d.footprint(); err != nil {
		return l, err
	}
	health, err := d.client.Health(ctx)
	if err != nil {
		return l, err
	}
	l.goroutines = count(health.Goroutines)
	err = filepath.Walk(b.Paths.State, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			l.state += size(info.Size())
		}
		return err
	})
	return l, err
}

// levelsOff compares the second half of the samples with the first. Medians pass
// over a sample that met a timed rescan; a steady leak shows in them all the same.
func levelsOff[F figure](what string, samples []F) row {
	half := len(samples) / 2
	return versus("100,000 edits: "+what+", second half", median(samples[half:]), median(samples[:half]), "first half").atMost(1.1).
		noting("After each 10,000 edits, %s: %s.", what, strings.Join(each(samples, F.String), ", "))
}
