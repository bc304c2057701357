package daemon

import (
	"context"
	"strings"
	"time"

	"planwatchd/internal/app/roots"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/rules/ledger"
)

// forgetEvery is how often the roots that are missing are counted.
const forgetEvery = time.Hour

// forgetMissingRoots has the state of roots that have long been missing deleted, now and at intervals.
func (d *daemon) forgetMissingRoots(ctx context.Context) error {
	for {
		if err := d.forgetOnce(ctx); err != nil && ctx.Err() == nil {
			d.Log.Warn("cannot keep track of the missing roots", "error", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(forgetEvery):
		}
	}
}

func (d *daemon) forgetOnce(ctx context.Context) error {
	boot, elapsed, err := proc.Uptime()
	if err != nil {
		return err
	}
	forgotten, err := roots.ForgetMissing(ctx, d.deps.Load(), ledger.Uptime{Boot: boot, Elapsed: elapsed})
	for _, f := range forgotten {
		d.Log.Info("forgot a root that was missing for "+ledger.ForgetAfterInWords,
			"root", f.Root, "kept", strings.Join(f.Kept, ", "))
	}
	return err
}
