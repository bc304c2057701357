package api

import (
	"sync"

	"planwatchd/internal/app"
)

// backlog is how many events a subscriber may fall behind before it is cut off.
const backlog = 4096

// Hub passes events to subscribers. The zero value is ready.
type Hub struct {
	mu          sync.Mutex
	subscribers map[chan []byte]bool
}

// Publish never blocks. A subscriber sees every event or the end of its stream, never a gap.
func (h *Hub) Publish(e app.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.subscribers) == 0 {
		return
	}
	line, err := Encode(e)
	for lines := range h.subscribers {
		if err == nil && len(lines) < backlog {
			lines <- line
		} else {
			delete(h.subscribers, lines)
			close(lines)
		}
	}
}

func (h *Hub) subscribe() (events <-chan []byte, unsubscribe func()) {
	lines := make(chan []byte, backlog)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.subscribers == nil {
		h.subscribers = map[chan []byte]bool{}
	}
	h.subscribers[lines] = true
	return lines, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.subscribers, lines)
	}
}
