package undo

import (
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	beatEvery = 100 * time.Millisecond
	// beatSlack covers the time from the last beat to the death of the run, and of its command.
	beatSlack = 4 * beatEvery
)

// heartbeat keeps a file's time current. If the run is killed, that time says
// until when changes to the work tree can have been its own.
type heartbeat struct {
	stop    chan struct{}
	stopped sync.WaitGroup
}

func heartbeatFile(dir string) string { return filepath.Join(dir, "heartbeat") }

func (l *Log) firstBeat() {
	_ = os.WriteFile(heartbeatFile(l.dir), []byte{'\n'}, 0o600) // without it, a restore waits instead of guessing
}

func (l *Log) lastHeartbeat() time.Time {
	info, err := os.Stat(heartbeatFile(l.dir))
	if err != nil {
		return longAgo
	}
	return info.ModTime().Add(beatSlack)
}

// setWorking starts or stops the heartbeat.
func (l *Log) setWorking(working bool) {
	switch {
	case working && l.heartbeat == nil:
		l.firstBeat()
		h := &heartbeat{stop: make(chan struct{})}
		h.stopped.Go(func() { h.run(heartbeatFile(l.dir)) })
		l.heartbeat = h
	case !working && l.heartbeat != nil:
		close(l.heartbeat.stop)
		l.heartbeat.stopped.Wait()
		l.heartbeat = nil
	}
}

func (h *heartbeat) run(file string) {
	ticker := time.NewTicker(beatEvery)
	defer ticker.Stop()
	for {
		select {
		case <-h.stop:
			return
		case <-ticker.C:
			_ = os.Chtimes(file, time.Time{}, time.Now()) // as in firstBeat
		}
	}
}
