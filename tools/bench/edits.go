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
	editStages    = 10
	editsPerStage = 10_000
	// editPace has each of 100 roots saved every 80 ms. That is well beyond the
	// debounce, so the daemon merges saves only when it falls behind.
	editPace = 800 * time.Microsecond
)

// A usage is what the daemon holds when it has caught up with a stage of edits.
type usage struct {
	footprint
	goroutines count
	state      size
}

func (b bench) measureManyEdits(ctx context.Context) ([]row, error) {
	d, roots, err := b.serveProjects(ctx, 100)
	if err != nil {
		return nil, err
	}
	events, err := d.client.Events(ctx)
	if err != nil {
		return nil, err
	}
	changes := 0
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for _, err := nextChange(events); err == nil; _, err = nextChange(events) {
			changes++
		}
	}()
	usages, err := b.editInStages(ctx, d, roots)
	events.Close()
	<-ended
	if err != nil {
		return nil, err
	}
	if changes < editStages*editsPerStage/10 {
		return nil, fmt.Errorf("the edits gave only %d plan.changed events, which proves little", changes)
	}
	rows := []row{
		growthRow("memory", pluck(usages, func(u usage) size { return u.resident })),
		growthRow("descriptors", pluck(usages, func(u usage) count { return u.descriptors })),
		growthRow("goroutines", pluck(usages, func(u usage) count { return u.goroutines })),
		growthRow("state folder", pluck(usages, func(u usage) size { return u.state })),
	}
	summary := fmt.Sprintf("The 100,000 edits, over 100 roots, gave %d `plan.changed` events.", changes)
	rows[0].note = summary + "\n\n" + rows[0].note
	return rows, nil
}

func (b bench) editInStages(ctx context.Context, d *daemon, roots []string) (usages []usage, err error) {
	for stage := range editStages {
		began := time.Now()
		for i := range editsPerStage {
			if err := rig.Sleep(ctx, time.Until(began.Add(time.Duration(i)*editPace))); err != nil {
				return nil, err
			}
			if err := editPlan(roots[i%len(roots)], stage*editsPerStage+i); err != nil {
				return nil, err
			}
		}
		u, err := b.readUsage(ctx, d)
		if err != nil {
			return nil, err
		}
		usages = append(usages, u)
	}
	return usages, nil
}

func (b bench) readUsage(ctx context.Context, d *daemon) (u usage, err error) {
	if err := d.awaitIdle(ctx); err != nil {
		return u, err
	}
	u.footprint, err = d.footprint()
	if err != nil {
		return u, err
	}
	health, err := d.client.Health(ctx)
	if err != nil {
		return u, err
	}
	u.goroutines = count(health.Goroutines)
	err = filepath.Walk(b.Paths.State, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			u.state += size(info.Size())
		}
		return err
	})
	return u, err
}

// growthRow compares the second half of the samples with the first. Medians pass
// over a sample that met a timed rescan; a steady leak shows in them all the same.
func growthRow[F figure](what string, samples []F) row {
	half := len(samples) / 2
	work := "100,000 edits: " + what + ", second half"
	return comparisonRow(work, median(samples[half:]), median(samples[:half]), "first half").
		atMost(1.1).
		withNote("After each 10,000 edits, %s: %s.", what, strings.Join(pluck(samples, F.String), ", "))
}
