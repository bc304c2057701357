package cli

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"planwatchd/internal/app/plans"
)

// interruptible returns a context that ends on Ctrl-C, TERM or the loss of the terminal.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	// With SIGPIPE caught, a closed pipe fails a write instead of killing us in mid-command.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signal.NotifyContext(ctx, signals...)
}

// endingWithParent cancels a check once the process that started us has gone, unless nohup has asked us to outlive it.
func endingWithParent(checker plans.Checker) plans.Checker {
	parent := os.Getppid()
	return func(ctx context.Context, check plans.CheckJob) plans.CheckOutcome {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() {
			for ctx.Err() == nil && !signal.Ignored(syscall.SIGHUP) {
				if os.Getppid() != parent {
					cancel()
				}
				time.Sleep(100 * time.Millisecond)
			}
		}()
		return checker(ctx, check)
	}
}

// executable returns the path by which this binary should be started again.
// One on PATH is preferred, since a package manager's link survives upgrades.
func executable() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	own, err := os.Stat(self)
	if err != nil {
		return "", err
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path := filepath.Join(dir, filepath.Base(self))
		if info, err := os.Stat(path); err == nil && filepath.IsAbs(path) && os.SameFile(info, own) {
			return path, nil
		}
	}
	return self, nil
}
