package notify

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestQueueFlushesInOrderAtShutdown(t *testing.T) {
	var sent []string
	q := NewQueue(slog.New(slog.DiscardHandler))
	q.send = func(ctx context.Context, n Notice) error {
		if ctx.Err() == nil {
			sent = append(sent, n.Title)
		}
		return nil
	}
	want := []string{"a", "b", "c"}
	for _, title := range want {
		q.Post(Notice{Title: title})
	}
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if err := q.Run(ctx); err != nil || !slices.Equal(sent, want) {
			t.Errorf("sent %q, error %v", sent, err)
		}
	})
}

func TestHungServerCostsOneLineANotice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		q := NewQueue(slog.New(slog.NewTextHandler(&log, nil)))
		q.send = func(ctx context.Context, _ Notice) error {
			<-ctx.Done()
			return ctx.Err()
		}
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error)
		go func() { done <- q.Run(ctx) }()

		start := time.Now()
		const posted = 3 * queueSize
		for range posted {
			q.Post(Notice{Title: "a"})
		}
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
		if took := time.Since(start); took != flushTimeout {
			t.Errorf("posting and stopping took %v, want %v", took, flushTimeout)
		}
		if lines := strings.Count(log.String(), "\n"); lines != posted {
			t.Errorf("logged %d lines for %d notices", lines, posted)
		}
	})
}
