package daemon

import (
	"context"
	"sync"
)

// workQueue hands out keys in order. A key is in it at most once, and is with
// at most one worker: one that is added meanwhile is handed out again afterwards.
type workQueue struct {
	mu      sync.Mutex
	order   []string
	waiting map[string]bool
	taken   map[string]bool
	ready   chan struct{}
}

func newWorkQueue() *workQueue {
	return &workQueue{waiting: map[string]bool{}, taken: map[string]bool{}, ready: make(chan struct{}, 1)}
}

func trySignal(ch chan struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}

func (q *workQueue) add(key string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.waiting[key] && !q.taken[key] {
		q.order = append(q.order, key)
		trySignal(q.ready)
	}
	q.waiting[key] = true
}

// take waits for a key. It reports false once ctx has ended.
func (q *workQueue) take(ctx context.Context) (string, bool) {
	for ctx.Err() == nil {
		if key, ok := q.pop(); ok {
			return key, true
		}
		select {
		case <-ctx.Done():
		case <-q.ready:
		}
	}
	return "", false
}

func (q *workQueue) pop() (key string, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.order) == 0 {
		return "", false
	}
	key = q.order[0]
	q.order = q.order[1:]
	if len(q.order) > 0 {
		trySignal(q.ready)
	}
	delete(q.waiting, key)
	q.taken[key] = true
	return key, true
}

func (q *workQueue) done(key string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.taken, key)
	if q.waiting[key] {
		q.order = append(q.order, key)
		trySignal(q.ready)
	}
}
