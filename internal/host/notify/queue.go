package notify

import (
	"context"
	"log/slog"
	"time"
)

const (
	queueSize = 32
	// flushTimeout is how long a shutdown waits for pending notices. Any that are unsent by then are lost.
	flushTimeout = 500 * time.Millisecond
)

// Queue sends notices in order, without blocking whoever posts them. A notice that
// cannot be shown becomes one log line and is not tried again.
type Queue struct {
	log     *slog.Logger
	send    func(context.Context, Notice) error
	pending chan Notice
}

// NewQueue returns a queue that holds its notices until Run is called.
func NewQueue(log *slog.Logger) *Queue {
	return &Queue{log: log, send: Send, pending: make(chan Notice, queueSize)}
}

// NewCommandQueue is NewQueue for the user's command, which it asks for at each notice. That may be empty.
func NewCommandQueue(log *slog.Logger, command func() []string) *Queue {
	q := NewQueue(log)
	q.send = func(ctx context.Context, n Notice) error {
		if current := command(); len(current) > 0 {
			return SendCommand(ctx, current, n)
		}
		return nil
	}
	return q
}

// Post adds n to the queue, or drops it if the queue is full. It never blocks.
func (q *Queue) Post(n Notice) {
	select {
	case q.pending <- n:
	default:
		q.logDropped(n, "too many notices are waiting")
	}
}

// Run sends notices until ctx ends, flushes briefly, and returns nil.
func (q *Queue) Run(ctx context.Context) error {
	sending, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	// Sending outlives ctx by flushTimeout.
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(flushTimeout, cancel) })
	defer stop()

	for {
		select {
		case n := <-q.pending:
			q.deliver(sending, n)
		case <-ctx.Done():
			for range len(q.pending) {
				q.deliver(sending, <-q.pending)
			}
			return nil
		}
	}
}

func (q *Queue) deliver(ctx context.Context, n Notice) {
	if err := q.send(ctx, n); err != nil {
		q.logDropped(n, err.Error())
	}
}

func (q *Queue) logDropped(n Notice, cause string) {
	q.log.Warn("notification not shown", "title", n.printable().Title, "cause", cause)
}
